"""How long-running work reports its progress."""


class Watcher:
    """Receives progress reports. This class ignores them; an interface overrides the methods for those it shows."""

    def say(self, message: str) -> None:
        """Receives a message that the user should see now."""

    def begin(self, stage: str, total: float) -> None:
        """Called when a stage with `total` units of work starts. The stage before it has ended."""

    def update(self, done: float, detail: str = "") -> None:
        """Called when `done` units of the present stage are finished."""
