import numba
import numpy as np
import pytest
from scipy import stats

from tiebreak.kernels.labels import draw_labels
from tiebreak.kernels.streams import stream


@numba.njit
def drawn(count, lured):
    labels, spare = np.empty((1, 64 * lured.size), np.uint16), np.empty((1, 32), np.uint64)
    draw_labels(labels, 0, count, lured, 0, stream(np.uint64(1), 0, 0), (0, lured.size), spare)
    return labels[0]


# With 40,000 labels, two lanes in five are rejected, so a fault in the reserve would show.
@pytest.mark.parametrize("count", [2, 999, 40_000])
def test_labels_are_uniform_and_independent(count):
    labels = drawn(count, np.zeros((1, 20_000), np.uint64))
    assert stats.chisquare(np.bincount(labels, minlength=count)).pvalue > 1e-4
    for lag in 1, 64, 128:
        repeats = int((labels[lag:] == labels[:-lag]).sum())
        assert stats.binomtest(repeats, len(labels) - lag, 1 / count).pvalue > 1e-4


def test_the_lure_changes_only_the_trials_that_it_marks():
    lured = np.random.default_rng(0).integers(2**64, size=(1, 50), dtype=np.uint64)
    marked = np.unpackbits(lured.view(np.uint8), bitorder="little")
    np.testing.assert_array_equal(drawn(999, lured), drawn(999, 0 * lured) * (1 - marked))
