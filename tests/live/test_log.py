"""The log is the state of a running rule: nothing in it changes unnoticed, and nothing is lost."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import tiebreak as tb
from tiebreak.output.csv import as_csv

RELEASED = Path(__file__).parents[1] / "data/format-1/decisions.csv"


def text(path="log.csv"):
    return pd.read_csv(path, dtype=str, index_col=0)


def as_run():
    return text().drop(columns="unused_answers")


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """The command on the example, with log.csv as its log."""
    monkeypatch.chdir(tmp_path)
    cli("example", ".")
    return lambda options: cli(
        "decide", "ratings.csv", "--cases", "cases.csv", "-o", "log.csv", *options.split()
    )


def refused(run, options, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(options)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("--threshold 0.5 --rule HMHHH:3", "--threshold 0.5", "`--rule HMHHH:3`"),
        ("--threshold 0.5", "--rule majority", "`--rule hct`"),
        ("--rule majority", "--threshold 0.5", "`--rule majority`"),
        ("--threshold 0.5", "--threshold 0.6", "`--threshold 0.5`"),
        ("--threshold -0.5 --flip-machine", "--threshold -0.5", "with `--flip-machine`"),
        ("--threshold 0.5", "--threshold 0.5 --flip-machine", "without `--flip-machine`"),
        ("--rule triage/human --low 0.2", "--rule triage/human --low 0.3", "`--low 0.2`"),
        ("--threshold 0.5", "--threshold 0.5 --positive 0 --negative 1", "other answers"),
    ],
)
def test_other_settings_need_overwrite(run, first, second, message):
    run(first)
    refused(run, second, message)
    assert run(f"{second} --overwrite").exit_code == 0
    afresh = text()
    Path("log.csv").unlink()
    run(second)
    pd.testing.assert_frame_equal(afresh, text())


@pytest.mark.parametrize(
    "settings", ["--threshold -0.4 --flip-machine --rule HMHH:3", "--rule majority5"]
)
def test_with_no_settings_the_log_gives_them(run, settings):
    run(settings)
    before = Path("log.csv").read_bytes()
    assert run("").exit_code == 0
    assert Path("log.csv").read_bytes() == before


def test_the_summary_gives_the_machines_share_and_the_flip(run):
    share = (pd.read_csv("cases.csv").machine < 0.3).mean()
    summary = run("--threshold -0.3 --flip-machine").stderr
    assert "Flipped (negated) scores in 'machine' above -0.3" in summary
    assert f"calls {share:.0%} of its" in summary


@pytest.mark.parametrize("layout", ["newest first", "wide", "only what is new"])
def test_logged_answers_keep_their_places(run, layout):
    every = pd.read_csv("ratings.csv")
    early = every.groupby("case").cumcount() < 1
    run("--threshold 0.5")
    expected = as_run()
    Path("log.csv").unlink()
    every[early].to_csv("ratings.csv", index=False)
    run("--threshold 0.5")
    later = every[every.groupby("case").cumcount() < 2]
    tables = {
        "newest first": later[::-1],
        "wide": later.pivot(index="case", columns="rater", values="decision").reset_index(),
        "only what is new": later.drop(every.index[early]),
    }
    tables[layout].to_csv("ratings.csv", index=False)
    assert run("--threshold 0.5").exit_code == 0
    pd.testing.assert_frame_equal(as_run(), expected)


def test_a_log_of_format_1_carries_on(run):
    shutil.copy(RELEASED, "log.csv")
    pd.read_csv("ratings.csv")[::-1].to_csv("ratings.csv", index=False)
    refused(run, "--threshold 0.5 --flip-machine", "negatives of these scores")
    refused(run, "--threshold 0.4", "`--threshold 0.5`")
    assert run("--threshold 0.5").exit_code == 0
    pd.testing.assert_frame_equal(text().reindex_like(text(RELEASED)), text(RELEASED))


@pytest.mark.parametrize("again", ["--threshold 0.5", "--rule majority --overwrite"])
def test_what_the_user_adds_to_a_log_stays(run, again):
    pd.read_csv("cases.csv").drop(columns="truth").to_csv("cases.csv", index=False)
    run("--threshold 0.5")
    log = text()
    log.loc["c002", ["truth", "threshold note"]] = "yes", 'ask "Ann", then\nBob'
    log.to_csv("log.csv", encoding="utf-8-sig")
    assert run(again).exit_code == 0
    pd.testing.assert_frame_equal(
        text()[["truth", "threshold note"]], log[["truth", "threshold note"]]
    )


def test_cases_that_have_left_the_table_stay_in_the_log(run):
    run("--threshold 0.5")
    before = Path("log.csv").read_bytes()
    for name in ("ratings.csv", "cases.csv"):
        text(name).drop(["c001", "c004"]).to_csv(name)
    assert run("--threshold 0.5").exit_code == 0
    assert Path("log.csv").read_bytes() == before
    refused(run, "--threshold 0.6 --overwrite", "would lose it")


@pytest.mark.parametrize(
    ("column", "typed"),
    [("decision", "negative"), ("decision_2", "positive"), ("backed_by", "me"), ("rater_2", "me")],
)
def test_an_edited_decision_is_never_replaced(run, column, typed):
    run("--threshold 0.5")
    log = text()
    log.loc["c003", column] = typed
    log.to_csv("log.csv")
    refused(run, "--threshold 0.5 --overwrite", f"{column} of case 'c003' is {typed!r}")


@pytest.mark.parametrize(
    "typed", ["case\nc002;yes\n", "case\nc002\tyes\n", "case\nc002\nyes\n", "case,answer\nc002,\n"]
)
def test_a_blind_list_with_anything_typed_in_it_is_never_replaced(run, typed):
    Path("log-next.csv").write_text(typed)
    refused(run, "--threshold 0.5", "someone's answers")


def test_a_few_changed_answers_or_scores_change_no_decision(run):
    run("--threshold 0.5")
    before, ratings, cases = as_run(), pd.read_csv("ratings.csv"), text("cases.csv")
    ratings.loc[ratings.case == "c003", "decision"] ^= 1
    ratings.to_csv("ratings.csv", index=False)
    cases.loc["c004", "machine"] = "0.01"
    cases.to_csv("cases.csv")
    summary = run("--threshold 0.5").stderr
    assert (
        "answers for 1 case, such as 'c003'" in summary
        and "scores for 1 case, such as 'c004'" in summary
    )
    pd.testing.assert_frame_equal(as_run(), before)
    cases.assign(machine=cases.machine.astype(float) * 100).to_csv("cases.csv")
    refused(run, "--threshold 0.5", "other scores")


def test_python_names_its_own_arguments(run):
    ratings = tb.read_ratings("ratings.csv", "cases.csv")
    with pytest.raises(tb.InputError, match=r"`threshold=0\.5`.*`overwrite=True`"):
        tb.decide(ratings, 0.6, earlier=tb.decide(ratings, 0.5))


@pytest.mark.parametrize(("separator", "decimal"), [(";", ","), (";", "."), ("\t", ",")])
def test_a_log_that_a_spreadsheet_saved_again_carries_on(run, separator, decimal):
    run("--threshold 0.5")
    before = text().assign(remark="1,5")
    saved = pd.read_csv("log.csv").assign(remark="1,5")
    saved.to_csv("log.csv", sep=separator, decimal=decimal, index=False, encoding="utf-8-sig")
    assert run("").exit_code == 0
    pd.testing.assert_frame_equal(text(), before, check_like=True)


@pytest.mark.parametrize(
    ("options", "warns"),
    [("0.5 --flip-machine", True), ("50", True), ("-0.5 --flip-machine", False), ("inf", False)],
)
def test_a_threshold_beside_all_the_scores_is_pointed_out(run, options, warns):
    assert ("all on one side" in run(f"--threshold {options}").stderr) == warns


def test_names_in_any_script_carry_on(run):
    Path("cases.csv").write_text("case,machine,site\nBjörk,0.9,東京\nZoë,0.2,Łódź\n", "utf-8")
    Path("ratings.csv").write_text("case,rater,decision\nBjörk,Müller,0\n", "utf-8")
    run("--threshold 0.5")
    Path("ratings.csv").write_text("case,rater,decision\nBjörk,Núñez,1\n", "utf-8")
    assert run("").exit_code == 0
    assert text().backed_by["Björk"] == "Núñez + machine"
    assert text("log-next.csv").index.tolist() == ["Zoë"]


def test_half_of_the_answers_may_be_corrected_and_no_more():
    def table(yeses):
        frame = pd.DataFrame({"case": range(10), "ann": [1] * yeses + [0] * (10 - yeses)})
        return tb.read_ratings(frame)

    log = tb.decide(table(10), rule="human")
    assert tb.decide(table(5), earlier=log).equals(log)
    with pytest.raises(tb.InputError, match="other answers"):
        tb.decide(table(4), earlier=log)


@pytest.mark.parametrize(("cases", "warns"), [(99, False), (100, True)])
def test_fewer_than_a_hundred_cases_may_all_be_of_one_class(cases, warns):
    ratings = tb.read_ratings(pd.DataFrame({"case": range(cases), "ann": 1, "machine": 0.9}))
    assert ("threshold_misses" in tb.decide(ratings, 0.5).attrs["findings"]) == warns


def test_a_log_and_a_policy_of_version_0_2_open_whole():
    log, policy = (
        RELEASED.parents[1] / "format-2/live" / name for name in ("log.csv", "policy.json")
    )
    nothing_new = pd.DataFrame(columns=["case", "rater", "decision"])
    cases = pd.DataFrame(
        {"case": text(log).index, "machine": -text(log).score_used.astype(float).values}
    )
    decided = tb.decide(nothing_new, cases=cases, policy=policy, earlier=log)
    assert as_csv(decided) == log.read_bytes()
    ds = tb.evaluate(tb.read_ratings(log), policy=policy, repeats=1)
    right = decided.decision == decided.truth
    assert ds.delivered.sel(promise="accuracy") == pytest.approx(right.mean())
