"""Who was asked because of whom: logs and arbiters."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact
from simulated_tables import World, many_classes, spelt_out

import tiebreak as tb
from tiebreak.tables.design import find_design
from tiebreak.tables.design.recognised_logs import _p_value


def logged(study, rule, threshold=None, **options):
    """The table that `decide` leaves behind, without the columns that say what was run."""
    used = tb.decide(study.read(options=options), threshold, rule)["humans_used"]
    used = used.rename(index=int).sort_index().to_numpy()
    return study.where(np.arange(study.answers.shape[1]) < used[:, None])


def anonymous(study, shuffle=False, **options):
    """Every answer by another rater, so that nobody is an arbiter."""
    ratings, cases = study.frames()
    ratings["rater"] = (ratings["rater"] + ratings["case"]) % 7
    return tb.read_ratings(
        ratings.sample(frac=1, random_state=0) if shuffle else ratings, cases, **options
    )


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(
    ("rule", "classes"),
    [
        *((rule, 2) for rule in ("HMH:2", "HHH:2", "HH:1", "HH:2", "HHMHH:3", "HHHHH:3", "HMHH:2")),
        *((rule, 4) for rule in ("HMH:2", "HHH:2", "HMHH:any2", "HHHH:any2", "HHHHH:3")),
    ],
)
def test_a_finished_run_of_a_rule_is_recognised_in_any_row_order(rule, classes, shuffle):
    options = {"classes": classes} if classes > 2 else {}
    study = many_classes(300, 5, 0) if classes > 2 else World().draw(300, 5, 0)
    table = logged(study, rule, 0.25 if classes == 2 and "M" in rule else None, **options)
    design = find_design(anonymous(table, shuffle, **options))
    assert design.log.rule.written == rule
    if rule == "HMH:2" and classes == 2:
        assert ((study.machine > design.log.thresholds[0]) == (study.machine > 0.25)).all()
    pool = np.bincount(design.ratings.case, design.later == 0)
    assert pool.min() == design.log.first


def test_the_last_answer_of_a_sorted_log_is_its_verdict():
    study = World().draw(200, 3, 0).double_reading()
    design = find_design(anonymous(study, shuffle=True))
    last = design.later == 1
    case = design.ratings.cases.index.astype(int)[design.ratings.case[last]]
    assert sorted(case) == list(np.flatnonzero(study.answers[:, 2] >= 0))
    assert (design.ratings.decision[last] == study.answers[case, 2]).all()


@pytest.mark.parametrize(
    ("rule", "settings", "pool"),
    [
        ("hct", {"threshold": 0.1 + 0.2}, 1),
        ("majority", {}, 2),
        ("HH:any2", {}, 0),
        ("junior+M+senior:2", {"threshold": 0}, 0),
        ("triage/hct", {"threshold": 0, "low": -1, "high": 1.5}, 0),
        ("triage/human", {"low": -1}, 0),
        ("H+other+machine:2", {"threshold": {"machine": 0.5, "other": -0.5}}, 0),
    ],
)
def test_the_log_of_decide_says_what_was_run(rule, settings, pool):
    study = World().draw(60, 4, 0)
    roles = {"0": "junior", "1": "junior", "2": "senior", "3": "senior"}
    machines = ["machine", "other"][: 1 + ("other" in rule)]
    ratings = study.read(machines, options={"roles": roles}, other=study.machine - 1)
    design = find_design(tb.read_ratings(tb.decide(ratings, rule=rule, **settings).reset_index()))
    log, threshold = design.log, settings.get("threshold")
    assert log.rule.written == tb.Rule.parse(rule).written
    assert (log.low, log.high) == (settings.get("low"), settings.get("high"))
    if isinstance(threshold, dict):
        names = [design.ratings.machines[each] for each in log.machines]
        assert (names, log.thresholds) == (["other", "machine"], (-0.5, 0.5))
    elif threshold is not None:
        assert log.thresholds == (threshold,)
    if "other" not in rule:
        assert np.bincount(design.ratings.case, design.later == 0).max() == pool


def test_a_log_with_a_threshold_for_each_group_keeps_the_verdicts_as_used():
    studies = {cut: World().draw(50, 3, seed) for seed, cut in enumerate((-0.5, 0.5))}
    runs = [
        tb.decide(study.read(), cut).add_prefix(f"{cut}-", axis=0) for cut, study in studies.items()
    ]
    table = pd.concat(runs).sort_index()
    design = find_design(tb.read_ratings(table.reset_index()))
    used = (table["score_used"] > table["threshold"])[design.ratings.cases.index]
    assert design.log.thresholds == (None,)
    assert (design.ratings.cases["machine"] == used).all()
    group = design.subset((table["threshold"] == 0.5)[design.ratings.cases.index].to_numpy())
    assert group.log.thresholds == (0.5,)


def test_a_log_of_several_rules_or_with_other_scores_has_no_rule(verdict):
    study = World().draw(100, 3, 0)
    tree, majority = tb.decide(study.read(), 0), tb.decide(study.read(), rule="majority")
    mixed = pd.concat([tree[:50], majority[50:]]).reset_index()
    assert verdict(tb.read_ratings(mixed)) == "log_of_several_rules"
    other = tree.assign(newer=np.roll(tree["score_used"], 1)).reset_index()
    assert "log_cannot_be_replayed" in verdict(tb.read_ratings(other, machine="newer"))


def arbitrated(agreed, disputes, needless=0):
    return spelt_out({"11-:?": agreed, "101:?": disputes, "111:?": needless})


def test_whoever_comes_only_on_disputes_is_the_arbiter():
    study = many_classes(200, 3, 0).double_reading()
    design = find_design(study.read(shuffle=True))
    assert (design.kind, design.arbiters) == ("arbitration", ("2",))
    assert design.ratings.roles["role"].tolist() == ["", "", "arbiter"]
    assert design.log.rule.written == "H+H+arbiter:2"
    assert (design.later == (design.ratings.rater == 2)).all()


def test_many_arbiters_with_few_cases_each_are_found_together():
    ratings, cases = World().draw(100, 3, 0).double_reading().frames()
    third = ratings["rater"] == 2
    ratings.loc[third, "rater"] = 2 + np.arange(third.sum()) % 10
    assert len(find_design(tb.read_ratings(ratings, cases)).arbiters) == 10


def test_a_third_reader_from_the_same_pool_is_no_arbiter(verdict):
    assert verdict(anonymous(World().draw(200, 3, 0).double_reading())) == "double_reading"
    ratings, cases = World().draw(300, 3, 0).double_reading().frames()
    assert verdict(tb.read_ratings(ratings.assign(rater=ratings.index), cases)) == "double_reading"


def test_the_users_name_for_the_arbiters_stays():
    design = find_design(arbitrated(40, 20).read(options={"roles": {"2": "senior"}}))
    assert (design.arbiter_role, design.log.rule.written) == ("senior", "H+H+senior:2")


def test_what_is_stated_overrides_what_is_recognised():
    plain, spot_checked = arbitrated(40, 20).read(), arbitrated(40, 20, needless=20).read()
    assert find_design(plain, "study").kind == "study"
    assert find_design(plain, "log").log.rule.name == "majority"
    assert find_design(spot_checked).kind == "log"
    assert find_design(spot_checked, "arbitration").arbiters == ("2",)
    declared = arbitrated(4, 1).read(options={"roles": {"2": "arbiter"}})
    assert (find_design(arbitrated(4, 1).read()).kind, find_design(declared).kind) == (
        "study",
        "arbitration",
    )
    assert find_design(World().draw(10, 3, 0).read(), "log").later.max() == 2
    with pytest.raises(tb.InputError, match=r"`design='arbitraton'`.*Did you mean 'arbitration'"):
        find_design(plain, "arbitraton")


def test_a_group_keeps_the_arbiter_that_only_the_whole_table_shows():
    ratings = arbitrated(60, 20).read()
    few = ratings.cases.index.astype(int) % 20 == 0
    assert find_design(ratings.subset(few)).kind == "study"
    assert find_design(ratings, grouped=True).subset(few).arbiters == ("2",)
    unarbitrated = ratings.cases.index.astype(int) < 60
    assert find_design(ratings, grouped=True).subset(unarbitrated).kind == "study"


# Each limit, from both sides.


def test_an_arbiter_takes_more_than_luck():
    """One of three raters gets n disputes with a chance of 3 (n / cases) ** n."""
    assert find_design(arbitrated(14, 7).read()).kind != "arbitration"  # 1.4e-3
    assert find_design(arbitrated(15, 7).read()).kind == "arbitration"  # 9.9e-4


def test_an_arbiter_may_see_a_tenth_of_the_agreements_that_luck_would_bring():
    assert find_design(arbitrated(300, 100, needless=7).read()).kind == "arbitration"
    assert find_design(arbitrated(300, 100, needless=9).read()).kind != "arbitration"


def test_nine_cases_in_ten_must_follow_a_rule():
    rules = [find_design(anonymous(arbitrated(300, 100, n))).log.rule for n in (11, 12)]
    assert [rule and rule.name for rule in rules] == ["majority", None]


def test_a_small_table_that_follows_a_rule_exactly_is_a_log():
    """Fisher's chance is one in the number of ways to pick the two disputes: 91, and 105."""
    assert find_design(anonymous(arbitrated(12, 2))).kind == "study"
    assert find_design(anonymous(arbitrated(13, 2))).kind == "log"


