"""When a policy is said to fall short."""

import numpy as np
import pytest

from tiebreak.evaluation.promises import beside_promise, promise_of
from tiebreak.tables.design.inference import Estimate

RATES = ("accuracy", "tpr", "fpr", "cost")


def short(delivered, promised):
    def rates(means):
        return {
            name: Estimate(mean, 0.01, np.inf) for name, mean in zip(RATES, means, strict=False)
        }

    return beside_promise(rates(delivered), promise_of(rates(promised)))[1][0].numbers["short"]


@pytest.mark.parametrize(("count", "z"), [(1, 1.96), (4, 2.5)])
def test_a_kept_promise_is_called_broken_once_in_forty_however_many_rates_it_has(count, z):
    promised, worse = np.full(count, 0.5), np.array([-1, -1, 1, 1])[:count] * 0.01 * np.sqrt(2)
    assert short(promised + (z - 0.02) * worse, promised) == []
    assert short(promised + (z + 0.02) * worse, promised) == list(RATES[:count])
    assert short(promised - 9 * worse, promised) == []
