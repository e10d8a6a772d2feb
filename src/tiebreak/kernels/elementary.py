"""log, exp, sin and cos on vectors of doubles, good to the last digit or two.

LLVM would call the C library a lane at a time, and its results differ between systems.
"""

import math

import numpy as np

from tiebreak.kernels.jit import inline
from tiebreak.kernels.simd import WHOLE, WHOLE_BITS, Vector, fma, repeat, view, where

# Taylor series, highest power first.
_ARTANH = tuple(2 / (2 * k + 1) for k in reversed(range(10)))
_EXP = tuple(1 / math.factorial(k) for k in reversed(range(14)))
_SIN = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(10)))
_COS = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(10)))

_LN2, _LN2_REST = math.log(2), 2.3190468138462996e-17
_ROOT_HALF = int(np.float64(0.5**0.5).view(np.int64))


@inline
def polynomial(x: Vector, coefficients: tuple[float, ...]) -> Vector:
    """An even number of coefficients, as two Horner chains that the processor runs side by side."""
    odd, even, square = repeat(coefficients[0]), repeat(coefficients[1]), x * x
    for i in range(2, len(coefficients), 2):
        odd, even = fma(odd, square, coefficients[i]), fma(even, square, coefficients[i + 1])
    return fma(odd, x, even)


@inline
def log(x: Vector) -> Vector:
    """For x > 0: write x as m × 2^e with m near 1, and ln m as 2 artanh((m − 1)/(m + 1))."""
    bits = view(x, np.int64)
    exponent = (bits - _ROOT_HALF) >> 52
    m = view(bits - (exponent << 52), np.float64)
    s = (m - 1) / (m + 1)
    return fma(
        view(exponent + WHOLE_BITS, np.float64) - WHOLE, _LN2, s * polynomial(s * s, _ARTANH)
    )


@inline
def log1p(x: Vector) -> Vector:
    rounded = 1 + x
    return log(rounded) + (x - (rounded - 1)) / rounded


@inline
def exp(x: Vector) -> Vector:
    """e^x, with x held within ±700."""
    x = where(x < -700, -700, where(x > 700, 700, x))
    shifted = fma(x, 1 / _LN2, WHOLE)
    doublings = shifted - WHOLE
    rest = fma(doublings, -_LN2_REST, fma(doublings, -_LN2, x))
    bits = view(polynomial(rest, _EXP), np.int64) + (view(shifted, np.int64) << 52)
    return view(bits, np.float64)


@inline
def sin_cos(x: Vector) -> tuple[Vector, Vector]:
    """For x within ±π/2."""
    return x * polynomial(x * x, _SIN), polynomial(x * x, _COS)
