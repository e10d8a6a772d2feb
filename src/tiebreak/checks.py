"""Checks on single options, so that every function takes and refuses the same values."""

import math
import secrets
from numbers import Real
from typing import Any

from tiebreak.errors import ON_COMMAND_LINE, InputError, option


def whole(name: str, value: Any, low: int, high: int) -> int:
    """`value` as an int. 1e3 is whole, and True is not a number."""
    if not _within(value, low, high) or value != int(value):
        raise InputError(
            f"{_as_typed(name, value)} cannot be used. Give a whole number "
            f"from {low:,} to {high:,}."
        )
    return int(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    if not _within(value, low, high):
        limits = f" from {low:g} to {high:g}" if math.isfinite(low) else ""
        raise InputError(f"{_as_typed(name, value)} cannot be used. Give a number{limits}.")
    return float(value)


def fresh_seed() -> int:
    return secrets.randbits(53)  # exact wherever JSON is read as doubles


def seed_or_fresh(seed: Any) -> int:
    return fresh_seed() if seed is None else whole("seed", seed, 0, 2**63 - 1)


def _as_typed(name: str, value: Any) -> str:
    return option(name, value) if ON_COMMAND_LINE.get() else f"{name} = {value!r}"


def _within(value: Any, low: float, high: float) -> bool:
    if isinstance(value, bool) or not isinstance(value, Real):
        return False
    comparable: Any = value
    return bool(low <= comparable <= high)
