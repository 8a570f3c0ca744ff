"""Waiting on conditions. A deadline only ends a test that has failed, so it is generous."""

import inspect
import pprint
import time
from collections.abc import Callable
from typing import TypeVar

DEADLINE_S = 60.0

T = TypeVar("T")


def _describe(condition: Callable[[], object]) -> str:
    try:
        return inspect.getsource(condition).strip()
    except (OSError, TypeError):
        return repr(condition)


def wait_until(condition: Callable[[], T | None], what: str = "", timeout: float = DEADLINE_S) -> T:
    """Returns the first true value of `condition`.

    A failed `assert` inside it means "not yet", and is shown if the deadline passes. Any other
    exception ends the wait at once.
    """
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause_s = 0.01
    while True:
        try:
            value = condition()
            if value:
                return value
            last = repr(value)
        except AssertionError as error:
            last = str(error)
        if time.monotonic() >= deadline:
            what = what or _describe(condition)
            raise AssertionError(f"waited {timeout:g} s for: {what}\nlast result: {last}")
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.5, 0.2)


def wait_equal(read: Callable[[], object], expected: object, timeout: float = DEADLINE_S) -> None:
    """Waits until `read()` gives `expected`, and shows both if it never does."""
    __tracebackhide__ = True

    def matches() -> bool:
        actual = read()
        if actual != expected:
            raise AssertionError(f"{pprint.pformat(actual)}\nexpected: {pprint.pformat(expected)}")
        return True

    wait_until(matches, _describe(read), timeout)
