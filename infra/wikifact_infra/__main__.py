"""The supervisor as a program, which `wikifact up --detach` leaves running."""

import sys

from pydantic import ValidationError

from wikifact.domain.validation import explain_settings
from wikifact.errors import WikiFactError
from wikifact.settings import Settings
from wikifact_infra.supervisor import supervise

if __name__ == "__main__":
    try:
        supervise(Settings())
    except WikiFactError as error:
        sys.exit(str(error))
    except ValidationError as error:
        sys.exit(explain_settings(error))
