"""Tables as labelling platforms, survey tools, R and LLM judges save them."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

import tiebreak as tb

RATERS = ["ann", "bob", "cy", "di"]
PETS = np.array(["Cat", "Dog", "Bird", "Fish", "Horse"])


@pytest.fixture(params=[2, 5], ids="{} classes".format)
def study(request, panel):
    """Wide answers in words, the same in long form, and the options that explain the words."""
    numbers = panel(request.param, cases=40)
    wide = numbers.map(PETS.__getitem__)
    long = wide.rename_axis(columns="rater").stack().rename("decision").reset_index()
    return wide, long, {"positive": "Dog"} if request.param == 2 else {}


def said(ratings):
    """The answers in words, in the order of the cases and then the raters."""
    words = PETS[:2] if len(ratings.classes) == 2 else np.array(ratings.classes)
    return words[ratings.decision[np.lexsort((ratings.rater, ratings.case))]].tolist()


def assert_reads(ratings, wide):
    assert (len(ratings.cases), len(ratings.raters)) == wide.shape
    assert said(ratings) == wide.to_numpy().ravel().tolist()


def test_mturk(read, study):
    wide, long, labels = study
    table = pd.DataFrame(
        {
            "HITId": "3X" + long.case,
            "HITTypeId": "3TYPE",
            "Title": "Which pet, if any?",
            "Reward": "$0.05",
            "MaxAssignments": 4,
            "AssignmentId": long.index.map("3A{}".format),
            "WorkerId": "A1" + long.rater.str.upper(),
            "AssignmentStatus": "Approved",
            "SubmitTime": long.index.map("Thu Mar 14 10:00:{} PDT 2024".format),
            "WorkTimeInSeconds": long.index % 17,
            "LifetimeApprovalRate": "100% (5/5)",
            "Input.text": 'A "good" pet,\nnumber ' + long.case,
            "Answer.category.label": long.decision,
        }
    )
    header, body = table.to_csv(index=False, quoting=1).split("\n", 1)
    text = header + ',"Approve","Reject"\n' + body  # the rows lack these two
    assert_reads(read(text, case="HITId", decision="Answer.category.label", **labels), wide)
    with pytest.raises(tb.InputError, match=r"case='HITId'.*decision='Answer.category.label'"):
        read(text)


def test_toloka(read, study):
    wide, long, labels = study
    table = pd.DataFrame(
        {
            "INPUT:image": "https://example.org/" + long.case,
            "OUTPUT:result": long.decision,
            "GOLDEN:result": np.where(long.case == "s0", "Cat", ""),
            "HINT:text": "",
            "ASSIGNMENT:assignment_id": long.rater + (long.index // 40).astype(str),
            "ASSIGNMENT:worker_id": long.rater,
            "ASSIGNMENT:status": "APPROVED",
        }
    )
    text = table.to_csv(sep="\t", index=False).replace("APPROVED\n", "APPROVED\n\t\t\t\t\t\t\n", 3)
    names = {"case": "INPUT:image", "rater": "ASSIGNMENT:worker_id", "decision": "OUTPUT:result"}
    ratings = read(text, **names, truth="GOLDEN:result", **labels)
    assert_reads(ratings, wide)
    assert ratings.cases.truth.count() == 1
    with pytest.raises(tb.InputError, match=r"INPUT:image.*ASSIGNMENT:worker_id.*OUTPUT:result"):
        read(text)


def test_label_studio_csv(read, study):
    wide, long, labels = study
    table = pd.DataFrame(
        {
            "annotation_id": long.index,
            "annotator": long.rater + "@example.org",
            "created_at": long.index.map("2024-03-14T10:00:00.{:06}Z".format),
            "id": long.case.str[1:],
            "lead_time": np.sqrt(long.index),
            "pet": long.decision,
            "text": "About " + long.case,
        }
    )
    assert_reads(read(table.to_csv(index=False), decision="pet", **labels), wide)
    with pytest.raises(tb.InputError, match=r"no decision column.*decision='pet'"):
        read(table.to_csv(index=False))


def test_label_studio_json(read, study):
    wide, _, labels = study

    def annotation(number, rater, label):
        result = {"id": "x", "from_name": "pet", "type": "choices", "value": {"choices": [label]}}
        return {"id": 9 * number + rater, "completed_by": rater, "result": [result], "task": number}

    tasks = [
        {
            "id": number,
            "annotations": [annotation(number, *answer) for answer in enumerate(row)],
            "predictions": [],
            "data": {"text": f"About {number}"},
            "meta": {},
        }
        for number, row in enumerate(wide.to_numpy().tolist())
    ]
    tasks[0]["annotations"].append({"completed_by": 0, "result": [], "was_cancelled": True})
    ratings = read(json.dumps(tasks, indent=2), decision="result.value.choices", **labels)
    assert_reads(ratings, wide)
    assert ratings.cases["data.text"].iloc[3] == "About 3"


def test_google_forms(read, study):
    wide, _, labels = study
    table = wide.T.rename(columns=lambda case: f"Which pet is this? [{case[1:]:0>2}]")
    table.insert(0, "Timestamp", "2024/03/14 10:00:00 AM GMT+1")
    table.insert(1, "How old are you?", [23, 45, 31, 23])
    table["Any comments?"] = ["no", "", "It was fun, thanks", ""]
    assert_reads(read(table.to_csv(index=False), layout="raters-in-rows", **labels), wide)
    table.insert(1, "Email Address", table.index + "@example.org")
    ratings = read(table.to_csv(index=False), **labels)
    assert_reads(ratings, wide)
    assert ratings.raters[0] == "ann@example.org"


@pytest.mark.parametrize("workbook", [False, True])
def test_qualtrics(tmp_path, study, workbook):
    wide, _, labels = study
    about = {
        "StartDate": ("Start Date", "2024-03-14 10:00:00"),
        "EndDate": ("End Date", "2024-03-14 10:20:00"),
        "Status": ("Response Type", 0),
        "Progress": ("Progress", 100),
        "Duration (in seconds)": ("Duration (in seconds)", [300, 412, 97, 530]),
        "Finished": ("Finished", 1),
        "ResponseId": ("Response ID", ["R_a", "R_b", "R_c", "R_d"]),
        "RecipientEmail": ("Recipient Email", ""),
        "UserLanguage": ("User Language", "EN"),
    }
    body = pd.DataFrame({name: values for name, (_, values) in about.items()}, RATERS)
    body = body.join(wide.T.rename(columns=lambda case: f"Q{case[1:]:0>2}_1"))
    titles = [title for title, _ in about.values()] + ["Which pet,\nif any?"] * len(wide)
    codes = [json.dumps({"ImportId": name}) for name in body]
    table = pd.concat([pd.DataFrame([titles, codes][: 2 - workbook], columns=body.columns), body])
    path = tmp_path / ("survey.xlsx" if workbook else "survey.csv")
    (table.to_excel if workbook else table.to_csv)(path, index=False)
    assert_reads(tb.read_ratings(path, **labels), wide)


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize("layout", ["wide", "long"])
def test_r_row_names(read, study, separator, layout):
    wide, long, labels = study
    table = wide if layout == "wide" else long.rename(lambda i: str(i + 1))
    assert_reads(read(table.to_csv(sep=separator, index_label=False, quoting=2), **labels), wide)
    if separator != " ":
        assert_reads(read(table.to_csv(sep=separator, index_label=False), **labels), wide)
        assert_reads(read(table.to_csv(sep=separator, index_label="", quoting=2), **labels), wide)


def test_a_data_set_with_text_and_a_final_label(read, study):
    wide, _, labels = study
    table = wide.set_axis([f"annotator_{i}" for i in range(4)], axis=1)
    table.insert(0, "sentence", '"Look", she said\nof ' + wide.index)
    table.insert(1, "genre", np.resize(["news", "blog", "fiction"], len(wide)))
    table["annotator_0_confidence"] = np.resize([1, 2, 3, 0], len(wide))
    table["label"] = wide.mode(axis=1)[0]
    ratings = read(table.rename_axis("pairID").to_csv(), **labels)
    assert_reads(ratings, wide)
    assert "'label' (going by the name)" in repr(ratings)


def test_pairwise_judgements(read, panel):
    wide = panel(3, raters=["expert_1", "expert_2", "author_1", "gpt4"])
    records = [
        {
            "question_id": i // 4,
            "model_a": "alpha",
            "model_b": ["beta", "gamma"][i % 2],
            "winner": ["model_a", "model_b", "tie"][answer],
            "judge": judge,
            "conversation_a": [{"role": "user", "content": "Hi"}, {"role": "assistant"}],
            "turn": i // 2 % 2 + 1,
        }
        for i, row in enumerate(wide.to_dict("records"))
        for judge, answer in row.items()
    ]
    text = "\n".join(map(json.dumps, records))
    key = ["question_id", "model_a", "model_b", "turn"]
    ratings = read(text, case=key, decision="winner", machine="gpt4")
    assert ratings.classes == ("model_a", "model_b", "tie")
    assert list(ratings.raters) == ["author_1", "expert_1", "expert_2"]
    assert ratings.cases.gpt4["0 / alpha / gamma / 1"] == wide.gpt4.iloc[1]
    with pytest.raises(tb.InputError, match="differ in 'model_b', 'turn'"):
        read(text, decision="winner")


def test_a_wide_table_of_pairwise_judgements(panel):
    wide = panel(3, raters=["ann", "bob"]).map(["A", "B", "tie"].__getitem__)
    systems = np.resize(["alpha", "beta", "gamma"], len(wide))
    ratings = tb.read_ratings(wide.assign(model_a=systems, model_b=np.roll(systems, 1)))
    assert (list(ratings.raters), ratings.classes) == (["ann", "bob"], ("A", "B", "tie"))


def test_an_id_that_numbers_the_answers(study):
    _, long, labels = study
    table = long.rename(columns={"case": "document"}).rename_axis("id")
    with pytest.raises(tb.InputError, match=r"may number the answers.*case='document'"):
        tb.read_ratings(table, **labels)


def test_a_label_that_is_the_truth(study):
    wide, long, labels = study
    table = long.rename(columns={"decision": "response"}).assign(label=long.case.map(wide.ann))
    with pytest.raises(tb.InputError, match="may be in 'response'"):
        tb.read_ratings(table, **labels)
    assert_reads(tb.read_ratings(table, truth="label", **labels), wide)


def test_a_long_table_with_unknown_names_is_not_one_raters(study):
    _, long, labels = study
    table = long.set_axis(["scan", "person", "call"], axis=1).rename_axis("row")
    with pytest.raises(tb.InputError, match=r"case='scan'.*rater='person'.*decision='call'"):
        tb.read_ratings(table, **labels)


def test_several_criteria_are_not_raters(study):
    _, long, labels = study
    table = long.set_axis(["doc", "user", "fluency"], axis=1).assign(
        adequacy=long.decision[::-1].array
    )
    with pytest.raises(tb.InputError, match=r"case='doc'.*rater='user'"):
        tb.read_ratings(table.rename_axis("row"), **labels)


def test_numbered_annotators_with_their_own_columns(study):
    wide, _, labels = study
    table = pd.DataFrame(index=wide.index.rename("tweet"))
    for turn, rater in enumerate(wide, 1):
        table[f"annotator{turn}_id"], table[f"annotator{turn}_label"] = rater, wide[rater]
    assert_reads(tb.read_ratings(table, case="tweet", **labels), wide)
    with pytest.raises(tb.InputError, match="no case column"):
        tb.read_ratings(table, **labels)


def test_a_task_that_is_not_the_case(study):
    wide, _, labels = study
    table = wide.rename_axis("id").assign(task="pets")
    with pytest.raises(tb.InputError, match="case='id'"):
        tb.read_ratings(table, **labels)


def test_files_joined_end_to_end(read, study):
    wide, long, labels = study
    for table in (wide.reset_index(), long):
        assert_reads(
            read(table[:8].to_csv(index=False) + table[8:].to_csv(index=False), **labels), wide
        )


def test_one_human_beside_a_judge(study):
    wide, _, labels = study
    ratings = tb.read_ratings(
        wide[["ann", "bob"]].assign(bob=wide.bob + "."), machine="bob", **labels
    )
    assert_reads(ratings, wide[["ann"]])
    assert ratings.cases.bob.tolist() == wide.bob.map(ratings.class_of).tolist()


def test_a_workbook_with_two_rows_of_header(tmp_path, study):
    wide, _, labels = study
    sheet = (book := openpyxl.Workbook()).active
    for row in (["Case", "Readers"], [None, *wide], *wide.reset_index().to_numpy().tolist()):
        sheet.append(row)
    sheet.merge_cells("A1:A2")
    sheet.merge_cells("B1:E1")
    book.save(tmp_path / "t.xlsx")
    assert_reads(tb.read_ratings(tmp_path / "t.xlsx", **labels), wide)


def test_label_studio_marks_reference_annotations_and_gives_no_truth(read):
    marked = [
        {"completed_by": rater, "result": [{"value": {"choices": ["yes"]}}], "ground_truth": False}
        for rater in (1, 2)
    ]
    tasks = [{"id": number, "annotations": marked} for number in (1, 2)]
    ratings = read(json.dumps(tasks), decision="result.value.choices")
    assert (len(ratings.case), ratings.cases.truth.count()) == (4, 0)


def test_json_with_a_text_cut_inside_an_emoji(read, study):
    wide, long, labels = study
    records = (record | {"text": "so good \ud83d"} for record in long.to_dict("records"))
    assert_reads(read("\n".join(map(json.dumps, records)), **labels), wide)


def test_names_are_never_merged_by_replacement_characters(read):
    assert len(read(b"case,rater,decision\n1,a\x81,1\n1,a\x8d,1\n").raters) == 2


def test_a_saved_pivot_table_keeps_its_sides(read, study):
    wide, long, labels = study
    assert_reads(read(long.pivot(index="case", columns="rater").to_csv(), **labels), wide)


@pytest.mark.parametrize(
    ("key", "title"),
    [("Zeitstempel", "Bild {}: Hund?"), ("ID", "Q{}"), ("Name", "item_{}"), ("subject", "s{}")],
)
def test_raters_in_rows_are_not_taken_for_cases(read, study, key, title):
    wide, _, labels = study
    text = wide.rename(index=lambda case: title.format(case[1:])).T.rename_axis(key).to_csv()
    with pytest.raises(tb.InputError, match="layout='raters-in-rows'"):
        read(text, **labels)
    turned = read(text, layout="raters-in-rows", **labels)
    assert (len(turned.cases), len(turned.raters)) == wide.shape


def form(wide, titles, **facts):
    about = pd.DataFrame({"Timestamp": "2024/03/14 10:00", "Username": RATERS, **facts}, RATERS)
    return pd.concat([about, wide.T.set_axis(titles, axis=1)], axis=1).to_csv(index=False)


def test_a_form_that_repeats_its_question(read, study):
    wide, _, labels = study
    ratings = read(form(wide, ["What do you see?"] * len(wide)), **labels)
    assert (len(ratings.cases), len(ratings.case)) == (len(wide), wide.size)


@pytest.mark.parametrize(
    ("title", "question", "values"),
    [
        ("Is {} spam?", "Are you a doctor?", [1, 0, 0, 1]),
        ("Is {} spam?", "Years in practice", [1, 0, 12, 1]),
        ("Q{}", "Q99", [30, 41, 22, 50]),
    ],
)
def test_a_question_about_the_respondent_is_no_case(read, panel, title, question, values):
    text = form(panel(cases=20), [*map(title.format, range(20))], **{question: values})
    with pytest.raises(tb.InputError, match=f"{question[:3]}.*keep="):
        read(text)
    assert len(read(text, keep=question).cases) == 20


def test_a_flag_beside_each_rater_is_no_rater(read, panel):
    flags = panel(cases=200, right=0.5, seed=1).add_suffix("_sure")
    with pytest.raises(tb.InputError, match="_sure' is unlike the raters in its name"):
        read(panel(cases=200).join(flags).to_csv())


def test_latest_in_an_export_with_the_newest_first(read):
    text = "case,rater,decision,created_at\n1,ann,yes,2024-02-01\n1,ann,no,2024-01-01\n"
    with pytest.raises(tb.InputError, match=r"row 3.*order='created_at'"):
        read(text, latest=True)
    assert read(text, latest=True, order="created_at").decision.tolist() == [1]
    assert read(text.replace("-01-01", "-03-01"), latest=True).decision.tolist() == [0]


def test_a_few_subjects_before_many_numbered_raters(read, panel):
    wide = panel(cases=10, raters=[f"Rater {n}" for n in range(14)]).rename_axis("subject")
    assert len(read(wide.to_csv()).raters) == 14


@pytest.mark.parametrize(("classes", "labels"), [(5, {}), (2, {"positive": "Dog"})])
def test_raters_in_rows_who_never_differ_lose_no_case(read, panel, classes, labels):
    wide = panel(classes, cases=26, right=1).map(PETS.__getitem__)
    wide.index = [f"word {letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    assert_reads(read(wide.T.rename_axis("rater").to_csv(), **labels), wide)


def test_the_only_case_of_a_class_is_not_left_out(read, panel):
    wide = panel(3, cases=26).map(PETS.__getitem__)
    wide.index = [f"word {letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    wide.loc["word k"] = "Horse"
    text = wide.T.rename_axis("rater").to_csv()
    with pytest.raises(tb.InputError, match=r"'word k' may be a case.*classes"):
        read(text)
    assert_reads(read(text, classes=sorted(PETS)), wide)


@pytest.mark.parametrize("words", [("FALSCH", "WAHR"), ("FAUX", "VRAI"), ("FALSO", "VERDADERO")])
@pytest.mark.parametrize("closing", ["Summe", "Mittelwert", "Total général"])
def test_excel_in_another_language(read, panel, words, closing):
    text = panel().map(words.__getitem__).to_csv(sep=";") + f"{closing};0,4;0,5;0,45;0,6\n"
    assert read(text.encode("cp1252")).decision.tolist() == panel().to_numpy().ravel().tolist()


def test_true_and_false_in_another_language_may_be_two_of_several_classes(panel):
    table = panel(3).map(["falsch", "teilweise", "wahr"].__getitem__)
    assert tb.read_ratings(table).classes == ("falsch", "teilweise", "wahr")


def test_a_rare_class_on_which_all_agree_is_no_total(panel):
    table = panel(3) + 1
    table.iloc[-1] = 5
    assert tb.read_ratings(table).classes == ("1", "2", "3", "5")


def test_a_last_rater_whose_name_means_sum(panel):
    table = panel(3, raters=["Ann", "Bob", "Suma"]).T.rename_axis("rater")
    assert "Suma" in tb.read_ratings(table).raters


@pytest.mark.parametrize("summary", ["mean", "sum", "count"])
@pytest.mark.parametrize("row", [0, 30, 60])
def test_a_row_that_sums_up_the_others_under_any_name(read, panel, summary, row):
    numbers = ",".join(map(str, panel().agg(summary)))
    lines = panel().to_csv().splitlines()
    lines.insert(row + 1, f"Called positive,{numbers}")
    with pytest.raises(tb.InputError, match=f"row {row + 2}.*'Called positive' has numbers"):
        read("\n".join(lines))


@pytest.mark.parametrize(
    "unsure",
    [[[0.2, 0.3, 0.4, 0.6]] * 7, [[0.2, 0.3, 0, 1]], [[0.5] * 4]],
    ids=["in over a tenth of the rows", "by half of the raters", "abstentions"],
)
def test_a_few_probabilities_among_certain_answers(panel, unsure):
    table = panel().astype(float)
    table.iloc[: len(unsure)] = unsure
    assert tb.read_ratings(table).probability.tolist() == table.to_numpy().ravel().tolist()


def test_surveymonkey(read, study):
    wide, _, labels = study
    about = {"Respondent ID": [11, 12, 13, 14], "Collector ID": 4, "Email Address": ""}
    header, body = pd.DataFrame(about, RATERS).join(wide.T).to_csv(index=False).split("\n", 1)
    assert_reads(read(f"{header}\n,,{',Response' * len(wide)}\n{body}", **labels), wide)


def test_label_studio_with_a_comment_beside_a_choice(read):
    choice = {"type": "choices", "value": {"choices": ["yes"]}}
    comment = {"type": "textarea", "value": {"text": ["hard"]}}
    annotations = [
        {"completed_by": {"id": 1, "email": "ann@x.org"}, "result": [comment, choice]},
        {"completed_by": {"id": 2, "email": "bob@x.org"}, "result": [choice]},
    ]
    tasks = [{"id": 1, "annotations": annotations}]
    ratings = read(json.dumps(tasks), decision="result.value.choices")
    assert (list(ratings.raters), len(ratings.case)) == (["ann@x.org", "bob@x.org"], 2)
    annotations[0]["result"].append({"value": {"choices": ["no"]}})
    with pytest.raises(tb.InputError, match="holds a list"):
        read(json.dumps(tasks), decision="result.value.choices")


def test_a_fact_about_the_cases_is_not_taken_for_the_missing_answers(study):
    _, long, _ = study
    table = long[["case", "rater"]].assign(insured=long.index // 4 % 2)
    with pytest.raises(tb.InputError, match="no decision column"):
        tb.read_ratings(table)
