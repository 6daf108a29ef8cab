"""When failed requests end the work, be they a model's, a judge's or a reader's."""

from dataclasses import dataclass

from analysis.core import progress
from analysis.core.errors import InputError
from analysis.models.backend import Stopped

_IN_A_ROW = 10
_TOLERATED = 0.01  # Of all requests, with those that were answered on an earlier day.


@dataclass
class Tally:
    """Counts the outcomes of requests. One thread at a time may `add`.

    Those that were never tried must be made first. Else ten that fail every time would stop each run before the rest.
    """

    subject: str  # Who is asked, for a message.
    total: int
    lacking: int  # How many of them have no reply so far.
    untried: int  # How many of those have not failed either.
    cause: str = ""  # Of the last failure.
    in_a_row: int = 0

    def add(self, error: str | None) -> None:
        """Count a reply, or a failure. Raises Stopped where too many have failed in a row."""
        self.untried -= 1
        if error:
            self.cause, self.in_a_row = error, self.in_a_row + 1
        else:
            self.lacking, self.in_a_row = self.lacking - 1, 0
        if self.in_a_row >= _IN_A_ROW:
            raise Stopped

    def leave_out(self) -> None:
        """Count a question for which no request can be made."""
        self.total, self.lacking, self.untried = self.total - 1, self.lacking - 1, self.untried - 1

    def check(self, may_skip: bool, way_out: str = "") -> None:
        """End with an error if the failures would distort a score. With `may_skip`, the user leaves them out."""
        if not self.cause:
            return
        if self.lacking == self.total:
            raise InputError(f"{self.subject} gave no reply ({self.cause}). Fix that, and run the same command again.")
        again = "What was answered is stored: run the same command again for the rest."
        if self.untried > 0 and self.lacking > _TOLERATED * self.total:
            raise InputError(
                f"{self.subject} has stopped answering ({self.cause}): {_IN_A_ROW} requests failed in a row. {again}"
            )
        message = f"{self.subject} failed on {self.lacking:,} of {self.total:,} requests ({self.cause}). {again}"
        if self.lacking > _TOLERATED * self.total and not may_skip:
            raise InputError(f"{message} If they fail every time, `-p missing skip` goes on without them{way_out}.")
        progress.say(message)
