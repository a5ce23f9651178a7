"""Errors that have an HTTP status of their own. Any other mistake of a user's is a 400."""

from videograph.data.errors import InputError


class Refusal(InputError):
    status = 400


class NotFoundError(Refusal):
    status = 404


class ConflictError(Refusal):
    """What the page shows is out of date, or the video's drive is unplugged."""

    status = 409
