import io
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive_live import decide_one

import tiebreak as tb

RULES = ["hct", "majority", "human", "machine", "polyarchy", "MHH:2", "HHM:2", "HMHHH:3", "HHMH:4"]
SETTLED = ["positive", "negative"]


def table(histories, scores):
    """Case i has the answers `histories[i]`, from raters r0, r1, ..., interleaved with the rest."""
    rows = [(i, f"r{turn}", a) for i, given in enumerate(histories) for turn, a in enumerate(given)]
    ratings = pd.DataFrame(sorted(rows, key=lambda row: row[1]), columns=["case", "rater", "vote"])
    return tb.read_ratings(ratings, pd.DataFrame({"case": range(len(scores)), "machine": scores}))


HISTORIES = [history for size in range(5) for history in product((0, 1), repeat=size)]


@st.composite
def any_rule(draw):
    """An order with up to two named machines, a quorum, how it counts, and a number of classes."""
    machines = draw(st.sampled_from([[], ["m1"], ["m1", "m2"]]))
    order = draw(st.permutations(["H"] * draw(st.integers(not machines, 4)) + machines))
    classes = draw(st.sampled_from([2, 2, 3, 5]))
    return order, draw(st.integers(1, len(order))), classes > 2 or draw(st.booleans()), classes


@given(any_rule(), st.integers(0, 99))
def test_any_rule_matches_its_naive_twin(form, seed):
    order, quorum, any_label, classes = form
    rng, labels = (
        np.random.default_rng(seed),
        ["negative", "positive"] if classes == 2 else list("abcde")[:classes],
    )
    histories = [rng.integers(classes, size=rng.integers(6)) for _ in range(40)]
    verdicts = rng.integers(-1, classes, size=(40, 2))  # -1 is missing
    rows = [
        (i, f"r{turn}", labels[a])
        for i, given in enumerate(histories)
        for turn, a in enumerate(given)
    ]
    cases = pd.DataFrame(np.array([*labels, None])[verdicts], columns=["m1", "m2"]).rename_axis(
        "case"
    )
    frame = pd.DataFrame(rows, columns=["case", "rater", "decision"])
    ratings = tb.read_ratings(frame, cases, machine=["m1", "m2"], classes=labels)
    decided = tb.decide(ratings, rule=f"{'+'.join(order)}:{'any' * any_label}{quorum}")

    for case, (history, said) in enumerate(zip(histories, verdicts, strict=True)):
        row, answers = decided.loc[str(case)], [(f"r{turn}", a) for turn, a in enumerate(history)]
        possible = product(
            *([each] if each >= 0 else range(classes + (classes > 2)) for each in said)
        )
        runs = [
            decide_one(order, quorum, answers, {"m1": a, "m2": b}, any_label) for a, b in possible
        ]
        decisions = {decision for decision, _ in runs}
        if len(decisions) > 1 or None in decisions or classes in decisions:
            of_use = None in decisions and (said >= 0).any()
            assert row.decision == "needs_human" if of_use else row.decision.startswith("needs_")
        else:
            assert row.decision == labels[runs[0][0]]
        if (said >= 0).all():
            ((decision, votes),) = runs
            assert (row.decision == "needs_human") == (decision is None)
            assert row.humans_used == sum(who.startswith("r") for who, _ in votes)
            backers = set() if pd.isna(row.backed_by) else set(row.backed_by.split(" + "))
            assert backers == {who for who, vote in votes if vote == decision}
    pd.testing.assert_frame_equal(tb.decide(ratings, earlier=decided), decided)


@pytest.mark.parametrize("rule", RULES)
def test_more_answers_or_a_late_score_change_no_settled_case(rule):
    def decisions(answers, score):
        ratings = table([history[:answers] for history in HISTORIES], [score] * len(HISTORIES))
        return tb.decide(ratings, 0.5, rule).decision

    for score in (0.1, 0.9):
        final = decisions(4, score)
        for earlier in (decisions(n, known) for n in range(4) for known in (score, np.nan)):
            settled = earlier.isin(SETTLED)
            assert earlier[settled].equals(final[settled])


def test_a_missing_score_is_not_a_negative():
    decided = tb.decide(table([[0], [1, 0], [0, 0], [0]], [np.nan] * 3 + [0.1]), 0.5).fillna(
        {"backed_by": ""}
    )
    assert list(decided.decision) == ["needs_human", "needs_machine", "negative", "negative"]
    assert list(decided.backed_by) == ["", "", "r0 + r1", "r0 + machine"]


def test_an_abstention_passes_to_the_next_human_and_never_to_a_coin():
    frame = pd.DataFrame({"case": 1, "rater": ["a", "b"], "probability": [0.5, 0.9], "machine": 1})
    assert tb.decide(tb.read_ratings(frame), 0.5).backed_by.item() == "b + machine"
    with pytest.raises(tb.InputError, match="coin"):
        tb.decide(tb.read_ratings(frame, coin_toss=True), 0.5)


