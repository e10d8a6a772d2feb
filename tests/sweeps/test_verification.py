import numpy as np
import pytest
from scipy import stats

import tiebreak as tb
from tiebreak.sweeps.tails import bernstein_rejects, binomial_rejects

AXIS = np.linspace(0.5, 0.9, 100)
GRID = {"p_h": AXIS, "p_m": AXIS, "kappa_hh": 0.3, "kappa_hm": 0.1, "seed": 1}
RULES = ["hct", "majority", "machine", "hierarchy", "polyarchy", "MHH:1", "HHHM:2", "majority15"]


@pytest.mark.parametrize("sampler", ["decisions", "counts"])
@pytest.mark.parametrize("model", ["opinion-leader", "shared-difficulty"])
def test_both_models_and_samplers_pass_over_a_broad_grid(model, sampler):
    ds = tb.simulate(
        sens_h=[0, 0.55, 0.9],
        spec_h=[0.7, 1],
        sens_m=[0.4, 0.95],
        spec_m=0.8,
        prevalence=[0, 0.1, 0.6],
        kappa_hh=[-0.1, 0, 0.4, 1],
        kappa_hm=[-0.05, 0, 0.1],
        rules=RULES,
        model=model,
        sampler=sampler,
        trials=10**12 if sampler == "counts" else 50_000,
        seed=1,
    )
    report = tb.verify(ds)
    assert report.passed, report
    assert report.tests > 30 * int(ds.feasible.sum()) > 0
    assert ("not independent" in str(report)) == (
        sampler == "counts" and model == "shared-difficulty"
    )


@pytest.mark.parametrize("trials", [1, 2, 7, 100])
def test_few_trials_and_certain_agents_raise_no_alarm(trials):
    axis = [0, 0.001, 0.5, 0.999, 1]
    for seed in range(10):
        assert tb.verify(
            tb.simulate(p_h=axis, p_m=axis, rules=RULES, trials=trials, seed=seed)
        ).passed


def test_one_wrong_cell(faulty):
    def fault(tallies, job):
        tallies[5] += 1200 * ((job.inputs == 0.9).any(0) & np.isclose(job.inputs, 0.81).any(0))
        return tallies

    faulty(fault)
    (failure, *_) = tb.verify(tb.simulate(**GRID)).failures
    assert "accuracy [hct] is too far from the formula in 1 cell" in failure
    assert "p_h=0.9, p_m=0.9" in failure


def test_a_bias_of_one_in_ten_thousand_in_every_cell(faulty):
    sound = tb.simulate(**GRID)
    assert sound.feasible.sum() == 10_000 and tb.verify(sound).passed
    faulty(lambda tallies, _: tallies + 10 * (np.arange(len(tallies)) == 5)[:, None])
    failures = tb.verify(tb.simulate(**GRID)).failures
    assert failures[0].startswith("accuracy [hct] is biased")
    assert all("biased" in failure for failure in failures)


def test_biased_pools(faulty):
    faulty(lambda tallies, _: tallies + tallies // 200)
    ds = tb.simulate_similarity(alpha=range(1, 11), beta=range(1, 11), cases=10, seed=1)
    assert "similarity is biased" in str(tb.verify(ds))


@pytest.mark.parametrize(
    "name", ["accuracy", "cost_se", "accuracy_exact", "kappa_hm_observed", "trials"]
)
def test_a_damaged_value(name):
    ds = tb.simulate(p_h=[0.6, 0.7], p_m=0.8, seed=1)
    ds[name].values.flat[0] = 0 if name == "trials" else np.nan
    assert name in " ".join(tb.verify(ds).failures)


def test_parts_of_a_result_and_its_file(tmp_path, cli):
    ds = tb.simulate(p_h=[0.6, 0.7, 0.8], p_m=[0.7, 0.8], seed=1)
    for part in (
        ds.sel(p_h=0.7),
        ds.sel(rule="hct"),
        ds.isel(rule=[3, 0]),
        ds.transpose(),
        ds.drop_vars("cost"),
    ):
        assert tb.verify(part).passed
    tb.save(ds, tmp_path / "good.nc")
    tb.save(ds.assign_coords(kappa_hh=0.3), tmp_path / "bad.nc")
    tb.save(tb.exact(p_h=0.7, p_m=0.8), tmp_path / "exact.nc")
    (tmp_path / "text.nc").write_text("not netCDF")
    codes = [
        cli("verify", tmp_path / f"{name}.nc").exit_code
        for name in ("good", "bad", "exact", "text")
    ]
    assert codes == [0, 1, 2, 2]


@pytest.mark.parametrize("n", [1, 3, 30, 1000, 100_000])
@pytest.mark.parametrize("level", [1e-2, 1e-6, 1e-12])
def test_false_alarms_are_within_the_level_by_exact_summation(n, level):
    k = np.arange(n + 1)
    for p in 0, 1e-6, 0.003, 0.2, 0.5, 0.99, 1:
        mass, size, expected = (
            stats.binom.pmf(k, n, p),
            np.full(n + 1, float(n)),
            np.full(n + 1, float(p)),
        )
        assert mass @ binomial_rejects(k / n, expected, size, level) <= level
        assert mass @ bernstein_rejects(k / n - p, k / n * (1 - k / n), size, level) <= level


@pytest.mark.parametrize("sampler", ["decisions", "counts"])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_selection_from_a_sweep_of_classes(classes, sampler, tmp_path):
    sweep = {"p_h": 0.7, "classes": [2, 3, 10], "rules": ["majority", "HHHHH:any2"]}
    whole = tb.simulate(**sweep, same_error_hh=0.6, sampler=sampler, trials=1000, seed=1)
    tb.save(whole.sel(classes=classes), tmp_path / "a.nc")
    assert tb.verify(tmp_path / "a.nc").passed
    assert tb.verify(tb.derive(tmp_path / "a.nc")).passed
