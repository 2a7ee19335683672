"""The errors that are reported to users as messages, without a traceback."""


class SlicewiseError(Exception):
    """A failure that the user can act on. The message names the cause."""


class InputError(SlicewiseError):
    """The cause lies in what the user gave."""


class NotFoundError(InputError):
    """No campaign or problem set has the name that the user gave."""


class TakenError(InputError):
    """The request conflicts with what is stored: a name is taken, or something to be deleted is in use."""


class TooLargeError(InputError):
    """The input is past a stated limit."""


class ChangedError(SlicewiseError):
    """A problem or a prover file has changed since it was hashed."""


class BusyError(SlicewiseError):
    """Another process holds the campaign's lock."""


class UnavailableError(SlicewiseError):
    """A database or cluster cannot be reached, and may come back."""


class PausedError(SlicewiseError):
    """Training stopped because a user paused the campaign."""


class NoScheduleError(SlicewiseError):
    """The runs do not give a schedule, or not yet."""
