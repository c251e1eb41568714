"""Lets root run PostgreSQL, which refuses uid 0: `python non_root.py METHOD PROGRAM ARG...`.

A plain change of user would not do, since root's home is closed to everyone else. Neither method
is a sandbox: PostgreSQL keeps root's reach over files, like the rest of a stack that root starts.
"""

import ctypes
import os
import sys
from pathlib import Path

# initdb needs a uid that has a name, and this one is `nobody` everywhere.
NOBODY = 65534
# Who owns the files that a program makes under each method, best method first.
FILE_OWNERS = {"namespace": 0, "capability": NOBODY}

CLONE_NEWUSER = 0x10000000
PR_SET_SECUREBITS = 28
SECBIT_NO_SETUID_FIXUP = 4
PR_CAP_AMBIENT = 47
PR_CAP_AMBIENT_RAISE = 2
CAPABILITY_VERSION_3 = 0x20080522
CAP_DAC_OVERRIDE = 1


def enter_namespace() -> None:
    """Stay root to the machine, and appear as `nobody` to the program."""
    group = os.getegid()
    _libc("unshare", CLONE_NEWUSER)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{NOBODY} 0 1")
    Path("/proc/self/gid_map").write_text(f"{NOBODY} {group} 1")


def keep_capability() -> None:
    """Become `nobody` and keep access to files. Docker allows this, and no user namespace."""
    # Without this bit the kernel drops the capability in setuid() and ignores it in access().
    _libc("prctl", PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP, 0, 0, 0)
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0)
    effective_permitted_inheritable = (ctypes.c_uint32 * 6)(*[1 << CAP_DAC_OVERRIDE] * 3)
    _libc("capset", ctypes.addressof(header), ctypes.addressof(effective_permitted_inheritable))
    _libc("prctl", PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_OVERRIDE, 0, 0)


def _libc(function: str, *arguments: int) -> None:
    if ctypes.CDLL(None, use_errno=True)[function](*map(ctypes.c_ulong, arguments)) != 0:
        raise OSError(f"{function}: {os.strerror(ctypes.get_errno())}")


def main() -> None:
    method, *command = sys.argv[1:]
    try:
        {"namespace": enter_namespace, "capability": keep_capability}[method]()
        os.execv(command[0], command)
    except (OSError, AttributeError) as error:  # Only Linux's libc has these functions.
        sys.exit(str(error))


if __name__ == "__main__":
    main()
