"""Holds back Ctrl-C and SIGTERM until a run is between two iterations, where it can be saved exactly."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

GRACE_SECONDS = 8.0


class Stop:
    """A request to stop. An iteration that outlasts the grace is abandoned."""

    def __init__(self) -> None:
        self.requested = 0  # the signal
        self._overdue = False
        self._timer = threading.Timer(GRACE_SECONDS, self._insist)

    def exception(self) -> BaseException:
        return KeyboardInterrupt() if self.requested == signal.SIGINT else SystemExit(128 + self.requested)

    def stop_clock(self) -> None:
        """Saving takes as long as it takes."""
        self._timer.cancel()

    def on_signal(self, number: int, _: object) -> None:
        if self._overdue:
            raise self.exception()
        if not self.requested:  # launchers often pass a signal on, so that it comes twice
            self.requested = number
            self._timer.start()

    def _insist(self) -> None:
        self._overdue = True
        os.kill(os.getpid(), self.requested)


@contextmanager
def stopping_gently() -> Iterator[Stop]:
    stop = Stop()
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # no other thread gets signals
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, stop.on_signal))
        stack.callback(stop.stop_clock)
        yield stop
