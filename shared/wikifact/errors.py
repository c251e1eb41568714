"""Errors whose message is written for the caller."""


class WikiFactError(Exception):
    """The message names the cause and, where there is one, the remedy."""

    status = 500


class InvalidInput(WikiFactError):
    status = 422


class NotFound(WikiFactError):
    status = 404


class Conflict(WikiFactError):
    status = 409


class Unavailable(WikiFactError):
    status = 503
