"""More classes, several machines, roles, weights, assisted answers and logs."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tiebreak as tb

PETS = ["cat", "dog", "fish"]
TEAM_SETS = {
    **{"dog": 4, "web": 5, "music": 10, "face": 4, "weather_amt": 5, "relevance": 4},
    **{"quiz_medicine": 4, "quiz_science": 5, "labelme": 8, "mvh_stylized": 16, "mvh_sketch": 16},
    **{"tweet_topics": 6, "brainbench": 2, "mmlu_advice": 4, "cards_advice": 2},
    **{"judges_mtbench": 3, "judges_cebab_stars": 5},
}


@pytest.fixture
def long(panel):
    def long(labels, **options):
        wide = panel(len(labels), **options).map(list(labels).__getitem__).astype(str)
        return wide.rename_axis(columns="rater").stack().rename("decision").reset_index()

    return long


@pytest.mark.parametrize(("name", "classes"), TEAM_SETS.items())
def test_the_public_team_sets(team_data, name, classes):
    paths = team_data / name / "ratings.csv", team_data / name / "cases.csv"
    table, cases = (pd.read_csv(path, dtype=str) for path in paths)
    machines = {c.partition(":")[0] for c in cases} - {"case", "truth", "condition"}
    ratings = tb.read_ratings(*paths, machine=sorted(machines))
    assert (len(ratings.classes), set(ratings.machines)) == (classes, machines)
    assert ratings.decision.tolist() == table.decision.map(ratings.class_of).tolist()


@pytest.mark.parametrize(
    "labels",
    [
        ["A", "B", "tie"],
        ["negative", "neutral", "positive"],
        ["0", "1", "2"],
        ["-2", "-1", "0", "1", "2"],
        ["5", "10", "15"],
        list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
    ],
)
def test_classes_that_leave_no_doubt(long, labels):
    table = long(labels)
    ratings = tb.read_ratings(table)
    assert list(ratings.classes) == labels
    assert np.take(labels, ratings.decision).tolist() == table.decision.tolist()


@pytest.mark.parametrize(
    ("labels", "culprit"),
    [
        (["yes", "no", "maybe"], "maybe"),
        (["Y", "N", "U"], "U"),
        (["T", "F", "N"], "N"),
        (["true", "false", "partly", "mostly"], "(partly|mostly)"),
        (["spam", "ham", "not sure"], "not sure"),
        ([*PETS, "?"], r"\?"),
        (["0", "1", "-1"], "-1"),
        (["0", "1", "9"], "9"),
        (["0", "1", "n/k"], "n/k"),
        (["1", "2", "3", "4", "5", "99"], "99"),
    ],
)
def test_a_code_for_no_answer_is_no_class_until_it_is_called_one(long, labels, culprit):
    with pytest.raises(tb.InputError, match=f"row \\d+.*'{culprit}' is an unexplained.*classes"):
        tb.read_ratings(long(labels))
    assert tb.read_ratings(long(labels), classes=labels).classes == tuple(labels)
    assert set(tb.read_ratings(long(labels), classes=len(labels)).classes) == set(labels)


@pytest.mark.parametrize("labels", [["cat", "dog"], PETS, ["0", "1"], ["1", "2", "3", "4", "5"]])
@pytest.mark.parametrize("rows", [[7], [7, 10], [7, 11, 15, 19, 23, 27, 31]], ids=str)
def test_a_slip_or_one_raters_own_word_is_no_class(long, labels, rows):
    table = long(labels)
    stray = "6" if labels[0].isdigit() else "dgo"
    table.loc[rows, "decision"] = stray
    with pytest.raises(tb.InputError, match=f"row 8.*'{stray}' is an unexplained"):
        tb.read_ratings(table)


def test_a_rare_class_needs_two_raters_of_one_case_or_the_truth(long):
    table = long(PETS)
    table.loc[[0, 1], "decision"] = "newt"
    assert len(tb.read_ratings(table).classes) == 4
    cases = pd.DataFrame({"case": ["s0"], "truth": ["newt"]})
    assert len(tb.read_ratings(table[1:], cases).classes) == 4
    with pytest.raises(tb.InputError, match="column 'truth': 'newt'"):
        tb.read_ratings(table[2:], cases)


def test_a_scale_beside_a_two_class_truth_or_a_score_is_not_classes(long):
    table = long("12345")
    for facts in ({"truth": np.arange(60) % 2}, {"machine": np.linspace(0, 1, 60)}):
        with pytest.raises(tb.InputError, match="`positive`, `negative`"):
            tb.read_ratings(table, pd.DataFrame({"case": table.case.unique(), **facts}))


def test_a_slider_is_not_a_hundred_classes(long):
    rng = np.random.default_rng(0)
    table = long(PETS, cases=400)
    table["decision"] = rng.normal(rng.uniform(0, 100, 400).repeat(4), 12).clip(0, 100).astype(int)
    with pytest.raises(tb.InputError, match="scale"):
        tb.read_ratings(table)


@pytest.mark.parametrize("spelling", ["{}", "n{:04}"])
def test_a_thousand_classes_and_no_more(long, spelling):
    labels = [spelling.format(i) for i in range(1001)]
    table = long(labels[:1000], cases=3000)
    ratings = tb.read_ratings(table)
    assert np.take(ratings.classes, ratings.decision).tolist() == table.decision.tolist()
    with pytest.raises(tb.InputError, match="1,000"):
        tb.read_ratings(table, classes=labels)


def test_stated_classes(long):
    table = long([*PETS, "unsure"])
    ratings = tb.read_ratings(table, classes=["Fish", "Newt", "Dog", "Cat"], abstain="unsure")
    expected = table.decision.map({"fish": 0, "dog": 2, "cat": 3, "unsure": -1})
    assert ratings.decision.tolist() == expected.tolist()
    with pytest.raises(tb.InputError, match="'unsure' is not one of the classes"):
        tb.read_ratings(table, classes=PETS)
    two = tb.read_ratings(long(["ham", "spam"]), classes=["ham", "spam"])
    assert (two.classes, two.class_of("spam")) == (("negative", "positive"), 1)
    assert two.decision.dtype == np.int8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": PETS, "positive": "cat"}, "Give those or `classes`"),
        ({"classes": ["cat", "Cat", "dog"]}, "stands twice"),
        ({"classes": "cat"}, "from 2 to 1,000"),
        ({"coin_toss": True}, "needs two classes"),
        ({"machine": "di", "flip_machine": True}, "needs two classes"),
        ({"machine": "dii"}, "Did you mean 'di'"),
    ],
)
def test_options_that_do_not_fit(long, options, message):
    with pytest.raises(tb.InputError, match=message):
        tb.read_ratings(long(PETS), **options)


def test_probabilities_of_classes(read):
    cases = "case,net:dog,net:cat,net:fish\n1,.1,.7,.2\n2,.5,,.4\n3,,,\n"
    ratings = read("case,rater,decision\n1,a,cat\n", cases, machine="net")
    assert (ratings.classes, ratings.verdicts) == (("dog", "cat", "fish"), {"net"})
    np.testing.assert_equal(ratings.cases.net.to_numpy(), [1, 0, np.nan])
    expected = [[0.1, 0.7, 0.2], [0.5, 0, 0.4], [np.nan] * 3]
    np.testing.assert_equal(ratings.machine_probabilities["net"], expected)
    two = read("case,ann,machine:no,machine:yes\n1,1,.25,.75\n")
    assert (two.cases.machine.tolist(), two.verdicts) == ([0.75], set())


def test_verdicts_are_exchanged_and_scores_negated(read):
    text = "case,ann,llm,cnn\n1,1,yes,.2\n2,0,no,.4\n"
    ratings = read(text, machine=["llm", "cnn"], flip_machine=True)
    assert ratings.cases[["llm", "cnn"]].to_numpy().tolist() == [[0, -0.2], [1, -0.4]]
    assert (ratings.verdicts, ratings.flipped) == ({"llm"}, {"llm", "cnn"})
    assert read("case,ann,machine\n1,1,1\n2,2,2\n", positive=2).cases.machine.tolist() == [0, 1]


def test_a_rater_as_a_machine(read):
    text = "case,rater,decision\n1,a,1\n1,GPT,7.5\n2,GPT,2\n2,a,0\n2,GPT,3\n"
    ratings = read(text, machine="gpt", latest=True)
    assert (list(ratings.raters), ratings.cases.GPT.tolist()) == (["a"], [7.5, 3])


def test_roles(read):
    text = "case,rater,decision\n1,ann,1\n1,cy,0\n"
    roles = pd.DataFrame({"Rater": ["bob", "cy"], "Role": ["senior", "junior"], "price": [3, None]})
    ratings = read(text, roles=roles)
    assert ratings.roles.fillna(0).to_dict("index") == {
        "ann": {"role": "", "price": 0},
        "bob": {"role": "senior", "price": 3},
        "cy": {"role": "junior", "price": 0},
    }
    assert list(ratings.raters[ratings.rater]) == ["ann", "cy"]
    assert read(text, roles={"zed": "senior"}).findings[-1].code == "roles_unmatched"
    for bad, message in [
        ({"Ann": "senior"}, "the ratings have 'ann'"),
        ({"ann": "M"}, "Rename the role"),
        (roles.assign(Rater="cy"), "conflicts"),
        (roles.assign(price=-1), "not a price"),
        (roles[["Rater"]], "needs 'rater' and 'role'"),
    ]:
        with pytest.raises(tb.InputError, match=message):
            read(text, roles=bad)


def test_weights(read):
    text = "case,ann,w\n2,1,10\n1,0,{}\n"
    assert read(text.format(1), weight="w").subset([False, True]).weight.tolist() == [10]
    for bad, message in [("0", "not a weight"), ("many", "not a weight"), ("", "no weight")]:
        with pytest.raises(tb.InputError, match=message):
            read(text.format(bad), weight="w")


def test_assisted_answers(read):
    ratings = read("case,rater,decision,assisted_decision\n1,a,1,0\n1,b,,1\n2,a,0,\n2,b,,\n")
    assert (ratings.decision.tolist(), ratings.assisted.tolist()) == ([1, -1, 0], [0, 1, -1])
    assert read("case,rater,assisted_decision\n1,a,yes\n").assisted.tolist() == [1]


def test_the_latest_answer_goes_by_the_order_column_and_keeps_the_first_place(read):
    ratings = read("case,rater,vote,order\n1,a,0,3\n1,b,0,2\n1,a,1,1\n", latest=True)
    assert (ratings.rater.tolist(), ratings.decision.tolist()) == ([0, 1], [0, 0])


def test_a_released_log():
    ratings = tb.read_ratings(Path(__file__).parents[1] / "data" / "format-1" / "decisions.csv")
    assert (len(ratings.case), ratings.cases.truth.sum()) == (81, 25)
    assert ratings.cases.machine["c001"] == 0.074


def test_a_log_with_labels_roles_and_machines(read):
    ratings = read(
        "case,decision,humans_used,score_used_vit,flipped_vit,score_used_net:cat,score_used_net:dog,"
        "score_used_net:fish,rater_1,decision_1,assisted_decision_1,role_1\n"
        "1,cat,1,cat,no,.5,.3,.2,ann,,cat,senior\n2,needs_human,1,fish,no,0,1,0,bob,dog,,\n"
    )
    assert ratings.cases[list(ratings.machines)].to_dict("list") == {"vit": [0, 2], "net": [0, 1]}
    assert (ratings.decision.tolist(), ratings.assisted.tolist()) == ([-1, 1], [0, -1])
    assert ratings.roles.role.tolist() == ["senior", ""]
    flipped = read("case,humans_used,score_used,flipped,rater_1,decision_1\n1,1,-.2,yes,a,positive")
    assert (flipped.flipped, flipped.cases.machine.tolist()) == ({"machine"}, [-0.2])


def test_a_truth_in_other_words_is_not_more_classes(long):
    table = long(PETS)
    cases = pd.DataFrame({"case": table.case.unique(), "truth": np.arange(60) % 3})
    with pytest.raises(tb.InputError, match="'0' is a truth that no rater gives"):
        tb.read_ratings(table, cases)


def test_signs(long):
    table = long("-+")
    assert tb.read_ratings(table, positive="+").decision.tolist() == list(table.decision == "+")


@pytest.mark.parametrize(
    "text",
    [
        "case,decision,humans_used,rule,rater_1,decision_1\nA1,negative,1,human,ann,negative\n",
        "case,Doctor,decision\nA1,ann,benign\n",
    ],
)
def test_a_key_that_only_the_cases_table_has(read, text):
    names = {"case": "Accession", "rater": "Doctor", "truth": "Biopsy"}
    ratings = read(
        text, "Accession,Biopsy\nA1,malignant\n", **names, positive="malignant", negative="benign"
    )
    assert (ratings.decision.tolist(), ratings.cases.truth.tolist()) == ([0], [1])
    assert "humans_used" not in repr(ratings)


def test_two_spellings_of_a_role_do_not_split_it(panel):
    with pytest.raises(tb.InputError, match="'Senior' is another spelling"):
        tb.read_ratings(panel(), roles={"ann": "senior", "bob": "Senior"})


def test_a_drawn_table_needs_no_options():
    team = {"p_h": 0.7, "p_m": 0.8, "kappa_mm": 0.3, "roles": {"senior": {"p": 0.9}}}
    table = tb.draw_decisions(**team, rules="H+M+M+senior:3", trials=50, seed=1)
    ratings = tb.read_ratings(table)
    assert ratings.machines == ("machine", "machine2")
    assert ratings.roles.role.to_dict() == dict(zip(table.rater, table.role, strict=True))
    assert tb.read_ratings(table, keep="machine2").machines == ("machine",)
    assert tb.read_ratings(table, machine="machine2").machines == ("machine2",)


def test_numbered_machines_are_further_ones_only_beside_a_first(read, panel):
    ratings = read("case,ann,machine,machine2\n1,1,1,0\n2,0,0,1\n")
    assert (list(ratings.raters), ratings.machines) == (["ann"], ("machine", "machine2"))
    ratings = read("case,rater,decision,machine2\n1,a,1,Siemens\n2,a,0,GE\n")
    assert (ratings.machines, ratings.cases.machine2.tolist()) == ((), ["Siemens", "GE"])
    models = ["machine1", "machine2", "machine3"]
    assert list(tb.read_ratings(panel(raters=models)).raters) == models
    with pytest.raises(tb.InputError, match="'Machine 1' holds answers"):
        tb.read_ratings(panel(raters=["ann", "bob", "Machine 1"]))


@pytest.mark.parametrize(("roles", "are_read"), [(4, True), (5, False)])
def test_many_values_in_a_role_column_are_job_titles(read, roles, are_read):
    rows = "".join(f"1,r{i},1,title{i}\n" for i in range(roles))
    assert (read(f"case,rater,decision,role\n{rows}").roles is not None) == are_read


def test_a_role_may_be_the_answer_or_the_case_s(read):
    assert read("case,rater,role\n1,a,1\n2,a,0\n").decision.tolist() == [1, 0]
    rows = (f"{i},{r}{i % 2},1,{['user', 'bot'][i % 2]}\n" for i in range(6) for r in "ab")
    assert read("case,rater,decision,role\n" + "".join(rows)).roles is None


def test_a_role_that_is_not_the_raters_blocks_nothing(read):
    ratings = read("case,rater,decision,role\n1,a,1,user\n2,a,0,assistant\n")
    assert (ratings.roles, ratings.cases.role.tolist()) == (None, ["user", "assistant"])
    assert ratings.findings[-1].code == "roles_not_read"


def test_amounts_as_spreadsheets_format_them(read):
    spellings = ["$1,200.50", "1.200,50 €", "1 200,5", "1200.5"]
    text = "case;ann;w\n" + "".join(f"{i};1;{each}\n" for i, each in enumerate(spellings))
    assert read(text, weight="w").weight.tolist() == [1200.5] * 4
    with pytest.raises(tb.InputError, match="'1,200' may be a decimal"):
        read("case|ann|w\n1|1|1,200\n2|0|2,400\n", weight="w")
    assert read("case;ann;w\n1;1;1,200\n2;0;2,400\n", weight="w").weight.tolist() == [1.2, 2.4]
    grouped = read("case;ann;w\n1;1;1.200\n2;0;2.400.000\n", weight="w")
    assert grouped.weight.tolist() == [1200, 2_400_000]
    assert read("case;ann;w\n1;1;1,200\n2;0;2,5\n", weight="w").weight.tolist() == [1.2, 2.5]


@pytest.mark.parametrize(("labels", "is_refused"), [("ABCNY", True), ("ABCDNY", False)])
def test_y_and_n_among_many_letters_are_letters(long, labels, is_refused):
    with pytest.raises(tb.InputError, match="unexplained") if is_refused else nullcontext():
        assert tb.read_ratings(long(labels)).classes == tuple(labels)


@pytest.mark.parametrize(("truths", "is_refused"), [(15, True), (14, False)])
def test_a_few_truths_may_miss_a_class(long, truths, is_refused):
    cases = pd.DataFrame({"case": [f"s{i}" for i in range(truths)]})
    cases["truth"] = np.resize(PETS[:2], truths)
    with pytest.raises(tb.InputError, match="'fish' is an unexp") if is_refused else nullcontext():
        assert len(tb.read_ratings(long(PETS), cases).classes) == 3


@pytest.mark.parametrize(
    ("equal", "gap", "is_refused"), [(25, 1, True), (35, 1, False), (0, 6, True), (0, 9, False)]
)
def test_on_a_scale_answers_are_close_and_seldom_equal(equal, gap, is_refused):
    ann = np.arange(400) % 40
    bob = np.where(np.arange(400) < 4 * equal, ann, np.where(ann < 20, ann + gap, ann - gap))
    table = pd.DataFrame({"ann": ann, "bob": bob}).rename_axis("case")
    with pytest.raises(tb.InputError, match="a scale") if is_refused else nullcontext():
        assert len(tb.read_ratings(table, rater_columns=list(table)).classes) == 40


def test_a_truth_of_nothing_but_1_beside_the_labels_1_and_2(read):
    text = "case,rater,decision,truth\n1,a,1,1\n2,a,2,1\n"
    assert read(text, positive=2, negative=1).cases.truth.tolist() == [0, 0]
