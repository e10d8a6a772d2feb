"""From a study to practice: who stands where, the best raters, policies and their logs."""

import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import studies
from naive_teams import Table
from simulated_tables import World

import tiebreak as tb
from tiebreak.evaluation.counts import counts
from tiebreak.output.findings import findings_of
from tiebreak.ranking import blind_scores

FORMS = {
    2: ["hct", "HMHH:2", "HHHH:any3", "H+m1+senior:2", "m0+m1+H:2", "triage/hct", "A+M+H:2"],
    3: ["hct", "HMHH:any2", "r2+m1+H:2", "m0+m1+H:2", "triage/majority", "assisted"],
}


def codes(ds):
    return [each.code for each in findings_of(ds)]


def read(study, **columns):
    return tb.read_ratings(*study.tables(**columns))


def accuracy_of(log, table):
    labels = (
        ["negative", "positive"] if table.classes == 2 else list(map(str, range(table.classes)))
    )
    return (log["decision"].to_numpy() == np.array(labels)[table.truth]).mean()


@pytest.mark.parametrize(("classes", "rule"), [(k, rule) for k in FORMS for rule in FORMS[k]])
def test_decide_averaged_over_orders_equals_evaluate_and_its_log_reads_back(
    classes, rule, tmp_path
):
    table = Table.draw(4, classes, cases=30, raters=4)
    ratings = table.read()
    ds = tb.evaluate(ratings, rule, repeats=1)
    runs = []
    for order in map(np.array, permutations(range(4))):
        if "senior" in rule and table.roles[order[1]] != "senior":
            continue  # the raters are asked for the rule's places
        turned = ratings.answers_at(np.argsort(order.argsort()[ratings.rater], kind="stable"))
        log = tb.decide(turned, policy=ds)
        runs.append([accuracy_of(log, table), log["humans_used"].mean()])
    expected = [ds.tuned_accuracy.item(), ds.tuned_cost.item()]
    assert np.mean(runs, axis=0) == pytest.approx(expected, abs=1e-12)

    log.to_csv(tmp_path / "log.csv")
    options = {} if classes == 2 else {"classes": ratings.classes}
    delivered = tb.evaluate(tb.read_ratings(tmp_path / "log.csv", **options), policy=ds, repeats=1)
    assert tb.Rule.parse(delivered.subject.item()).written == tb.Rule.parse(rule).written
    assert delivered.delivered.sel(promise=["accuracy", "cost"]).values == pytest.approx(runs[-1])
    assert delivered.promised.sel(promise="accuracy") == pytest.approx(ds.cv_accuracy.item())


@pytest.mark.parametrize("rule", ["HMHHH:3", "MHH:1", "majority5", "hierarchy"])
def test_the_headline_of_a_log_is_about_the_rule_that_was_run(rule, tmp_path):
    threshold = 0.2 if "M" in rule else None
    log = tb.decide(World().draw(300, 5, 0).read(), threshold, rule)
    log.to_csv(tmp_path / "log.csv")
    ds = tb.evaluate(tb.read_ratings(tmp_path / "log.csv"), repeats=2)
    assert ds.subject == rule
    assert codes(ds)[0] == "rule_run"
    assert ds.cv_cost.sel(rule=rule) == pytest.approx(log["humans_used"].mean())


def test_a_policy_that_falls_short_is_named_and_another_policys_log_is_refused(tmp_path):
    ds = tb.evaluate(World().draw(1500, 9, 0).read(), repeats=2)
    for world, short in [(World(), False), (World(human=0.4), True)]:
        tb.decide(world.draw(1500, 2, 1).read(), policy=ds).to_csv(tmp_path / "log.csv")
        log = tb.read_ratings(tmp_path / "log.csv")
        (kept,) = [f for f in findings_of(tb.evaluate(log, policy=ds)) if f.code == "promises"]
        assert ("accuracy" in kept.numbers["short"]) == short
    for options, message in [({"threshold": 1}, "cut-offs"), ({"rules": "HMH:1"}, "a log of")]:
        other = tb.evaluate(World().draw(100, 9, 0).read(), repeats=1, **options)
        with pytest.raises(tb.InputError, match=message):
            tb.evaluate(log, policy=other)


def test_two_juniors_and_a_senior_give_a_headline_about_assignments():
    study = studies.study(np.random.default_rng(0), 3000, (1.4, 1.4, 0.3), machine_noise=1)
    ds = tb.evaluate(read(study), threshold=0.5)
    for first, second in permutations(range(3), 2):
        found = ds.assignment_gain.sel(assignment=f"r0{first}+M+r0{second}:2")
        assert found == pytest.approx(study.tree(0.5, first, second) - study.majority())
    assert ds.gain[1] == pytest.approx(ds.assignment_gain.mean())
    assert codes(ds)[0] == "assignments_differ"
    assert ds.best_assignment.item().startswith("r02+M")  # as accurate as last, and cheaper
    assert json.loads(ds.policy.item())["groups"][""]["rule"] == ds.best_assignment


def test_alike_raters_seldom_differ():
    tables = (studies.study(np.random.default_rng(seed), 200, [0.8] * 4) for seed in range(20))
    differ = [tb.evaluate(read(each), "hct", threshold=0.5).assignments_differ for each in tables]
    assert sum(differ) <= 1  # 1% of 20, and two standard errors


def test_the_leaders_tree_on_drawn_decisions_is_the_exact_one():
    values = {"p_h": 0.7, "p_m": 0.75, "kappa_hh": 0.4, "kappa_hm": 0.3}
    ds = tb.evaluate(tb.read_ratings(tb.draw_decisions(**values, trials=40_000, seed=1)))
    leader, follower = ds.rater.values[:2]
    found = ds.sel(assignment=f"{leader}+M+{follower}:2")
    assert found.assignment_gain_low < tb.exact(**values).gain.item() < found.assignment_gain_high


