"""Roles, named raters, several machines, triage and advice, and the policy that carries them."""

import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import studies

import tiebreak as tb
from tiebreak.tables.policy import Policy, Procedure
from tiebreak.tables.scales import is_on_scale, scale_of

ROLES = {"ann": "junior", "bob": "junior", "sue": "senior", "tom": "senior"}


def one_case(answers, roles=ROLES):
    """`answers` is such as "ann=1 sue=0". The machine says positive."""
    rows = [("c", *each.split("=")) for each in answers.split()]
    frame = pd.DataFrame(rows, columns=["case", "rater", "decision"])
    return tb.read_ratings(frame, pd.DataFrame({"case": ["c"], "machine": [0.9]}), roles=roles)


@pytest.mark.parametrize(
    ("rule", "answers", "outcome", "used"),
    [
        ("junior+M+senior:2", "", "junior", ""),
        ("junior+M+senior:2", "sue=0", "junior", ""),
        ("junior+M+senior:2", "ann=0 bob=0", "senior", "ann"),
        ("junior+M+senior:2", "sue=0 ann=0", "negative", "ann sue"),
        ("H+M+senior:2", "sue=1", "positive", "sue"),
        ("H+M+senior:2", "sue=0 tom=1", "positive", "sue tom"),
        ("H+M+senior:2", "sue=0 ann=0 tom=1", "negative", "ann sue"),
        ("H+H+senior:2", "sue=0 tom=0", "H", "sue"),
        ("H+M+Sue:2", "sue=1", "H", ""),
        ("bob+M+ann:2", "ann=1 tom=1 bob=0", "positive", "bob ann"),
    ],
)
def test_answers_take_the_places_that_they_fit(rule, answers, outcome, used):
    row = tb.decide(one_case(answers), 0.5, rule).iloc[0]
    assert (row.next_role if row.decision == "needs_human" else row.decision) == outcome
    assert row.filter(like="rater_").dropna().tolist() == used.split()


def test_the_first_answers_that_fit_are_two_seniors_less_often_than_assignments_are():
    """With 2 seniors and 2 juniors, that is so in 1 order of 6, and in 1 assignment of 3."""
    study = studies.study(np.random.default_rng(0), 100, (2, 2, 0.4, 0.4), machine_noise=1.5)
    roles = dict(zip(["r00", "r01", "r02", "r03"], ROLES.values(), strict=True))
    ratings = tb.read_ratings(*study.tables(), roles=roles)
    rules = ["H+M+senior:2", "senior+M+senior:2", "junior+M+senior:2"]
    anyone, senior, junior = tb.evaluate(ratings, rules, threshold=0.5).cv_accuracy.values
    every_order, fitting = [], []
    for order in map(np.array, permutations(range(4))):
        turned = ratings.answers_at(np.argsort(order.argsort()[ratings.rater], kind="stable"))
        log = tb.decide(turned, 0.5, rules[0])
        every_order.append(np.mean(log.decision == log.truth))
        fitting += every_order[-1:] if order[1] >= 2 else []
    assert senior > junior + 0.01
    assert np.mean(fitting) == pytest.approx(anyone)
    assert anyone == pytest.approx((senior + 2 * junior) / 3)
    assert np.mean(every_order) == pytest.approx((senior + 5 * junior) / 6)


def test_a_logged_answer_keeps_its_place_when_another_would_fit_better():
    first = tb.decide(one_case("sue=0"), 0.5, "H+M+senior:2")
    second = tb.decide(one_case("sue=0 ann=1"), earlier=first).iloc[0]
    assert (second.rater_1, second.next_role) == ("sue", "senior")


def test_the_blind_list_says_who_and_nothing_else():
    frame = pd.DataFrame({"case": ["new", "split"], "ann": [None, 0], "machine": 0.9})
    ratings = tb.read_ratings(frame, roles={"ann": "junior", "bob": "junior", "sue": "senior"})
    decided = tb.decide(ratings, 0.5, "H+M+senior:2")
    assert tb.next_cases(decided, ratings).to_dict("list") == {
        "case": ["new", "split"],
        "role": ["H", "senior"],
    }
    lists = {
        name: tb.next_cases(decided, ratings, name).to_dict("list")
        for name in ("bob", "sue", "zed")
    }
    assert lists == {"bob": {"case": ["new"]}, "sue": {"case": ["split"]}, "zed": {"case": ["new"]}}


def test_triage_leaves_only_the_band_to_humans():
    frame = pd.DataFrame({"case": range(5), "ann": 1, "machine": [0.2, 0.21, 0.8, 0.81, None]})
    decided = tb.decide(tb.read_ratings(frame), rule="triage/human", low=0.2, high=0.8)
    assert decided.decision.tolist() == ["negative", *["positive"] * 3, "needs_machine"]
    assert decided.backed_by.fillna("").tolist() == ["machine", "ann", "ann", "machine", ""]


