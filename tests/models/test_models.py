from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from naive_sweeps import enumerate_leader, integrate_difficulty

import tiebreak as tb
from tiebreak import theory
from tiebreak.theory import Region

RULES = ["HMH:2", "HHH:2", "M:1", "HH:2", "HH:1", "MHH:1", "HHM:3", "HMHHH:3", "HHHHM:2"]


def test_reference_values():
    table = pd.read_csv(Path(__file__).parents[1] / "data" / "model_values.csv")
    for cell, rows in table.groupby(["p_h", "p_m", "kappa_hh", "kappa_hm"]):
        ds = tb.exact(**dict(zip(table.columns, cell, strict=False)), rules=list(rows.rule))
        assert ds.feasible == rows.accuracy.notna().all()
        np.testing.assert_allclose(ds.accuracy, rows.accuracy, rtol=0, atol=1e-12)
        np.testing.assert_allclose(ds.cost, rows.cost, rtol=0, atol=1e-12)


def test_the_papers_equations():
    p, m, kappa_hh, kappa_hm = 0.72, 0.78, 0.35, 0.2
    free = tb.exact(p_h=p, p_m=m)
    assert free.cost.sel(rule="hct") == pytest.approx(2 - (p * m + (1 - p) * (1 - m)))
    assert free.cost.sel(rule="majority") == pytest.approx(3 - (p**2 + (1 - p) ** 2))

    def given_leader(q, kappa):
        alpha = theory.copy_probability(p, q, kappa)
        assert theory.kappa_from_copying(p, q, alpha) == pytest.approx(kappa)
        own = (q - alpha * p) / (1 - alpha)
        return alpha + (1 - alpha) * own, (1 - alpha) * own

    (h1, h0), (m1, m0) = given_leader(p, kappa_hh), given_leader(m, kappa_hm)
    tree, majority = tb.exact(p_h=p, p_m=m, kappa_hh=kappa_hh, kappa_hm=kappa_hm).accuracy[:2]
    assert tree == pytest.approx(p * m1 + p * (1 - m1) * h1 + (1 - p) * m0 * h0)
    assert majority == pytest.approx(p * h1 + p * (1 - h1) * h1 + (1 - p) * h0**2)


@pytest.mark.parametrize("seed", range(8))
def test_any_rule_with_class_accuracies(seed):
    rng = np.random.default_rng(seed)
    sens_h, spec_h, sens_m, spec_m, prevalence = rng.uniform(0.4, 0.8, 5).round(2)
    kappas = rng.uniform(-0.15, 0.3, 2).round(2)
    ds = tb.exact(
        sens_h=sens_h,
        spec_h=spec_h,
        sens_m=sens_m,
        spec_m=spec_m,
        prevalence=prevalence,
        kappa_hh=kappas[0],
        kappa_hm=kappas[1],
        rules=RULES,
    )
    for rule in RULES:
        tpr, cost_1 = map(float, enumerate_leader(rule, sens_h, sens_m, *kappas, truth=1))
        tnr, cost_0 = map(float, enumerate_leader(rule, spec_h, spec_m, *kappas, truth=0))
        found = [ds[name].sel(rule=rule).item() for name in ("tpr", "fpr", "accuracy", "cost")]
        mixed = np.dot([[tpr, tnr], [cost_1, cost_0]], [prevalence, 1 - prevalence])
        assert found == pytest.approx([tpr, 1 - tnr, *mixed], abs=1e-13)


def test_regions_and_feasibility_are_those_of_exact_arithmetic():
    axes = {
        "p_h": np.linspace(0, 1, 11),
        "p_m": np.linspace(0, 1, 21),
        "kappa_hh": [-0.25, 0, 0.5, 1],
        "kappa_hm": [-0.25, 0, 0.5, 1],
    }
    ds = tb.exact(**axes)
    expected = []
    for cell in product(*(ds[name].values for name in axes)):
        tree = enumerate_leader("HMH:2", *cell)
        if tree is None:
            expected.append(Region.INFEASIBLE)
            continue
        majority, machine = (enumerate_leader(rule, *cell)[0] for rule in ("HHH:2", "M:1"))
        expected.append(Region.NEITHER + (tree[0] > machine) + 2 * (tree[0] > majority))
    assert ds.region.values.ravel().tolist() == expected
    assert (ds.feasible == (ds.region != Region.INFEASIBLE)).all()


def test_a_difference_below_rounding_keeps_its_sign():
    ds = tb.exact(p_h=0.9999, p_m=[0.9999 - 1e-12, 0.9999, 0.9999 + 1e-12])
    assert np.sign(ds.gain).values.tolist() == [-1, 0, 1]


@pytest.mark.parametrize("cell", [(0.7, 0.8, 0.3, 0.2), (0.5, 0.4, 0.93, -0.6)])
def test_shared_difficulty_against_adaptive_integration(cell):
    rules = tb.rules.parse_rules(["hct", "majority15"])
    found = theory.predict("shared-difficulty", rules, theory.Agents(*cell)).accuracy
    np.testing.assert_allclose(found, integrate_difficulty(*cell, 15), rtol=0, atol=1e-9)


