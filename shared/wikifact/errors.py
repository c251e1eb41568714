"""Errors whose message is written for the caller."""


class WikiFactError(Exception):
    """The message names the cause and, where there is one, the remedy."""

    status = 500


class InvalidInput(WikiFactError):
    status = 422


class Unauthorized(WikiFactError):
    status = 401


class Forbidden(WikiFactError):
    status = 403


class NotFound(WikiFactError):
    status = 404


class Conflict(WikiFactError):
    status = 409


class TooBusy(WikiFactError):
    status = 429

    def __init__(self, message: str, retry_seconds: int = 1) -> None:
        super().__init__(message)
        self.retry_seconds = retry_seconds


class Unavailable(WikiFactError):
    status = 503


class DiskFull(Unavailable):
    pass
