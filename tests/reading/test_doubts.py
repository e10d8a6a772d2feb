"""Each cut-off by which a wide table's columns are judged, from both sides."""

import numpy as np
import pandas as pd
import pytest

import tiebreak as tb

NAMES = "ann bob cy di ed flo gil hal ivy jo kim lee".split()  # noqa: SIM905
NUMBERED = ["r1", "r2", "r3"]


def refusal(table, **options):
    try:
        tb.read_ratings(table, **options)
    except tb.InputError as error:
        return str(error)
    return ""


def fate(table, name):
    """What becomes of a column of answers."""
    if said := refusal(table):
        assert repr(name) in said
        return "refused"
    ratings = tb.read_ratings(table)
    assert name in ratings.raters
    warnings = [str(each) for each in ratings.findings if each.code == "raters_in_doubt"]
    return "doubted" if any(repr(name) in each for each in warnings) else "taken"


def agreeing(cases, raters=NAMES[:3], **others):
    """Raters who each err on their own tenth of the cases, so that κ is 0.6 between any two.

    Each of `others` is given as the number of cases, of every 20, on which it errs.
    """
    truth, pair = np.arange(cases) % 2, np.arange(cases) // 2
    table = {name: truth ^ (pair % 10 == i % 10) for i, name in enumerate(raters)}
    for shift, (name, errors) in enumerate(others.items()):
        order = np.random.default_rng(shift).permutation(cases // 2).repeat(2)
        table[name] = truth ^ (order < errors * cases / 40)
    return pd.DataFrame(table).rename_axis("case")


def test_a_fact_beside_numbered_raters_is_refused_with_both_ways_out():
    table = agreeing(100, NUMBERED, insured=10)
    said = refusal(table)
    assert "'insured' is unlike the raters in its name" in said
    assert "keep=['insured']" in said
    assert "rater_columns=['r1', 'r2', 'r3', 'insured']" in said
    assert list(tb.read_ratings(table, keep="insured").raters) == NUMBERED
    assert len(tb.read_ratings(table, rater_columns=list(table)).raters) == 4
    assert "'insured'" in refusal(table.T.rename_axis("rater"))


@pytest.mark.parametrize("errors", [8.5, 10, 18], ids=["weak", "guesses", "contrary"])
def test_rank_finds_the_poor_one_among_named_raters(errors):
    table = agreeing(400, NAMES[:4], zed=errors)
    assert fate(table, "zed") == fate(table.T.rename_axis("rater"), "zed") == "doubted"
    assert tb.rank(tb.read_ratings(table))["rank"].idxmax("rater") == "zed"


def test_two_raters_among_many_facts():
    facts = dict.fromkeys(["insured", "married", "rural", "retired"], 10)
    assert f"keep={list(facts)}" in repr(tb.read_ratings(agreeing(200, NAMES[:2], **facts)))


@pytest.mark.parametrize(
    ("raters", "name", "errors", "cases", "expected"),
    [
        # A plain name: a quarter of the raters' κ, and three standard errors.
        (NAMES[:3], "zed", 8.5, 2000, "doubted"),
        (NAMES[:3], "zed", 7.5, 2000, "taken"),
        (NAMES[:3], "zed", 10, 40, "doubted"),
        (NAMES[:3], "zed", 10, 20, "taken"),
        (["Ann", "Bob", "Cy"], "JB", 10, 400, "doubted"),
        (["AB", "CD", "EF"], "Zed", 10, 400, "doubted"),
        # A name unlike theirs: half, and one and a half.
        (NUMBERED, "zed", 6.75, 2000, "doubted"),
        (NUMBERED, "zed", 5.75, 2000, "taken"),
        (NUMBERED, "zed", 10, 20, "refused"),
        (NUMBERED, "zed", 10, 14, "taken"),
        # It is refused only if it is also unrelated to them, which a contrary rater is not.
        (NUMBERED, "zed", 9.75, 2000, "refused"),
        (NUMBERED, "zed", 9.5, 2000, "doubted"),
        (NUMBERED, "zed", 18, 400, "doubted"),
        (["Ann", "Bob", "Cy"], "zed", 10, 400, "refused"),
        (["Dr Ann", "Dr Bob", "Dr Cy"], "Zed", 10, 400, "refused"),
        (NAMES[:3], "ann_ok", 10, 400, "refused"),
        (NUMBERED, "covid19", 10, 400, "refused"),
        (["ann", "bob", "cy", "brca1"], "brca2", 10, 400, "doubted"),
        # A name like theirs is a rater's, however they answer.
        (NUMBERED, "r4", 10, 400, "taken"),
        (["senior1", "senior2", "senior3", "junior1"], "junior2", 10, 400, "taken"),
        (["Dr Ann", "Dr Bob", "Dr Cy"], "Dr Zed", 10, 400, "taken"),
        (["A1X", "B22Y", "C3Z9"], "Q7K", 10, 400, "taken"),
        (["a@x.org", "b@y.com", "c@z.net"], "d@w.io", 10, 400, "taken"),
        # One rater shows nothing.
        (NAMES[:1], "zed", 10, 400, "taken"),
    ],
)
def test_how_little_a_column_may_agree(raters, name, errors, cases, expected):
    assert fate(agreeing(cases, raters, **{name: errors}), name) == expected


def test_a_column_that_stands_apart_must_agree_more():
    table = agreeing(400, zed=7)
    assert fate(table, "zed") == "taken"
    table.insert(3, "truth", table.index % 2)
    assert fate(table, "zed") == "doubted"


@pytest.mark.parametrize(
    ("raters", "place", "expected"), [(9, 4, "doubted"), (10, 4, "taken"), (10, 10, "doubted")]
)
def test_a_large_panel_may_have_a_guesser_in_its_midst(raters, place, expected):
    table = agreeing(200, NAMES[:raters], zed=10)
    table.insert(place, "zed", table.pop("zed"))
    assert fate(table, "zed") == expected


@pytest.mark.parametrize(("positives", "expected"), [(6, "taken"), (30, "doubted")])
def test_a_rater_may_miss_all_of_a_few_positives(positives, expected):
    found = (np.arange(1000) < positives) * 1
    table = pd.DataFrame({"ann": found, "bob": np.roll(found, 1), "cy": found[::-1]})
    assert fate(table.rename_axis("case"), "cy") == expected


def test_a_rater_may_give_one_of_several_classes_throughout(panel):
    assert fate(panel(3).assign(zed=0), "zed") == "doubted"


@pytest.mark.parametrize(("raters", "is_found"), [(199, True), (200, False)])
def test_in_a_crowd_only_the_ends_are_weighed(panel, raters, is_found):
    table = panel(raters=[f"w{i}" for i in range(raters)], right=0.995)
    table.insert(50, "anyone", table.max(axis=1))
    table["everyone"] = table.drop(columns="anyone").sum(axis=1)
    found = tb.read_ratings(table).raters
    assert ("anyone" not in found, "everyone" in found) == (is_found, False)


@pytest.mark.parametrize(
    ("answers", "words", "fate"),
    [(4, 3, "fact"), (8, 3, "beside answers"), (8, 4, "fact"), (28, 9, "fact"), (32, 9, "row 33")],
)
def test_a_column_with_some_answers(answers, words, fate):
    table = agreeing(60)
    table["ed"] = [*table.ann[:answers], *(f"w{i // 2 % words}" for i in range(60 - answers))]
    said = refusal(table, positive=1, negative=0)
    assert not said if fate == "fact" else fate in said


@pytest.mark.parametrize(("cases", "is_refused"), [(4, False), (20, True)])
def test_other_words_that_follow_the_raters(cases, is_refused):
    table = agreeing(cases).assign(ward=np.resize(["east", "west"], cases))
    assert ("'ward' may hold answers" in refusal(table)) == is_refused


@pytest.mark.parametrize(("cases", "equal", "is_refused"), [(20, 13, 1), (20, 12, 0), (19, 13, 0)])
def test_other_words_in_which_two_columns_agree(cases, equal, is_refused):
    ward = np.arange(cases) // 2 % 2
    wing = ward ^ (np.arange(cases) >= equal)
    table = agreeing(cases).assign(ward=np.take(["e", "w"], ward), wing=np.take(["e", "w"], wing))
    assert bool(refusal(table)) == is_refused


@pytest.mark.parametrize(("split_rows", "is_derived"), [(4, False), (5, True)])
def test_a_count_is_believed_where_the_raters_differ_often_enough(split_rows, is_derived):
    table = agreeing(20).assign(bob=lambda t: t.ann, cy=lambda t: t.ann ^ (t.index < split_rows))
    said = refusal(table := table.assign(n=table.sum(axis=1))) or repr(tb.read_ratings(table))
    assert ("'n' (computed" in said) == is_derived


def survey(panel, titles):
    return panel(cases=len(titles)).set_axis(titles).T.rename_axis("rater")


@pytest.mark.parametrize(("personal", "is_refused"), [(2, True), (3, False)])
def test_questions_put_to_the_rater_are_odd_unless_many_are(panel, personal, is_refused):
    titles = [f"Do you like {n}?" if i < personal else f"Is {n} ill?" for i, n in enumerate(NAMES)]
    assert ("'Do you like ann?'" in refusal(survey(panel, titles))) == is_refused


@pytest.mark.parametrize(
    ("numbered", "plain", "is_odd"), [(5, 1, 1), (4, 1, 0), (8, 2, 1), (7, 2, 0)]
)
def test_a_case_without_a_number_is_odd_where_nearly_all_have_one(panel, numbered, plain, is_odd):
    titles = [*NAMES[:plain], *(f"Q{i}" for i in range(numbered))]
    assert ("may be a case" in refusal(survey(panel, titles))) == is_odd


@pytest.mark.parametrize(
    ("rows", "total", "spread", "is_refused"),
    [
        (4, 5, 0, 1),
        (3, 5, 0, 0),
        (8, 1, 0, 1),
        (7, 1, 0, 0),
        (30, 9, 1, 1),
        (29, 9, 1, 0),
        (30, 9, 60, 0),
    ],
)
def test_counts_of_votes_have_a_steady_total(rows, total, spread, is_refused):
    row = np.arange(rows)
    counts = np.eye(2, dtype=int)[row % 2] * (total + spread * (row // 2 % 2))[:, None]
    table = pd.DataFrame(counts, columns=["cat", "dog"]).rename_axis("image")
    assert ("counts of votes" in refusal(table)) == is_refused


def test_a_case_that_nobody_answered_stays_and_a_row_may_be_kept(panel):
    table = survey(panel, NAMES).assign(cy=None)
    table.loc["insured"] = 1
    ratings = tb.read_ratings(table, keep="insured")
    assert (len(ratings.cases), len(ratings.raters), *ratings.cases) == (12, 4, "truth", "insured")


@pytest.mark.parametrize(("said", "is_refused"), [([1, 0, 1, None], 1), ([0, 0, None, None], 0)])
def test_a_last_column_of_remarks_that_most_raters_answer(panel, said, is_refused):
    table = survey(panel, NAMES).assign(comments=said)
    assert ("'comments' may be a case" in refusal(table)) == is_refused


@pytest.mark.parametrize(("blanks", "is_derived"), [(20, True), (21, False)])
def test_a_vote_is_given_in_nearly_all_rows(panel, blanks, is_derived):
    table = panel(cases=200, right=0.75)
    table["ed"] = table.max(axis=1).mask(np.arange(200) < blanks)
    assert ("ed" not in tb.read_ratings(table).raters) == is_derived


@pytest.mark.parametrize(("own", "is_key"), [(12, False), (13, True)])
def test_a_first_column_in_the_words_of_the_next_is_no_key(panel, own, is_key):
    table = panel(3).map(["cat", "dog", "fish"].__getitem__).reset_index(drop=True)
    table.loc[: own - 1, "ann"] = "unsure"
    assert ("conflicting" in refusal(table, abstain="skip")) == is_key


@pytest.mark.parametrize(("again", "is_suggested"), [(5, True), (6, False)])
def test_a_case_and_a_rater_seldom_meet_twice(again, is_suggested):
    pairs = [divmod(i, 4) for i in (*range(100 - again), *range(again))]
    table = pd.DataFrame(pairs, columns=["scan", "rater"]).assign(decision=1)
    assert ("case='scan'" in refusal(table)) == is_suggested


@pytest.mark.parametrize(("cases", "is_suggested"), [(20, True), (21, False)])
def test_a_column_of_raters_repeats(cases, is_suggested):
    table = pd.DataFrame({"case": range(30), "doctor": np.arange(30) % cases, "decision": 1})
    assert ("rater='doctor'" in refusal(table, layout="long")) == is_suggested


@pytest.mark.parametrize(("labels", "is_suggested"), [(20, True), (21, False)])
def test_a_column_of_answers_has_few_labels(labels, is_suggested):
    table = pd.DataFrame([divmod(i, 4) for i in range(80)], columns=["case", "rater"])
    table = table.assign(bird=table.index % labels, site="north")
    assert ("decision='bird'" in refusal(table)) == is_suggested


@pytest.mark.parametrize(("differing", "is_named"), [(5, False), (6, True)])
def test_a_column_tells_repeats_apart_if_it_differs_in_many(differing, is_named):
    first = pd.DataFrame({"case": range(20), "rater": "ann", "decision": 0, "view": "front"})
    second = first.assign(decision=1, view=np.where(first.index < differing, "side", "front"))
    assert ("differ in 'view'" in refusal(pd.concat([first, second]))) == is_named


@pytest.mark.parametrize(("again", "joins_key"), [(4, True), (3, False)])
def test_a_kept_column_joins_the_key_if_many_cases_recur_under_it(again, joins_key):
    first = pd.DataFrame({"case": range(36), "rater": "ann", "decision": 0, "view": "front"})
    table = pd.concat([first, first[:again].assign(view="side", decision=1)], ignore_index=True)
    if joins_key:
        assert len(tb.read_ratings(table, keep="view").cases) == 40
    else:
        assert "conflicting" in refusal(table, keep="view")


def one_answer_a_case(labels):
    raters = np.resize(["ann", "bob"], len(labels))
    return pd.DataFrame({"case": range(len(labels)), "rater": raters, "decision": labels})


@pytest.mark.parametrize(("others", "is_refused"), [(116, False), (117, True)])
def test_a_class_has_a_tenth_of_an_equal_share(others, is_refused):
    table = one_answer_a_case([*np.resize(["cat", "cat", "dog", "dog"], others), *["emu"] * 4])
    assert ("'emu' is an unexplained" in refusal(table)) == is_refused


@pytest.mark.parametrize(("classes", "is_refused"), [(19, True), (20, False)])
def test_the_last_of_many_numbered_classes_may_be_rare(classes, is_refused):
    table = one_answer_a_case([f"c{i}" for i in [*np.repeat(range(classes - 1), 4), classes - 1]])
    assert ("is an unexplained" in refusal(table)) == is_refused


@pytest.mark.parametrize(("sides", "is_refused"), [([0, 0, 1, 2, 2], 1), ([0, 0, 0, 1, 2], 0)])
def test_few_columns_of_counts_rise_together(sides, is_refused):
    """Columns of one side do: two pairs of the ten, or three."""
    share = 6 // np.bincount(sides)[sides]
    counts = (np.arange(12)[:, None] % 3 == sides) * share
    table = pd.DataFrame(counts, columns=NAMES[:5]).rename_axis("case")
    assert ("counts of votes" in refusal(table)) == is_refused
