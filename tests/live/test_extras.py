"""A log keeps the answers that its rule did not use, and weights, so that it is judged rightly."""

import numpy as np
import pandas as pd
import pytest
import studies
from hypothesis import given, settings
from hypothesis import strategies as st

import tiebreak as tb
from tiebreak.output.findings import findings_of
from tiebreak.tables import extras
from tiebreak.tables.design import find_design

RNG = np.random.default_rng(0)
STUDY = studies.study(RNG, 3000, [0.8] * 5)
AUDIT = studies.audit_disputes(RNG, STUDY, 0.2)
CHECKED = ~np.isnan(AUDIT.truth)
STANDS_FOR = np.where(STUDY.disputed, 1, np.mean(CHECKED[~STUDY.disputed]) ** -1)
RIGHT = np.where(STUDY.answers[:, 0] == (STUDY.machine > 0.5), *STUDY.answers.T[:2]) == STUDY.truth


def assert_kept(log, policy):
    ds = tb.evaluate(log, policy=policy, repeats=1)
    expected = np.average(RIGHT, weights=STANDS_FOR * CHECKED)
    assert ds.delivered.sel(promise="accuracy") == pytest.approx(expected)
    (promises,) = (each for each in findings_of(ds) if each.code == "promises")
    assert promises.numbers["short"] == []


@pytest.mark.parametrize("truth_comes", ["with the table", "later"])
def test_an_audit_of_disputes_that_the_rule_never_saw_is_weighted(truth_comes):
    ratings, cases = AUDIT.tables()
    policy = tb.evaluate(tb.read_ratings(ratings, cases), "hct", threshold=0.5)
    later = cases[["case", "truth"]] if truth_comes == "later" else None
    log = tb.decide(
        ratings, cases=cases if later is None else cases.drop(columns="truth"), policy=policy
    )
    assert_kept(tb.read_ratings(log, later), policy)


@pytest.mark.parametrize(
    "machine", [STUDY.machine, 1 * (STUDY.machine > 0.5)], ids=["scores", "verdicts"]
)
def test_an_audit_of_conflicts_with_a_machine_that_the_rule_never_asks_is_weighted(machine):
    conflict = STUDY.answers[:, 0] != (STUDY.machine > 0.5)
    checked = conflict | (np.arange(3000) % 5 == 0)
    audit = studies.Study(np.where(checked, STUDY.truth, np.nan), STUDY.answers[:, :1], machine)
    log = tb.decide(tb.read_ratings(*audit.tables()), rule="human")
    weight = np.where(conflict, 1, 1 / checked[~conflict].mean()) * checked
    expected = np.average(STUDY.answers[:, 0] == STUDY.truth, weights=weight)
    ds = tb.evaluate(tb.read_ratings(log), repeats=1)
    assert ds.cv_accuracy.sel(rule="human") == pytest.approx(expected, abs=1e-3)


def test_weights_reach_the_log_from_the_table_or_by_the_policy(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cut = studies.Study(*(part[CHECKED] for part in AUDIT)).tables(w=STANDS_FOR[CHECKED])
    ratings = tb.read_ratings(*cut, weight="w")
    policy = tb.evaluate(ratings, "hct", threshold=0.5)
    assert_kept(tb.read_ratings(tb.decide(ratings, 0.5)), policy)
    assert len(tb.decide(cut[0], cases=cut[1].drop(columns="w"), policy=policy)) == CHECKED.sum()

    (tmp_path / "policy.json").write_text(policy.policy.item())
    for frame, name in zip(cut, ("ratings.csv", "cases.csv"), strict=True):
        frame.to_csv(name, index=False)
    cli("decide", "ratings.csv", "--cases=cases.csv", "--policy=policy.json", "-o", "log.csv")
    assert_kept(tb.read_ratings("log.csv"), policy)
    with pytest.raises(tb.InputError, match="'0', which is not a weight"):
        tb.evaluate(tb.read_ratings(pd.read_csv("log.csv").assign(case_weight=0)))


def test_a_truth_made_from_unused_answers_is_seen_for_what_it_is():
    def logged(study):
        return tb.read_ratings(tb.decide(tb.read_ratings(*study.tables()), 0.5))

    assert find_design(logged(STUDY)).unanimity is None
    assert (find_design(logged(studies.adjudicate(STUDY))).unverified.sum()) == sum(~STUDY.disputed)
    with pytest.raises(tb.InputError, match="same raters' majority"):
        find_design(logged(STUDY._replace(truth=STUDY.answers.mean(axis=1).round())))


def test_an_answer_that_waits_for_its_place_outlasts_its_export():
    def table(*answers):
        frame = pd.DataFrame([("c", *each) for each in answers], columns=["case", "rater", "vote"])
        roles = {"ann": "junior", "sue": "senior", "tom": "senior"}
        return tb.read_ratings(frame, pd.DataFrame({"case": ["c"], "machine": 0.9}), roles=roles)

    first = tb.decide(table(("sue", 0)), 0.5, "junior+M+senior:2")
    assert first.unused_answers.item() == "sue=-"
    assert tb.decide(table(("sue", 1)), earlier=first).unused_answers.item() == "sue=+"
    second = tb.decide(table(("tom", 1), ("ann", 0)), earlier=first)
    assert second[["backed_by", "unused_answers"]].values.tolist() == [["ann + sue", "tom=+"]]
    assert tb.decide(table(), earlier=second).equals(second)
    assert "unused_answers" not in tb.decide(table(("ann", 0), ("sue", 0)), earlier=second)


def test_cells_in_several_blocks_keep_their_cases():
    ratings = tb.read_ratings(pd.DataFrame({"case": range(4), "ann": 1}))
    blocks = [pd.Series(each, dtype="str") for each in (["bob=+", None], ["cy=-|bob=+", "cy=+"])]
    assert extras.with_listed(ratings, pd.concat(blocks)).case[4:].tolist() == [0, 2, 2, 3]


NAMES = st.lists(
    st.text("a%=|27C3D", min_size=1).map("x".__add__),
    min_size=3,
    max_size=3,
    unique_by=str.casefold,
)


@settings(max_examples=20)
@given(NAMES, NAMES)
def test_any_names_and_labels_come_back(raters, labels):
    frame = pd.DataFrame({"case": "c", "rater": raters, "decision": labels})
    log = tb.decide(tb.read_ratings(frame, classes=labels), rule="human")
    whole = extras.with_unused(tb.read_ratings(log, classes=labels))
    assert whole.raters[whole.rater].tolist() == raters
    assert [whole.classes[each] for each in whole.decision] == labels
    assert [extras.lists(log.unused_answers, name).item() for name in raters] == [False, True, True]
