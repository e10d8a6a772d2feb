"""Random streams: sixteen xoshiro256++ generators side by side, seeded by SplitMix64.

A cell's key comes from the seed and its parameter values. Every block of a cell, and every purpose
within a block, has a stream of its own, so no draw depends on what was drawn elsewhere.
A generator is a tuple of four vectors that each draw hands on, which keeps it in registers.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.kernels.jit import inline
from tiebreak.kernels.simd import LANES, Vector, load, view

Generator = tuple[Vector, Vector, Vector, Vector]

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_STEPS = (np.arange(1, 4 * LANES + 1, dtype=np.uint64) * _GAMMA).reshape(LANES, 4).T.copy()
_ONE = int(np.float64(1).view(np.int64))


def mix(z: Any) -> Any:
    """SplitMix64's output function, on a number, a vector or (outside kernels) an array."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


_mix = inline(mix)


def cell_keys(seed: int | Sequence[int], parameters: Sequence[NDArray[Any]]) -> NDArray[np.uint64]:
    """A key for each cell of the parameters' broadcast."""
    salts = np.random.SeedSequence(seed).generate_state(len(parameters), np.uint64)
    sizes = [x.size for x in parameters]
    values = np.concatenate(parameters, axis=None, dtype=float)
    mixed, ends = mix(values.view(np.uint64) ^ salts.repeat(sizes)), accumulate(sizes)
    hashes = (
        mixed[end - x.size : end].reshape(x.shape) for x, end in zip(parameters, ends, strict=True)
    )
    return np.asarray(sum(sorted(hashes, key=np.size)), np.uint64)


@inline
def origin(key: np.uint64, block: int, purpose: int) -> Any:
    return _mix(_mix(_mix(key) + np.uint64(block) * _GAMMA) + np.uint64(purpose) * _GAMMA)


@inline
def further_digits(start: np.uint64, trial: int) -> float:
    """A uniform number for one trial: an output of the stream's SplitMix64, past the seeds."""
    bits = _mix(start + np.uint64(4 * LANES + 1 + trial) * _GAMMA)
    return (float(bits >> np.uint64(12)) + 0.5) * 2.0**-52


@inline
def stream(key: np.uint64, block: int, purpose: int) -> Generator:
    return stream_from(origin(key, block, purpose))


@inline
def stream_from(start: np.uint64) -> Generator:
    """Lane i starts from outputs 4i to 4i + 3 of a SplitMix64 with this seed."""
    return (
        _mix(start + load(_STEPS, 0, 0)),
        _mix(start + load(_STEPS, 1, 0)),
        _mix(start + load(_STEPS, 2, 0)),
        _mix(start + load(_STEPS, 3, 0)),
    )


@inline
def stream_a_lane(keys: Vector) -> Generator:
    """A stream for each of sixteen cells, for kernels that put cells across lanes."""
    start = _mix(keys)
    return (
        _mix(start + _STEPS[0, 0]),
        _mix(start + _STEPS[1, 0]),
        _mix(start + _STEPS[2, 0]),
        _mix(start + _STEPS[3, 0]),
    )


@inline
def words(generator: Generator) -> tuple[Vector, Generator]:
    """1,024 random bits."""
    a, b, c, d = generator
    mixed = a + d
    c, d = c ^ a, d ^ b
    return ((mixed << 23) | (mixed >> 41)) + a, (a ^ d, b ^ c, c ^ (b << 17), (d << 45) | (d >> 19))


@inline
def to_uniform(bits: Vector) -> Vector:
    """The upper 52 bits as a number strictly between 0 and 1."""
    return view((bits >> 12) | _ONE, np.float64) - (1 - 2.0**-53)


@inline
def uniform(generator: Generator) -> tuple[Vector, Generator]:
    bits, generator = words(generator)
    return to_uniform(bits), generator