@pytest.mark.parametrize("rule", ["hct", "majority", "hierarchy", "HMHH:3"])
def test_averaged_over_all_rater_orders_it_agrees_with_evaluate(rule):
    rng = np.random.default_rng(0)
    truth = rng.random(120) < 0.5
    wide = pd.DataFrame(truth[:, None] ^ (rng.random((120, 4)) < 0.25), columns=list("abcd"))
    cases = pd.DataFrame({"truth": truth, "machine": (truth + rng.normal(0, 0.7, 120)).round(1)})
    wide.index.name = cases.index.name = "case"
    runs = [
        tb.decide(tb.read_ratings(wide[list(order)], cases), 0.5, rule)
        for order in permutations(wide)
    ]
    expected = tb.evaluate(tb.read_ratings(wide, cases), rules=["hct", rule][rule == "hct" :])
    expected = expected.sel(rule=rule, threshold=0.5)
    assert np.mean([run.decision == run.truth for run in runs]) == pytest.approx(expected.accuracy)
    assert np.mean([run.humans_used for run in runs]) == pytest.approx(expected.cost)


def test_evaluate_gives_the_accuracy_of_the_log(cli, tmp_path):
    cli("example", tmp_path)
    ratings = tb.read_ratings(tmp_path / "ratings.csv", tmp_path / "cases.csv")
    log = tb.decide(ratings, 0.4)
    result = tb.evaluate(tb.read_ratings(log)).sel(rule="hct")
    assert result.cv_accuracy == pytest.approx((log.decision == log.truth).mean())


@pytest.fixture
def live(tmp_path):
    """The command's arguments for four cases: settled, split, unrated, and with a tie broken."""
    (tmp_path / "ratings.csv").write_text(
        "case,rater,decision\nc1,ann,5\n=c2,ann,5\nc4,ann,1\nc4,bob,5\nc1,bob,1\n"
    )
    (tmp_path / "cases.csv").write_text("case,machine\nc1,-0.9\n=c2,-0.1\nc3,-0.7\nc4,-0.8\n")
    files = [tmp_path / "ratings.csv", "--cases", tmp_path / "cases.csv"]
    return ["decide", *files, "--threshold", 0.5, "--positive", 5, "--flip-machine"]


def test_the_command_writes_decisions_and_a_blind_list(cli, live, tmp_path):
    result = cli(*live, "-o", tmp_path / "out.csv")
    assert "Settled 2 of 4 cases" in result.stderr
    assert pd.read_csv(tmp_path / "out.csv").iloc[:, :4].fillna("").to_numpy().tolist() == [
        ["'=c2", "needs_human", 1, ""],
        ["c1", "positive", 1, "ann + machine"],
        ["c3", "needs_human", 0, ""],
        ["c4", "positive", 2, "bob + machine"],
    ]
    assert (tmp_path / "out-next.csv").read_text() == "case\n'=c2\nc3\n"
    assert cli(*live, "--next", tmp_path / "out-next.csv", "--for", "ann").exit_code == 0
    assert (tmp_path / "out-next.csv").read_text() == "case\nc3\n"


def test_the_output_reads_back_as_the_same_log(cli, live, tmp_path):
    first = cli(*live).stdout
    (tmp_path / "log.csv").write_text(first)
    for options in (live[2:], ["--threshold", 0.5]):
        again = pd.read_csv(io.StringIO(cli("decide", tmp_path / "log.csv", *options).stdout))
        expected = pd.read_csv(io.StringIO(first))
        pd.testing.assert_frame_equal(again[expected.columns], expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "ratings.csv"], "replace the input"),
        (["-o", "x.csv", "--next", "x.csv"], "same file"),
        (["--next", "answers.csv"], "someone's answers"),
        (["-o", "x.xlsx"], "writes CSV"),
        (["--for", "ann"], "--next"),
        (["--threshold", "nan"], "needs `--threshold`"),
        (["--rule", "hcx"], "Did you mean"),
        (["-o", "answers.csv"], "not a log"),
        (["-o", "answers.csv", "--overwrite"], "not a log"),
        (["--low", "0.1"], "triage/hct"),
        (["--rule", "triage/hct"], "`--low`, `--high` or both"),
        (["--rule", "triage/hct", "--low", "0.9", "--high", "0.1"], "Exchange them"),
        (["--rule", "assisted"], "assisted_decision"),
        (["--rule", "H+M+senior:2"], "`--roles`"),
        (["--rule", "ann+M+ann:2"], "names 'ann' twice"),
        (["--rule", "HMM:2"], "needs 2 columns"),
        (["--policy", "answers.csv"], "not a policy"),
    ],
)
def test_refusals_lose_nothing(cli, live, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "answers.csv").write_text("case\nc3,yes\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = cli(*live, *options)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_new_answer_in_an_earlier_column_changes_no_settled_case(tmp_path, cli):
    wide, log = tmp_path / "wide.csv", tmp_path / "log.csv"
    seen = []
    for first_case in ",,", ",,yes", "no,no,yes":
        wide.write_text(f"case,ann,bob,cy,machine\na,{first_case},0.9\nb,no,,,0.1\n")
        assert cli("decide", wide, "--threshold", 0.5, "-o", log).exit_code == 0
        seen.append(pd.read_csv(log).decision[0])
    assert seen == ["needs_human", "positive", "positive"]
