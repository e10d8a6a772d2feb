"""Where the truth came from: a reference, a vote, agreed answers, or flagged cases alone."""

import numpy as np
import pytest
from simulated_tables import World, many_classes, spelt_out

import tiebreak as tb
from tiebreak.tables.design import find_design

TWO_AND_FOUR = pytest.mark.parametrize(
    "study", [World(shared=0.8).draw(600, 3, 0), many_classes(600, 3, 0)], ids=["two", "four"]
)


def agreed(study):
    return (study.answers == study.answers[:, :1]).all(axis=1)


def adjudicated(study):
    return study._replace(truth=np.where(agreed(study), study.answers[:, 0], study.truth))


@TWO_AND_FOUR
def test_a_rater_who_is_the_truth_is_the_reference(study):
    ratings = study._replace(truth=study.answers[:, 1]).read()
    design = find_design(ratings)
    assert design.references == ("1",)
    assert list(design.ratings.raters) == ["0", "2"]
    assert (design.ratings.rater == ratings.rater[ratings.rater != 1] // 2).all()
    assert find_design(ratings, truth_source="independent").ratings is ratings
    few = np.arange(600) < 10
    assert find_design(ratings.subset(few)).references == ()
    assert find_design(ratings, grouped=True).subset(few).references == ("1",)


def test_an_expert_whom_a_colleague_nearly_matches_is_a_rater():
    table = spelt_out({"110:1": 50, "001:0": 50, "100:1": 1, "111:1": 100})
    assert find_design(table.read()).references == ()


def test_where_the_arbiter_gives_the_truth_the_agreed_cases_were_never_checked(verdict):
    study = World().draw(300, 3, 0)
    final = study.double_reading()._replace(truth=1 * (study.answers.sum(axis=1) > 1))
    assert verdict(final) == "reference_rater agreement_taken_as_truth"


def test_arbiters_who_share_the_disputes_are_references_together():
    study = World().draw(200, 3, 0)
    ratings, cases = (
        study.double_reading()._replace(truth=1 * (study.answers.sum(axis=1) > 1)).frames()
    )
    ratings["rater"] += (ratings["rater"] == 2) * (ratings["case"] % 10)
    assert len(find_design(tb.read_ratings(ratings, cases)).references) == 10


@pytest.mark.parametrize("whose", ["rater '0'", "rater '1'", "whoever was asked last"])
def test_a_log_of_the_tree_cannot_be_judged_by_its_own_answers(whose, verdict):
    study = World().draw(200, 2, 0)
    first, second = study.answers.T
    truth = first if whose == "rater '0'" else np.where(first == (study.machine > 0), first, second)
    ratings, cases = study._replace(truth=truth).tree_log(0).frames()
    ratings["rater"] *= 1 + ratings["case"] % 10 * ("last" in whose)
    assert f"it is the answer of {whose}" in verdict(tb.read_ratings(ratings, cases))


@TWO_AND_FOUR
@pytest.mark.parametrize("raters", [2, 3])
def test_agreed_answers_taken_as_the_truth_are_marked(study, raters):
    study = study._replace(answers=study.answers[:, :raters])
    assert find_design(study.read()).unverified is None
    ratings = adjudicated(study).read()
    design = find_design(ratings)
    assert (design.unverified == agreed(study)[ratings.cases.index.astype(int)]).all()
    assert "truth_source='independent'" in design.findings[0].text
    assert find_design(ratings, truth_source="independent").findings == []


def test_a_group_of_a_sound_table_is_doubted_only_on_strong_evidence():
    study, row = World(shared=0.8).draw(1200, 3, 0), np.arange(1200)
    ratings = study._replace(
        truth=np.where(row < 600, adjudicated(study).truth, study.truth)
    ).read()
    whole, row = find_design(ratings, grouped=True), ratings.cases.index.astype(int)
    assert find_design(ratings.subset(row < 300)).unverified is not None
    assert whole.unanimity is whole.subset(row < 300).unanimity is None
    assert whole.subset(row < 600).unverified is not None


@pytest.mark.parametrize(("near", "dissents"), [(2, 10), (4, 3), (4, 0)])
def test_joint_errors_that_luck_could_hide_widen_the_lead_over_the_machine(near, dissents):
    """They are no more than the near misses, nor than the machine's dissents from all three."""
    table = spelt_out({"111:1": 100, "000:0": 100, "110:1": 20, "100:1": near})
    machine = np.where(np.arange(len(table.truth)) < dissents, 0, table.truth)
    ratings, reach = table._replace(machine=machine).read(), []
    for source in (None, "independent"):
        ds = tb.evaluate(ratings, repeats=1, truth_source=source)
        lead = ds.sel(against="machine", estimate="cross_validated", measure="accuracy")
        reach.append([(lead.difference_high - lead.difference).item(), ds.gain_high[1].item()])
    (doubted, gain), (believed, same_gain) = reach
    hidden = 2 * min(near, dissents) / len(machine)
    assert doubted == pytest.approx(np.hypot(believed, hidden), rel=0.01)
    assert gain == same_gain


def test_agreement_with_the_machine_taken_as_the_truth_of_a_log_is_marked(verdict):
    study = World().draw(600, 2, 0)
    first = study.answers[:, 0]
    truth = np.where(first == (study.machine > 0), first, study.truth)
    assert (
        verdict(study._replace(truth=truth).tree_log(0)) == "agreement_taken_as_truth log_of_rule"
    )


@TWO_AND_FOUR
def test_the_raters_vote_is_no_truth_unless_the_user_says_so(study, verdict):
    a, b, c = study.answers.T
    voted = study._replace(
        truth=np.where((b == c) | (a != b) & (a != c) & (study.truth == b), b, a)
    )
    assert "same raters' majority" in verdict(voted)
    assert verdict(voted, truth_source="independent") == ""
    with pytest.raises(tb.InputError, match="Choose from: independent"):
        find_design(voted.read(), truth_source="gold")


def test_a_table_without_its_agreed_cases_gets_a_warning_and_with_weights_none(verdict):
    study = World().draw(1500, 3, 0)
    kept = ~agreed(study) | (np.arange(1500) % 4 == 0)
    table = type(study)(*(part[kept] for part in study))
    assert verdict(table) == "too_few_agreements"
    weighted = table.read(options={"weight": "w"}, w=np.where(agreed(table), 4, 1))
    assert verdict(weighted) == "cases_weighted"


# Each limit, from both sides.


def around(kinds, count):
    """`count` cases of each kind, with each rater in each place."""
    turned = {kind[i:3] + kind[:i] + kind[3:] for kind in kinds for i in range(3)}
    return dict.fromkeys(sorted(turned), count)


def test_a_reference_takes_far_more_than_luck():
    """One of two raters wins n disputes with a chance of 2 / 2 ** n, which passes 1e-6 at 21."""
    tables = [spelt_out({"11:1": 50, "00:0": 50, "10:1": n}) for n in (20, 21)]
    assert [find_design(each.read()).references for each in tables] == [(), ("0",)]


def test_a_colleagues_few_answers_are_shrunk_towards_the_others():
    """With k of k right, the colleague's skill is taken as about k / (k + 10)."""
    tables = [spelt_out({"10-:1": 50 - k, "101:1": k, "00-:0": 50}) for k in (24, 32)]
    assert ["0" in find_design(each.read(), "study").references for each in tables] == [True, False]


@pytest.mark.parametrize(
    ("one", "two", "found"), [(15, 7, "never_wrong_together"), (19, 8, "agreement_taken_as_truth")]
)
def test_joint_errors_are_missed_where_three_were_due(one, two, found, verdict):
    """Each rater errs on `one` and each pair on `two`: 3 two² / (3 one + 5) is 2.9 and 3.1."""
    errors = around(["110:1"], one) | around(["100:1"], two)
    assert verdict(spelt_out({"111:1": 99, "000:0": 99} | errors)) == found


def test_a_vote_is_refused_where_luck_would_have_upset_it(verdict):
    tables = [spelt_out({"111:1": 30, "000:0": 30} | around(["110:1", "001:0"], n)) for n in (6, 7)]
    assert verdict(tables[0]) == "majority_never_wrong"
    assert "same raters' majority" in verdict(tables[1])


def test_positives_that_nobody_flagged_are_missed_where_seven_were_due(verdict):
    """3 n² / (45 + 5) is 6 at n = 10, and 7.3 at 11. Luck shows none of 6.9 once in 1,000."""
    others = {"111:1": 99, "000:0": 99, "111:0": 1} | around(["110:1"], 15)
    fewer, more = (spelt_out(others | around(["100:1"], n)) for n in (10, 11))
    assert verdict(fewer) == verdict(more, truth_source="independent") == ""
    assert "every truly positive case was called positive by a reader" in verdict(more)


def test_ten_negatives_that_all_got_a_majority_are_refused(verdict):
    others = {"111:1": 60} | around(["110:1"], 2)
    fewer, more = (verdict(spelt_out(others | {"111:0": n})) for n in (9, 10))
    assert fewer == ""
    assert "even each negative one" in more
    assert verdict(spelt_out(others | {"111:0": 10}), design="study") == ""


def test_somebody_who_always_says_yes_matters_in_a_small_team(verdict):
    def with_eager_rater(cases, raters):
        study = World().draw(cases, raters, 0)
        return verdict(study._replace(answers=study.answers | (np.arange(raters) == 0)))

    warned = ["flagged_every" in with_eager_rater(*size) for size in [(20, 5), (19, 5), (20, 6)]]
    assert warned == [True, False, False]


def test_raters_must_be_credibly_worse_than_chance(verdict):
    """Always wrong on n cases, z is √n."""
    assert verdict(spelt_out({"0:1": 4, "1:0": 4})) == ""
    assert verdict(spelt_out({"0:1": 5, "1:0": 5})) == "raters_worse_than_chance"
