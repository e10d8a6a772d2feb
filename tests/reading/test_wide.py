"""In a wide table, no column becomes a rater, and no rater is dropped, on a hunch."""

import numpy as np
import pandas as pd
import pytest

import tiebreak as tb

RATERS = ["ann", "bob", "cy", "di"]


def raters(table, **options):
    return list(tb.read_ratings(table, **options).raters)


def noise(table, values, seed=1):
    return np.random.default_rng(seed).choice(values, len(table))


DERIVED = {
    "count": lambda t: t.sum(axis=1),
    "count of the other label": lambda t: (t == 0).sum(axis=1),
    "mean": lambda t: t.mean(axis=1).round(2),
    "percentage": lambda t: 100 * t.mean(axis=1),
    "any": lambda t: t.max(axis=1),
    "all": lambda t: t.min(axis=1),
    "at least two": lambda t: (t.sum(axis=1) >= 2).astype(int),
    "majority, with ties broken at random": lambda t: (t.sum(axis=1) + noise(t, [0, 1]) > 2) * 1,
    "majority in words": lambda t: np.where(t.sum(axis=1) > 2, "yes", "no"),
}


@pytest.mark.parametrize("blanks", [False, True])
@pytest.mark.parametrize("kind", DERIVED)
def test_a_derived_column_is_no_rater_whatever_its_name(panel, kind, blanks):
    table = panel(cases=200, right=0.75)
    if blanks and "ties" not in kind:
        table = table.assign(di=table.di.where(noise(table, [True, False])))
    ratings = tb.read_ratings(table.assign(ed=DERIVED[kind](table)))
    assert list(ratings.raters) == RATERS
    assert "'ed' (computed from the raters)" in repr(ratings)


def test_derived_columns_of_more_classes_and_of_probabilities(panel):
    table = panel(5, cases=200, right=0.6)
    assert raters(table.assign(ed=table.mode(axis=1)[0])) == RATERS
    assert raters(table.assign(ed=table.mean(axis=1), flo=table.sum(axis=1))) == RATERS
    chances = (panel() * 0.5 + np.random.default_rng(0).uniform(0, 0.5, (60, 4))).round(2)
    assert raters(chances.assign(ed=chances.mean(axis=1).round(2))) == RATERS


def test_a_vote_that_could_be_luck_is_refused_and_one_that_well_could_is_a_rater(panel):
    table = panel(cases=40, raters=RATERS[:3])
    table["ed"] = (table.sum(axis=1) > 1).astype(int)
    with pytest.raises(tb.InputError, match=r"'ed' equals a vote.*keep=.*rater_columns"):
        raters(table)
    assert len(raters(table, rater_columns=list(table))) == 4
    assert len(raters(table[:8])) == 4


def test_a_column_that_says_whether_the_raters_agree(panel):
    table = panel()
    agree = table.nunique(axis=1) == 1
    assert raters(table.assign(all_same=agree)) == RATERS
    with pytest.raises(tb.InputError, match="'ed' says in every row whether"):
        raters(table.assign(ed=~agree))


def test_a_column_must_be_derived_in_every_row(panel):
    table = panel(cases=9000)
    table["ed"] = table.max(axis=1)
    table.loc[table.index[1::2][table.ed[1::2] == 0][0], "ed"] = 1  # a row that no sample holds
    assert "ed" in raters(table)


@pytest.mark.parametrize("classes", [2, 5])
def test_real_raters_are_seldom_doubted(panel, classes):
    refused = 0
    for seed in range(60):
        size, right = [10, 20, 40, 100][seed % 4], [0.6, 0.8, 0.95][seed % 3]
        try:
            table = panel(classes, size, right=right, seed=seed)
            assert raters(table, classes=range(classes)) == RATERS
        except tb.InputError:
            refused += 1
    assert refused <= 1


@pytest.mark.parametrize(
    "own",
    [
        lambda answers: answers.map({0: "benign", 1: "malignant"}),
        lambda answers: answers.map({0: -1, 1: 1}),
        lambda answers: answers.map({0: 1, 1: 2}),
        lambda answers: answers * 3 + noise(answers, [1, 2]),
        lambda answers: answers * 0.5 + noise(answers, [0.1, 0.2, 0.3]),
        lambda answers: answers.where(noise(answers, [True, False, False]), "can't tell"),
        lambda answers: answers.map({0: None, 1: "x"}),
        lambda answers: noise(answers, ["ja", "nein"]),
        lambda answers: -1,
    ],
)
def test_a_rater_with_words_of_their_own_does_not_vanish(panel, own):
    table = panel(cases=100, raters=[*RATERS, "ed"])
    table["ed"] = own(table.ed.astype(object))
    with pytest.raises(tb.InputError, match="'ed'"):
        raters(table)
    assert raters(table, keep="ed") == RATERS


