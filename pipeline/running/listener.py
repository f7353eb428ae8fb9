"""What a run tells of itself while it goes on. This one ignores it all."""

from pipeline.running.forecast import Forecast
from pipeline.stats.stopping import StoppingRule


class Listener:
    def note(self, text: str) -> None:
        """Something that the user should know. It may be said many times, and is shown once."""

    def waiting(self, text: str | None) -> None:
        """What takes the time now, other than games; None when nothing does any more."""

    def progress(self, done: str, elapsed: float, left: float | None) -> None:
        """`elapsed` and `left` are in seconds; `left` is None while it is unknown."""

    def too_little_time(self, rest: Forecast, max_time: float, rule: StoppingRule) -> None:
        """The run will be cut short."""