def test_a_rare_reason_to_go_on_makes_no_log():
    kinds = [find_design(anonymous(arbitrated(1000, n, 1000 - n))).kind for n in (95, 105)]
    assert kinds == ["study", "log"]


@pytest.mark.parametrize(("lead", "kind"), [(0.35, "study"), (0.45, "log")])
def test_going_on_must_depend_notably_on_the_score(lead, kind):
    """A case goes on with a chance of 0.5 ± `lead`, which moves the mean rank by half as much."""
    study, rng = World(machine=0).draw(4000, 2, 0), np.random.default_rng(1)
    goes_on = rng.random(4000) < 0.5 + lead / 2 * np.sign(study.machine)
    assert find_design(study.where(np.arange(2) <= goes_on[:, None]).read()).kind == kind


def test_rules_of_up_to_fifteen_humans_are_recognised():
    study = World(human=0.2, shared=0).draw(100, 17, 0)
    logs = [find_design(logged(study, f"majority{n}").read(), "log").log for n in (15, 17)]
    assert [log.rule and log.rule.name for log in logs] == ["majority15", None]


@pytest.mark.parametrize(
    "counts", [(0, 12, 2, 0), (3, 40, 9, 11), (500, 900, 430, 700), (0, 5, 0, 5)]
)
def test_fishers_test_is_scipys(counts):
    stopped, went_on = (np.repeat([True, False], pair) for pair in (counts[:2], counts[2:]))
    expected = fisher_exact([counts[2:], counts[:2]], alternative="greater").pvalue
    assert _p_value(stopped, went_on) == pytest.approx(expected)


def test_a_spot_checked_tree_is_the_tree_unless_its_disputes_go_to_a_panel():
    study, row = World().draw(1000, 3, 0), np.arange(1000)
    disputed = study.answers[:, 0] != (study.machine > 0)
    rules = []
    for to_a_panel in (0, 1):
        asked = 1 + (disputed | (row % 3 == 0)) + disputed * to_a_panel
        rules.append(find_design(anonymous(study.where(np.arange(3) < asked[:, None]))).log.rule)
    assert [rule and rule.name for rule in rules] == ["hct", None]
