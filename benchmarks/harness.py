"""What a benchmark is. Each `suite_*.py` module has a `benchmarks()` that yields them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

Call = Callable[[], object] | list[str]
"""A function to time in this process, or a command to time as a whole process."""


@dataclass
class Job:
    """Our call and its rivals, by name, all doing the same work on the same input."""

    ours: Call
    rivals: dict[str, Call] = field(default_factory=dict)
    before: Callable[[], object] = lambda: None
    """Called before each of our turns, and not timed."""


@dataclass
class Benchmark:
    """One row of the results. `prepare` builds the input in a scratch folder, and is not timed."""

    name: str
    size: str
    prepare: Callable[[Path], Job]
    environment: dict[str, str] = field(default_factory=dict)
    """Variables for the process that runs it."""
