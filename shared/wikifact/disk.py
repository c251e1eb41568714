"""Whether a disk of this machine is full."""

import os
from pathlib import Path

from wikifact.errors import DiskFull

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