def test_triage_among_three_classes_goes_by_the_highest_probability():
    chances = {"machine:a": [0.9, 0.5], "machine:b": [0.1, 0.3], "machine:c": [0, 0.2]}
    frame = pd.DataFrame({"case": [1, 2], "rater": "ann", "decision": "c"})
    ratings = tb.read_ratings(frame, pd.DataFrame({"case": [1, 2]} | chances), classes=list("abc"))
    decided = tb.decide(ratings, rule="triage/human", high=0.5)
    assert decided.decision.tolist() == ["a", "c"]
    pd.testing.assert_frame_equal(tb.decide(ratings, earlier=decided), decided)


def test_an_advised_human_gives_the_assisted_answer():
    frame = pd.DataFrame(
        {"case": [1, 2], "rater": "ann", "decision": 0, "assisted_decision": [1, None]}
    )
    decided = tb.decide(tb.read_ratings(frame), rule="assisted")
    assert decided.decision.tolist() == ["positive", "needs_human"]
    assert decided.next_role.iloc[1] == "A"
    assert tb.decide(tb.read_ratings(decided), rule="assisted").decision.equals(decided.decision)


def test_each_machine_has_its_own_threshold(cli, tmp_path):
    (tmp_path / "t.csv").write_text("case,ann,x,y\n1,0,0.6,60\n2,0,0.6,40\n")
    options = ["--machine=x,y", "--rule=x+y+H:2", "--threshold=x=0.5", "--threshold=y=50"]
    for _ in range(2):
        assert (
            cli("decide", tmp_path / "t.csv", *options, "-o", tmp_path / "log.csv").exit_code == 0
        )
        assert pd.read_csv(tmp_path / "log.csv").backed_by.tolist() == ["x + y", "ann + y"]


def test_of_machines_that_nobody_named_the_first_is_asked():
    frame = pd.DataFrame({"case": [1, 2], "ann": 1, "machine": [0.9, 0.1], "machine2": [0.1, 0.9]})
    assert tb.decide(tb.read_ratings(frame), 0.5).decision.tolist() == ["positive", "needs_human"]
    with pytest.raises(tb.InputError, match="one column of machine scores, and there are 2"):
        tb.decide(tb.read_ratings(frame, machine=["machine", "machine2"]), 0.5)


@pytest.fixture
def export(tmp_path, monkeypatch):
    """A team's own labels and columns, and a policy with a flip, roles and two groups."""
    monkeypatch.chdir(tmp_path)
    rows = [
        ("ann", "spam", 0.1, "en"),
        ("ann", "spam", 0.4, "en"),
        ("ann", "spam", 0.4, "de"),
        ("bob", "spam", 0.1, "de"),
    ]
    pd.DataFrame(rows, columns=["who", "call", "clean", "lang"]).rename_axis("post").to_csv(
        "export.csv"
    )
    columns = {"case": "post", "rater": "who", "decision": "call", "machine": "clean"}
    study = tb.read_ratings(
        "export.csv", **columns, positive="spam", flip_machine=True, roles=ROLES
    )
    groups = {
        "en": Procedure.of(study, "junior+M+senior:2", {"clean": -0.3}),
        "de": Procedure.of(study, "hct", {"clean": -0.5}, raters=["ann", "sue"]),
    }
    (tmp_path / "policy.json").write_bytes(Policy.of(study, groups, by="lang").to_json())
    return columns


def test_a_policy_needs_no_other_option(cli, export):
    for _ in range(2):
        assert (
            cli("decide", "export.csv", "--policy", "policy.json", "-o", "log.csv").exit_code == 0
        )
    unflipped = tb.read_ratings("export.csv", **export, positive="spam")
    for decided in (
        pd.read_csv("log.csv"),
        *(tb.decide(table, policy="policy.json") for table in ("export.csv", unflipped)),
    ):
        assert decided.decision.tolist() == ["positive", "needs_human", "positive", "needs_human"]
    assert tb.next_cases(decided, unflipped, "sue").case.tolist() == ["1", "3"]
    assert tb.next_cases(decided, unflipped, "tom").case.tolist() == ["1"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"clean": 40}, [], "another scale"),
        ({"clean": -0.4}, [], "another scale"),
        ({"lang": "fr"}, [], "no rule where lang is 'fr'"),
        ({}, ["--threshold", 0.5], "Leave out `--threshold`"),
    ],
)
def test_a_policy_refuses_what_it_was_not_made_for(cli, export, change, options, message):
    pd.read_csv("export.csv").assign(**change).to_csv("export.csv", index=False)
    result = cli("decide", "export.csv", "--policy", "policy.json", *options)
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2, "new": 1}, "later version"),
        ({"groups": {}}, "not a policy"),
        ({"reading": {"ratings": "x"}}, "cannot hold"),
        ({"reading": {"keep": True}}, "cannot hold 'keep' as True"),
    ],
)
def test_a_damaged_or_later_policy_is_refused(export, tmp_path, change, message):
    path = tmp_path / "policy.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(tb.InputError, match=message):
        tb.decide("export.csv", policy=path)


