"""Whether a disk of this machine is full."""

import os
import shutil
from pathlib import Path

from wikifact.errors import DiskFull
from wikifact.progress import size

# PostgreSQL crashes when it cannot make its next WAL file, of 16 MiB.
RESERVE_BYTES = 20 * 1024**2
REMEDY = "Free some space, and WikiFact goes on by itself"


def shortage(folder: Path) -> DiskFull | None:
    try:
        disk = os.statvfs(folder)
    except FileNotFoundError:
        return None
    if (free := disk.f_bavail * disk.f_frsize) < RESERVE_BYTES:
        return DiskFull(f"disk full: {free // 1024**2} MiB are free for {folder}. {REMEDY}")
    # Some file systems count no files at all.
    if disk.f_files and not disk.f_favail:
        return DiskFull(f"disk full: no inode is free for {folder}. {REMEDY}")
    return None


def require_room(folder: Path) -> None:
    if full := shortage(folder):
        raise full


def require_free(folder: Path, needed: int, what: str, variable: str) -> None:
    """Refuses work that would fill the disk. `variable` is the setting that moves the folder."""
    if (free := shutil.disk_usage(nearest_existing(folder)).free) < needed + RESERVE_BYTES:
        raise DiskFull(
            f"disk full: {size(needed + RESERVE_BYTES)} are needed for {what}, and {size(free)} are"
            f" free for {folder}. Free some space, or set {variable} to a folder on another disk."
        )


def nearest_existing(folder: Path) -> Path:
    return next(one for one in (folder, *folder.absolute().parents) if one.exists())
