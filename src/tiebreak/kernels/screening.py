"""One pass over many estimates, which clears nearly all of them and sums them for pooled tests."""

import numpy as np

from tiebreak.arrays import Bools, Floats, Ints
from tiebreak.kernels.jit import kernel

_ROUNDING = 1e-9  # more than two machines can differ by


@kernel
def screen(
    estimate: Floats,
    error: Floats,
    expected: Floats,
    draws: Ints,
    scale: tuple[float, float],
    two_valued: bool,
    limit: float,
    repeated: Bools,
    doubtful: Bools,
) -> tuple[int, float, float, float, float]:
    """Mark as `doubtful` the estimates whose squared z-score is above `limit`.

    Scores are shifted and divided by `scale` to lie in [0, 1]. Returns the number of estimates
    that have a formula and, over those that are not `repeated`, the sums of the scores' count,
    expected value, gap from that, and squared gap.
    """
    low, shrink = scale[0], 1 / scale[1]
    tested, count, means, gaps, squares = 0, 0.0, 0.0, 0.0, 0.0
    for i in range(len(draws)):
        n, gap = float(draws[i]), (estimate[i] - expected[i]) * shrink
        doubtful[i] = False
        if n > 0 and np.isfinite(gap):
            mean = (expected[i] - low) * shrink
            variance = mean * (1 - mean) if two_valued else n * (error[i] * shrink) ** 2
            doubtful[i] = n * gap * gap > limit * variance
            tested += 1
            if not repeated[i]:
                count += n
                means += n * mean
                gaps += n * gap
                squares += n * (variance + gap * gap)
    return tested, count, means, gaps, squares


@kernel
def differ(stored: Floats, derived: Floats, different: Bools) -> None:
    """Mark the values that differ by more than another machine's rounding explains."""
    for i in range(len(stored)):
        x, y = stored[i], derived[i]
        different[i] = not ((x == y) | (abs(x - y) <= _ROUNDING) | ((x != x) & (y != y)))