def test_shared_difficulty_keeps_accuracies_and_kappas_to_its_edges():
    p = [0, 0.01, 0.3, 0.5, 0.9, 0.999, 1]
    kappas = {"kappa_hh": [0, 0.001, 0.4, 0.999, 1], "kappa_hm": [-0.4, 0, 0.01, 0.4, 0.99, 1]}
    ds = tb.exact(p_h=p, p_m=p, **kappas, model="shared-difficulty")
    for found, expected in (
        (ds.accuracy.sel(rule="human"), ds.p_h),
        (ds.accuracy.sel(rule="machine"), ds.p_m),
        (ds.cost.sel(rule="hct") - 1, (ds.p_h + ds.p_m - 2 * ds.p_h * ds.p_m) * (1 - ds.kappa_hm)),
        (ds.cost.sel(rule="majority") - 2, 2 * ds.p_h * (1 - ds.p_h) * (1 - ds.kappa_hh)),
    ):
        assert ((abs(found - expected) < 1e-9) == ds.feasible).all()
    assert ds.feasible.sel(p_h=0.9, p_m=0.9, kappa_hh=1, kappa_hm=1)
    assert ds.feasible.sel(kappa_hh=0, kappa_hm=0).all()


def test_the_models_agree_without_correlation():
    axis = np.linspace(0, 1, 11)
    grid = {"sens_h": axis, "spec_h": [0.3, 0.9], "p_m": axis, "prevalence": 0.2}
    rules = [*RULES, "majority15"]
    leader, shared = (tb.exact(**grid, rules=rules, model=model) for model in theory.MODELS)
    for name in leader.data_vars:
        np.testing.assert_allclose(leader[name], shared[name], rtol=0, atol=1e-9)


@pytest.mark.parametrize("kappas", [(-0.1, 0), (0, 0.1)])
def test_a_wholly_infeasible_grid_is_explained(kappas, capsys):
    ds = tb.exact(
        p_h=0.6, p_m=[0.6, 0.7], kappa_hh=kappas[0], kappa_hm=kappas[1], model="shared-difficulty"
    )
    assert not ds.feasible.any()
    assert "κ_HH = 0 needs κ_HM = 0" in capsys.readouterr().err


def test_similarity_formulas_against_enumeration():
    p = np.array([0.55, 0.6, 0.75, 0.8, 0.95])
    patterns = np.array(list(product((0, 1), repeat=5)))
    chance = np.where(patterns, p, 1 - p).prod(1)
    agree = np.einsum("k,kij->ij", chance, patterns[:, :, None] == patterns[:, None])
    in_pool = (agree.sum(1) - 1) / 4
    assert theory.similarity_to_benchmark(p[0], p[1]) == pytest.approx(agree[0, 1])
    assert theory.similarity_gap(p[2], p[1], p[0]) == pytest.approx(agree[2, 0] - agree[1, 0])
    assert theory.similarity_in_pool(p) == pytest.approx(in_pool)
    assert theory.similarity_gap(p[4], p[3], p[:3].mean(), 5) == pytest.approx(
        in_pool[4] - in_pool[3]
    )
    others = np.sign(patterns.sum(1, keepdims=True) - patterns - 2)
    assert theory.similarity_to_majority(p) == pytest.approx(
        chance @ (1 + others * (2 * patterns - 1)) / 2
    )
    assert theory.majority_accuracy(p) == pytest.approx(p**3 + 3 * p**2 * (1 - p))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"positives": tb.theory.Agents(70, 80)}, "p_h = 70 is out of range"),
        ({"positives": tb.theory.Agents([0.6, 0.7], [0.6, 0.7, 0.8])}, r"p_h \(2,\), p_m \(3,\)"),
        ({"positives": (0.7, 0.8)}, "Agents"),
        ({"prevalence": 1.001}, "prevalence = 1.001"),
        ({"classes": 1}, "whole number"),
        ({"classes": 2.5}, "whole number"),
        ({"classes": 3, "negatives": tb.theory.Agents(0.6, 0.6)}, "needs two classes"),
        ({"rules": []}, "empty"),
    ],
)
def test_predict_refuses_what_no_model_can_mean(change, words):
    usual = {"model": "opinion-leader", "rules": "hct", "positives": tb.theory.Agents(0.7, 0.8)}
    with pytest.raises(tb.InputError, match=words):
        tb.theory.predict(**usual | change)


@pytest.mark.parametrize("model", tb.theory.MODELS)
def test_predict_finds_unknown_accuracies_and_impossible_kappas_infeasible(model):
    agents = tb.theory.Agents([1 + 1e-15, np.nan, 0.7], 0.8, kappa_hh=[0, 0, 1.5])
    assert tb.theory.predict(model, "hct", agents).feasible.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("majority_accuracy", ()),
        ("similarity_to_benchmark", (0.7,)),
        ("similarity_gap", (0.5, 0.7)),
        ("copy_probability", (0.8, 0.2)),
        ("kappa_from_copying", (0.8, 0.2)),
        ("cohen_kappa", (0.8, 0.3)),
    ],
)
def test_formulas_take_lists(name, others):
    formula = getattr(tb.theory, name)
    assert formula([0.6, 0.7], *others).tolist() == [formula(p, *others) for p in (0.6, 0.7)]


@pytest.mark.parametrize(
    "formula", [tb.theory.similarity_in_pool, tb.theory.similarity_to_majority]
)
def test_raters_run_along_the_last_axis(formula):
    pools = [[0.6, 0.7, 0.8], [0.5, 0.9, 0.7]]
    np.testing.assert_allclose(formula(pools), [formula(pool) for pool in pools], atol=1e-15)
    with pytest.raises(tb.InputError, match="two raters"):
        formula([0.7])
