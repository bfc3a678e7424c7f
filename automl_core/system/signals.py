"""Letting Ctrl-C and SIGTERM end a search without losing its trials."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_postponed: ContextVar[list[int]] = ContextVar("postponed")


@contextmanager
def stop_on_signal() -> Iterator[threading.Event]:
    """Within this, either signal only sets the event."""
    stop, caught = threading.Event(), _postponed.get([])
    if threading.current_thread() is not threading.main_thread():
        yield stop
        return

    def catch(number: int, _: object) -> None:
        caught.append(number)
        stop.set()

    previous = {number: signal.signal(number, catch) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def passing_signals_on() -> Iterator[list[int]]:
    """Gives the signals that `stop_on_signal` catches within, and raises them again at the end.

    A command may take a signal as its own. A function must leave it to the program that called it.
    """
    caught: list[int] = []
    token = _postponed.set(caught)
    try:
        yield caught
    finally:
        _postponed.reset(token)
        for number in dict.fromkeys(caught):
            signal.raise_signal(number)
