"""Checks on a method's options, each of which raises a one-line `OptionError`."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from facemend.errors import OptionError

# Above this an option has no further effect, and sums of such values overflow float32.
_LARGEST = 1e12


def check_number(name: str, value: Any, low: float, high: float = math.inf) -> None:
    _check_range(name, value, Real, "a number", low, high)


def check_count(name: str, value: Any, low: int, high: float = math.inf) -> None:
    _check_range(name, value, Integral, "a whole number", low, high)


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise OptionError(f"{name} must be {' or '.join(map(str, choices))}, not {value!r}")


def _check_range(name: str, value: Any, kind: type, words: str, low: float, high: float) -> None:
    if isinstance(value, bool) or not (isinstance(value, kind) and _within(value, low, high)):
        limit = "up" if high == math.inf else f"to {high:g}"
        raise OptionError(f"{name} must be {words} from {low:g} {limit}, not {value!r}")


def _within(value: Any, low: float, high: float) -> bool:
    return low <= value <= min(high, _LARGEST)