@pytest.mark.parametrize("classes", [2, 5])
def test_facts_are_no_raters(panel, classes):
    table = panel(classes)
    facts = {
        "message": [f"Some words {i}" if i != 3 else "no" for i in range(len(table))],
        "years": noise(table, range(90)),
        "ward": noise(table, ["east", "west"]),
        "brightness": noise(table, np.linspace(0, 1, 50)),
        "ann_seconds": noise(table, [0, 1, 2, 3]),
        "seen": pd.date_range("2024-03-01", periods=len(table)),
    }
    ratings = tb.read_ratings(table.assign(**facts))
    assert list(ratings.raters) == RATERS
    assert list(ratings.cases) == ["truth", *facts]


@pytest.mark.parametrize("name", ["is_urgent", "gold standard", "isFlagged", "final_label"])
def test_answers_under_a_name_unlike_a_raters_are_refused(panel, name):
    table = panel(raters=[*RATERS, name])
    with pytest.raises(tb.InputError, match=f"{name!r} holds answers, but"):
        raters(table)
    assert name in raters(table, rater_columns=list(table))


def test_a_flag_that_is_unlike_the_raters_is_refused(panel):
    table = panel(cases=100)
    flag = noise(table, [0, 1])
    for others in (table.set_axis(["r1", "r2", "r3", "r4"], axis=1), table == 1, panel(5, 100)):
        with pytest.raises(tb.InputError, match="'insured'"):
            raters(others.assign(insured=flag))
    assert "senior" in raters(table.set_axis(["r1", "r2", "r3", "senior"], axis=1))


def test_raters_may_all_have_such_names(panel):
    for stem in ("model", "label", "score", "is_toxic"):
        names = [f"{stem}_{i}" for i in range(3)]
        assert raters(panel(raters=names)) == names
        with pytest.raises(tb.InputError, match="'gold standard' holds answers, but"):
            raters(panel(raters=[*names, "gold standard"]))


@pytest.mark.parametrize("votes", [(5, 6), (45, 55)])
def test_counts_of_votes_are_refused(votes):
    rng = np.random.default_rng(0)
    counts = rng.multinomial(rng.integers(*votes, 50), rng.dirichlet([0.2] * 4, 50))
    with pytest.raises(tb.InputError, match="counts of votes"):
        raters(pd.DataFrame(counts, columns=["cat", "dog", "bird", "fish"]).rename_axis("image"))


def test_a_grid_of_classes_without_identifiers(read, panel):
    ratings = read(panel(5).to_csv(index=False))
    assert (len(ratings.cases), list(ratings.raters)) == (60, RATERS)


def test_raters_numbered_like_the_classes(read, panel):
    for corner in ("case", "", "clip"):
        table = panel(5, raters=[0, 1, 2, 3]).rename_axis(corner)
        assert list(read(table.to_csv()).raters) == ["0", "1", "2", "3"]


def test_a_sparse_crowd_with_many_classes(panel):
    table = panel(40, cases=300, raters=[f"A{i}X" for i in range(80)])
    table = table.where(np.random.default_rng(0).random(table.shape) < 0.05)
    ratings = tb.read_ratings(table)
    assert (len(ratings.case), len(ratings.classes)) == (table.count().sum(), 40)


def test_answers_in_a_column_without_a_name(read, panel):
    with pytest.raises(tb.InputError, match="column 3 holds answers, and has no name"):
        read(panel().to_csv().replace("bob", ""))


def test_a_case_rated_in_two_modalities(panel):
    table = pd.concat({"film": panel(), "digital": panel(seed=1)}, names=["modality"]).reset_index()
    cases = pd.DataFrame({"case": ["s0", "s1"], "truth": [1, 0]})
    ratings = tb.read_ratings(table, cases, keep="modality")
    assert len(ratings.case) == 480
    assert ratings.cases.truth.dropna().to_dict() == {
        f"s{i} / {modality}": 1 - i for i in range(2) for modality in ("film", "digital")
    }
    scores = table[["modality", "case"]].assign(machine=np.arange(120) / 2)
    assert tb.read_ratings(table, scores, keep="modality").cases.machine["s1 / digital"] == 30.5


def test_a_header_of_many_raters_and_no_rows(read):
    with pytest.raises(tb.InputError, match="no cases"):
        read("case," + ",".join(f"r{n}" for n in range(200)) + "\n")
