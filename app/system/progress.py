"""How long work tells its caller what it is doing."""


class Watcher:
    """Ignores everything; an interface overrides what it shows."""

    def say(self, message: str) -> None:
        """Something that the user should know now."""

    def begin(self, stage: str, total: float) -> None:
        """A stage with `total` units of work starts, and the one before it ends."""

    def update(self, done: float, detail: str = "") -> None:
        """`done` units of the present stage are finished."""
