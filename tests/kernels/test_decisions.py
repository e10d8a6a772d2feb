import naive_sweeps as naive
import numba
import numpy as np
import pytest
from naive_kernels import naive_coins, naive_streams
from scipy import stats

import tiebreak as tb
from tiebreak.kernels.coins import digit_table, toss_coins
from tiebreak.kernels.simd import ONES, repeat
from tiebreak.kernels.streams import stream

RULES = ["HMH:2", "HHH:2", "H:1", "M:1", "HH:2", "HH:1", "MHH:1", "HHM:3", "HMHHH:3", "HHHHM:2"]
ALIKE = {"p_h": 0.7, "p_m": 0.8, "kappa_hh": 0.3, "kappa_hm": 0.15}
BY_CLASS = {
    "sens_h": 0.6,
    "spec_h": 0.85,
    "p_m": 0.75,
    "kappa_hh": 0.2,
    "kappa_hm": 0.1,
    "prevalence": 0.3,
}


@pytest.mark.parametrize("model", ["opinion-leader", "shared-difficulty"])
@pytest.mark.parametrize(("cell", "trials"), [(ALIKE, 63), (ALIKE, 1025), (BY_CLASS, 2000)])
def test_simulate_scores_the_raw_draws_as_the_twin_does(model, cell, trials):
    settings = cell | {"rules": RULES, "trials": trials, "seed": 5, "model": model}
    ds, table = tb.simulate(**settings), tb.draw_decisions(**settings)
    humans = table.decision.to_numpy().reshape(trials, 4)
    truth, machine = table.truth.to_numpy()[::4], table.machine.to_numpy()[::4]
    right = {}
    for rule in RULES:
        cases = zip(humans.tolist(), machine.tolist(), strict=True)
        decision, asked = np.array([naive.apply_rule(rule, *case) for case in cases]).T
        right[rule] = 1 * (decision == truth)
        scores = {"accuracy": right[rule], "cost": asked}
        if cell is BY_CLASS:
            scores |= {"tpr": decision[truth == 1], "fpr": decision[truth == 0]}
        for name, score in scores.items():
            assert ds[name].sel(rule=rule) == pytest.approx(score.mean())
            assert ds[f"{name}_se"].sel(rule=rule) == pytest.approx(stats.sem(score, ddof=0))
    paired = right["HMH:2"] - right["HHH:2"]
    assert (ds.gain, ds.gain_se) == pytest.approx((paired.mean(), stats.sem(paired, ddof=0)))
    for name, other in ("kappa_hh_observed", humans[:, 1]), ("kappa_hm_observed", machine):
        groups = [truth == 0, truth == 1] if cell is BY_CLASS else [truth >= 0]
        kappas = [naive.kappa((humans[:, 0] == truth)[g], (other == truth)[g]) for g in groups]
        assert np.atleast_1d(ds[name]) == pytest.approx(kappas)


def test_draws_are_independent_across_trials_also_through_the_reserve():
    # Below 1/256, every right answer comes from the reserve, so a bit used twice would show.
    p, trials = 0.003, 1_500_000
    table = tb.draw_decisions(p_h=p, p_m=0.5, humans=1, trials=trials, seed=1)
    right = (table.decision == table.truth).to_numpy()
    assert stats.binomtest(int(right.sum()), trials, p).pvalue > 1e-4
    for lags in [1, 63, 64], range(1024, 1024 * 12, 1024), [32768]:
        pairs = sum(int((right[lag:] & right[:-lag]).sum()) for lag in lags)
        assert stats.binomtest(pairs, trials * len(lags), p * p).pvalue > 1e-4


def test_chances_far_down_the_digits():
    p_h = [1e-7, 2**-8, 2**-8 + 2**-12, 1 / 3, 1 - 2**-9, 1 - 1e-7]
    assert tb.verify(tb.simulate(p_h=p_h, p_m=1e-5, trials=10**9, seed=1)).passed


@pytest.mark.parametrize("sampler", ["decisions", "counts"])
@pytest.mark.parametrize("model", ["opinion-leader", "shared-difficulty"])
def test_standard_errors_are_the_spread_over_independent_cells(model, sampler):
    cells = ALIKE | {"p_h": 0.7 + 1e-9 * np.arange(2000), "rules": ["hct", "majority", "HMHHH:3"]}
    ds = tb.simulate(**cells, trials=5000, seed=2, model=model, sampler=sampler)
    truths = {"kappa_hh_observed": 0.3, "kappa_hm_observed": 0.15}
    for name in "accuracy", "cost", "gain", *truths:
        z = (ds[name] - truths.get(name, ds.get(f"{name}_exact"))) / ds[f"{name}_se"]
        assert (abs(z.std("p_h") - 1) < 4.5 / np.sqrt(2 * 2000)).all()
        assert (abs((z * z.roll(p_h=1)).mean("p_h")) < 4.5 / np.sqrt(2000)).all()


@numba.njit
def toss_a_row(bits, chances, key, table):
    span = 0, bits.shape[1]
    toss_coins(bits, 1, 0, chances, stream(key, 0, 0), span, repeat(ONES), table)


@pytest.mark.parametrize("key", range(4))
def test_coins_are_those_of_the_twin(key):
    rng = np.random.default_rng(key)
    bits, chances = rng.integers(2**64, size=(2, 512), dtype=np.uint64), rng.random(2) ** 4
    toss_a_row(bits, tuple(chances), np.uint64(key), digit_table())
    given, drawn = np.unpackbits(bits.view(np.uint8), axis=1, bitorder="little")
    np.testing.assert_array_equal(drawn, naive_coins(naive_streams(key, 0, 0), chances[given]))


@pytest.mark.parametrize(
    "team",
    [ALIKE, BY_CLASS | {"model": "shared-difficulty"}, ALIKE | {"classes": 7}],
    ids=["coins", "probits", "labels"],
)
def test_a_cell_has_the_same_draws_wherever_it_lies_on_a_sheet(team):
    settings = team | {"trials": 2100, "seed": 3}
    together = tb.simulate(**settings | {"p_m": np.linspace(0.7, 0.8, 25)})
    for p_m in together.p_m.values[[1, 9, 10, 24]]:
        assert together.tally.sel(p_m=p_m).equals(tb.simulate(**settings | {"p_m": p_m}).tally)
