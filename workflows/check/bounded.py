"""Keeps the check itself off the storage: a call to a dead file system may never return, even after SIGKILL."""

import os
import pickle
import select
import signal
from collections.abc import Callable
from typing import NoReturn, TypeVar

from ..config.errors import NoAnswerError, SweepError

TIMEOUT_HINT = "--timeout sets this"
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

Answer = TypeVar("Answer")


def _answer(work: Callable[[], object], pipe: int) -> NoReturn:
    try:
        # Whoever reads the check's output must not wait for a child that is stuck.
        for descriptor in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        try:
            outcome: tuple[object, Exception | None] = (work(), None)
        except Exception as error:
            outcome = (None, error)
        with os.fdopen(pipe, "wb") as stream:
            pickle.dump(outcome, stream)
    finally:
        os._exit(0)


def bounded(work: Callable[[], Answer], what: str, seconds: float) -> Answer:
    """Returns or raises what `work` does, in a forked child. Raises NoAnswerError if that takes too long."""
    reading, writing = os.pipe()
    # The child keeps them blocked, so that Ctrl-C cannot stop it halfway through a removal.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
    if (child := os.fork()) == 0:
        _answer(work, writing)
    os.close(writing)
    with os.fdopen(reading, "rb") as stream:
        try:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            if not select.select([stream], [], [], seconds)[0]:
                raise NoAnswerError(f"{what} got no answer in {seconds:.0f} s; {TIMEOUT_HINT}")
            pickled = stream.read()
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise
    os.waitpid(child, 0)
    if not pickled:
        raise SweepError(f"{what} was killed")
    outcome: tuple[Answer, Exception | None] = pickle.loads(pickled)
    if outcome[1]:
        raise outcome[1]
    return outcome[0]
