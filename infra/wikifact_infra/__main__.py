"""The supervisor as a program, which `wikifact up --detach` leaves running."""

import sys

from wikifact.errors import WikiFactError
from wikifact.settings import Settings
from wikifact_infra.supervisor import supervise

if __name__ == "__main__":
    try:
        supervise(Settings())
    except WikiFactError as error:
        sys.exit(str(error))
