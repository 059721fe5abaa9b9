"""The errors that are reported as one message, without a traceback."""

import difflib
import sys
from collections.abc import Callable, Iterable

from analysis.records.store import ResultError


class SweepError(Exception):
    """The message names the cause and what to do."""


class CannotRunError(SweepError):
    """The site lacks something that a point needs. That is no failure."""


class CommandError(SweepError):
    """A command has ended with another status than 0."""

    def __init__(self, message: str, printed: str = "") -> None:
        super().__init__(message)
        self.printed = printed


class NoAnswerError(SweepError):
    """A command or the storage used up its time."""


def exit_status(command: Callable[[], int]) -> int:
    """Runs the body of a command, and reports its error as one line."""
    try:
        return command()
    except (SweepError, ResultError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def suggest(word: str, valid: Iterable[str]) -> str:
    """Names the nearest of the `valid` words, and all of them if none is near."""
    names = list(valid)
    if not names:
        return "none is valid here"
    if near := difflib.get_close_matches(word.lower(), names, n=1, cutoff=0.6):
        return f"did you mean '{near[0]}'?"
    nearest = difflib.get_close_matches(word.lower(), names, n=1, cutoff=0)[0]
    return f"the nearest is '{nearest}', of: {', '.join(names)}"
