"""The kinds of failure that users are told of."""


class SlicewiseError(Exception):
    """Something that a user can act on; the message names the cause."""


class InputError(SlicewiseError):
    """The cause lies in what the user gave."""


class NotFoundError(InputError):
    """Nothing has the name that the user gave."""


class TakenError(InputError):
    """Something else has the name, or still needs the thing."""


class TooLargeError(InputError):
    """The input is past a stated limit."""


class ChangedError(SlicewiseError):
    """A problem or a prover is no longer the one that was hashed."""


class BusyError(SlicewiseError):
    """Another process has the campaign."""


class UnavailableError(SlicewiseError):
    """A server is out of reach, and may come back."""


class PausedError(SlicewiseError):
    """Training stopped because a user asked."""


class NoScheduleError(SlicewiseError):
    """The runs do not give a schedule, or not yet."""
