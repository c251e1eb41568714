"""How a service shows its supervisor that it is not frozen: it keeps touching its pid file.

Unlike the heartbeat this needs no other service, and no free space on the disk.
"""

import os
import threading
import time
from contextlib import suppress

FILE_VARIABLE = "WIKIFACT_PID_FILE"
SECONDS = 0.5


def start() -> None:
    # Removed, so that no child of this process beats in its name.
    if file := os.environ.pop(FILE_VARIABLE, None):
        threading.Thread(target=_beat, args=(file,), daemon=True).start()


def _beat(file: str) -> None:
    while True:
        with suppress(OSError):
            os.utime(file)
        time.sleep(SECONDS)