def test_many_raters_are_assigned_by_their_roles():
    study = studies.study(np.random.default_rng(0), 500, [1.5] * 10 + [0.3] * 2)
    roles = {f"r{i:02d}": "junior" if i < 10 else "senior" for i in range(12)}
    ds = tb.evaluate(tb.read_ratings(*study.tables(), roles=roles), repeats=2)
    assert ds.sizes["assignment"] == 4
    assert ds.best_assignment == "senior+M+senior:2"


def test_of_equally_accurate_assignments_the_cheapest_is_best():
    study = studies.study(np.random.default_rng(0), 1000, (1.4, 1.4, 0.3))
    roles = {
        "rater": ["r00", "r01", "r02"],
        "role": ["junior"] * 2 + ["senior"],
        "price": [1, 1, 3],
    }
    ds = tb.evaluate(tb.read_ratings(*study.tables(), roles=pd.DataFrame(roles)), threshold=0.5)
    assert ds.best_assignment == "junior+M+senior:2"
    assert "r00+M+r02:2" in ds.assignment


def test_the_top_raters_are_chosen_without_the_held_out_cases(monkeypatch):
    study = studies.study(np.random.default_rng(0), 40, np.linspace(0.6, 1.6, 12))
    study = study._replace(machine=np.sort(study.machine))  # the order of the folds' cases
    ratings, folds = read(study), np.arange(40) % 5
    monkeypatch.setattr("tiebreak.tables.study.study.draw_folds", lambda *_: folds[None])
    right = study.answers == study.truth[:, None]
    held_out = np.empty(40)
    for fold in range(5):
        best = np.argsort(-blind_scores(ratings, folds != fold), kind="stable")[:3]
        held_out[folds == fold] = right[folds == fold][:, best].mean(axis=1)
    ds = tb.evaluate(ratings, top=0.25, threshold=0.5)
    chosen = np.argsort(-blind_scores(ratings), kind="stable")[:3]
    assert ds.cv_accuracy.sel(rule="human") == pytest.approx(held_out.mean())
    assert ds.tuned_accuracy.sel(rule="human") == pytest.approx(right[:, chosen].mean())
    assert json.loads(ds.policy.item())["groups"][""]["raters"] == list(ratings.raters[chosen])
    assert "majority5" not in ds.rule
    with pytest.raises(tb.InputError, match="needs 5 raters, and `top` keeps 3"):
        tb.evaluate(ratings, "majority5", top=0.25)


def test_where_too_few_top_raters_saw_a_case_the_next_best_stand_in():
    study = studies.study(np.random.default_rng(0), 200, np.linspace(0.4, 2, 12))
    seen = np.random.default_rng(1).random((200, 12)).argsort(axis=1) < 5
    study = study._replace(answers=np.where(seen, study.answers, np.nan))
    ds = tb.evaluate(read(study), "majority", top=0.25, repeats=1)
    ranked = pd.DataFrame(study.answers[:, np.argsort(-blind_scores(read(study)))])
    votes = ranked.apply(lambda row: row.dropna().iloc[:3].sum(), axis=1)
    assert ds.tuned_accuracy.item() == pytest.approx(((votes >= 2) == study.truth).mean())
    assert ds.n_cases == 200
    assert "raters_stand_in" in codes(ds)


def test_a_missing_arbiter_gives_bounds_that_are_reached():
    study = studies.study(np.random.default_rng(0), 600, (1, 1, 0.3))
    table = studies.arbitrate(np.random.default_rng(1), study)
    ds = tb.evaluate(read(table), threshold=0.5).sel(rule="H+M+arbiter:2")
    unseen = np.isnan(table.answers[:, 2])
    for side, answer in [(-1, 1 - study.truth), (1, study.truth)]:
        filled = study._replace(
            answers=np.c_[study.answers[:, :2], np.where(unseen, answer, study.answers[:, 2])]
        )
        tree = np.mean([filled.tree(0.5, first, 2) for first in (0, 1)])
        assert ds.cv_accuracy + side * ds.cv_unsettled / 2 == pytest.approx(tree)
        assert ds.gain_low[1] < tree - study.majority() < ds.gain_high[1]


def test_a_log_with_waiting_cases_gives_bounds(tmp_path):
    study = World().draw(400, 2, 0)
    log = tb.decide(study.where(np.arange(400)[:, None] * np.arange(2) < 300).read(), 0)
    log.to_csv(tmp_path / "log.csv")
    ds = tb.evaluate(tb.read_ratings(tmp_path / "log.csv"), repeats=1).sel(rule="hct")
    right = log["decision"] == np.array(["negative", "positive"])[study.truth]
    assert ds.cv_unsettled == pytest.approx((log["decision"] == "needs_human").mean())
    assert ds.cv_accuracy - ds.cv_unsettled / 2 == pytest.approx(right.mean())
    assert ds.cv_unsettled > 0.05


def test_an_unlisted_baseline_has_its_spend():
    roles = pd.DataFrame({"rater": [0, 1, 2], "role": "reader", "price": [1, 1, 4]})
    ratings = World().draw(60, 3, 0).read(options={"roles": roles})
    alone, both = (tb.evaluate(ratings, rules, repeats=2) for rules in ("hct", ["hct", "majority"]))
    spend = 1000 * both.cv_spend.sel(rule="majority").item()
    assert counts(alone, ["majority"])["spend"].item() == pytest.approx(spend)