SCALES = {
    "logit": lambda z: z,
    "probability": lambda z: 1 / (1 + np.exp(-z)),
    "percent": lambda z: 100 / (1 + np.exp(-z)),
    "verdict": lambda z: 1.0 * (z > 0),
}


@pytest.mark.parametrize("old", [name for name in SCALES if name != "verdict"])
@pytest.mark.parametrize("new", SCALES)
def test_another_unit_is_another_scale_and_another_prevalence_is_not(old, new):
    rng = np.random.default_rng(0)
    study = rng.normal(rng.choice([-1.5, 1.5], 300), 1.5)
    for practice in (rng.normal(-1.5, 1.5, 100), rng.normal(1.5, 1.5, 100), study):
        assert is_on_scale(SCALES[new](practice), scale_of(SCALES[old](study))) == (old == new)
    assert all(
        is_on_scale(SCALES[old](few), scale_of(SCALES[old](study))) for few in study.reshape(-1, 3)
    )


def test_probabilities_that_were_taken_for_percentages_are_another_scale():
    study = SCALES["probability"](np.random.default_rng(0).normal(0, 2, 300))
    assert not is_on_scale(study / 100, scale_of(study))
    assert is_on_scale(np.sort(study)[:60], scale_of(study))


@pytest.mark.parametrize(
    ("new", "passes"),
    [
        (np.linspace(0, 120, 50), False),
        (np.linspace(0, 160, 50), True),
        (np.r_[np.full(91, 500), np.full(9, 1600)], True),
        (np.r_[np.full(89, 500), np.full(11, 1600)], False),
        (np.ones(19), True),
        (np.ones(20), False),
    ],
)
def test_each_limit_of_a_scale_from_both_sides(new, passes):
    assert is_on_scale(new, scale_of(np.linspace(0, 1000, 2001) ** 0.9 * 1000**0.1)) == passes


@pytest.mark.parametrize(("beyond", "passes"), [(0.45, True), (0.55, False)])
def test_scores_may_stray_by_half_the_range(beyond, passes):
    old = np.linspace(0, 1, 100)
    assert is_on_scale(np.r_[old, 1 + beyond], scale_of(old)) == passes
    assert is_on_scale(np.full(5, 100 * (1 + beyond)), scale_of(100 * old)) == passes


def test_a_policy_takes_no_unused_machine_or_truth_for_a_rater():
    wide = pd.DataFrame({"case": [1, 2], "Verified": 1, "llm": 1, "ann": [0, 1]})
    study = tb.read_ratings(wide, truth="verified", machine="llm")
    policy = Policy.of(study, {"": Procedure.of(study, "human", {})})
    for table in (wide, wide[["case", "ann"]]):
        assert tb.decide(table, policy=policy).rater_1.tolist() == ["ann", "ann"]


@pytest.mark.parametrize(
    ("rule", "answers", "warned"),
    [
        ("junior+M+senior:2", "new=1 sue=0", ["new"]),
        ("junior+M+senior:2", "new=1 ann=1", None),
        ("H+M+senior:2", "new=0", None),
    ],
)
def test_a_case_does_not_wait_in_silence_on_an_answer_that_cannot_count(rule, answers, warned):
    found = json.loads(tb.decide(one_case(answers), 0.5, rule).attrs["findings"])
    numbers = {each["code"]: each["numbers"] for each in found}
    assert numbers.get("raters_without_a_place", {}).get("raters") == warned


@pytest.mark.parametrize("best", ["A", "m", "sue+x@example.org"])
def test_a_rater_of_any_name_can_be_given_a_place(best):
    ratings, cases = studies.study(np.random.default_rng(0), 600, noise=(1.2, 1.2, 0.3)).tables()
    ratings = tb.read_ratings(ratings.replace({"r02": best}), cases)
    decided = tb.decide(ratings, policy=tb.evaluate(ratings, repeats=1))
    assert set(decided.rater_1) == {best} and "needs_human" not in set(decided.decision)


@pytest.mark.parametrize("rules", [("HMM:2", "hct"), ("machine", "machine")])
def test_every_group_of_a_log_is_set_beside_its_promise(rules):
    rng = np.random.default_rng(0)
    drawn = studies.study(rng, 200)
    columns = {"site": ["north", "south"] * 100, "other": drawn.machine + rng.normal(0, 0.1, 200)}
    ratings = tb.read_ratings(*drawn.tables(**columns), machine=["machine", "other"])
    promised = {"accuracy": 0.9}
    groups = {
        site: Procedure.of(ratings, rule, dict.fromkeys(machines, 0.5), promised=promised)
        for site, rule in zip(("north", "south"), rules, strict=True)
        for machines in [["machine", "other"] if rule == "HMM:2" else ["other"]]
    }
    policy = Policy.of(ratings, groups, "site")
    log = tb.decide(ratings, policy=policy)
    ds = tb.evaluate(tb.read_ratings(log), policy=policy, repeats=1)
    right = (log.decision == log.truth).groupby(log.site).mean()
    assert ds.delivered.sel(promise="accuracy").values == pytest.approx(right.values)
