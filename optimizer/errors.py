"""The two kinds of failure that users are told of."""


class SlicewiseError(Exception):
    """Something that a user can act on; the message names the cause."""


class InputError(SlicewiseError):
    """The cause lies in what the user gave."""
