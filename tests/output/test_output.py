import csv
import io
import json
from dataclasses import replace

import click
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from browser import browser  # noqa: F401
from matplotlib.figure import Figure

import tiebreak as tb
from tiebreak.cli.tables import deliver
from tiebreak.output.csv import as_csv
from tiebreak.output.page import Bullets, Chart, Page, Section, Table
from tiebreak.output.report import Report
from tiebreak.output.summary import WIDTH, columns, shortened

HOSTILE = '<script>alert(1)</script>"><img src=x>'
SCORES = pd.DataFrame(
    {"score": [0.8125, np.nan], "n_cases": [1200, 0]},
    index=pd.Index(["ann", HOSTILE], name="rater"),
)


def report(name="rank", blocks=()):
    page = Page(f"Title of {name}", ["The answer."], [Section(HOSTILE, blocks)])
    dataset = xr.Dataset({"score": ("rater", [0.8])}, attrs={"tiebreak_version": tb.__version__})
    return Report(name, dataset, "summary", {}, lambda: {"raters": SCORES}, lambda: page)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_page_is_whole_in_a_browser_and_users_text_stays_text(tmp_path, browser):  # noqa: F811
    figure = Figure()
    figure.subplots().plot([0, 1])
    blocks = [
        HOSTILE,
        Chart(figure, HOSTILE),
        Table(SCORES, HOSTILE, {"score": "{:.1%}"}),
        Table(pd.DataFrame(np.zeros((250, 30))), "Wide and long."),
        Bullets([HOSTILE, "x" * 300]),
    ]
    report(blocks=blocks).write(tmp_path)
    text = browser(tmp_path / "report.html")
    assert text.count(HOSTILE) == 7
    assert "ann\t81.2%\t1,200" in text
    assert "50 more rows" in text


def test_a_table_aligns_figures_and_heads_its_groups():
    rows = pd.MultiIndex.from_tuples([("north", "a"), ("north", "b"), ("south", "a")])
    cells = {"gain": ["+1.0 (-0.5 to +2.5)", "", "12%"], "why": ["1 of 2", "x" * 31, ""]}
    table = Table(pd.DataFrame(cells, rows.set_names(["group", "rule"])), "")
    assert table.parts == [("north", [0, 1]), ("south", [2])]
    assert {column.heading: column.kind for column in table.columns} == {
        "rule": "short",
        "gain": "number",
        "why": "long",
    }


def test_a_long_name_wraps_within_the_terminal_and_keeps_its_end():
    names = [f"{'a long name ' * 12}{end}" for end in ("east", "west")]
    lines = columns(pd.DataFrame({"n": ["1", "22"]}, pd.Index(names, name="site"))).splitlines()
    assert max(map(len, lines)) <= WIDTH and " ".join(lines).split().count("name") == 24
    assert len(lines[0]) == len(lines[1]) and lines[1].endswith("  1")
    assert [(len(name), name[-4:]) for name in map(shortened, names)] == [
        (40, "east"),
        (40, "west"),
    ]


def test_json_is_strict():
    facts = {"a": np.float32("nan"), "b": np.array([-np.inf, 1]), "c": SCORES, "d": np.True_}
    assert json.loads(replace(report(), facts=facts).json()) == {
        "a": None,
        "b": ["-inf", 1],
        "c": [
            {"rater": "ann", "score": 0.8125, "n_cases": 1200},
            {"rater": HOSTILE, "score": None, "n_cases": 0},
        ],
        "d": True,
    }


def test_csv_holds_no_formula_and_reads_back_as_written():
    names = ["=1+1", "@x", "-5", "+a", 'say "hi", twice', "a;=1", "007"]
    frame = pd.DataFrame({"case": names, "=A1": 1, "bob": 0})
    header, *rows = csv.reader(io.StringIO(as_csv(frame).decode()))
    assert header == ["case", "'=A1", "bob"]
    assert [row[0] for row in rows] == ["'=1+1", "'@x", "-5", "'+a", *names[4:]]
    ratings = tb.read_ratings(pd.DataFrame(rows, columns=header))
    assert (set(ratings.cases.index), set(ratings.raters)) == (set(names), {"=A1", "bob"})


def test_analyses_share_a_folder_and_keep_each_others_pages(tmp_path):
    for name in ("rank", "rank", "evaluate"):
        report(name).write(tmp_path)
    files = contents(tmp_path)
    assert set(files) == {
        *("rank.nc", "rank-raters.csv", "rank-report.html"),
        *("evaluate.nc", "evaluate-raters.csv", "report.html"),
    }
    assert b"Title of evaluate" in files["report.html"]
    assert b"Title of rank" in files["rank-report.html"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("rank-raters.csv", "replace the input"), ("report.html", "not written by")],
)
def test_users_files_are_never_replaced(tmp_path, name, message):
    (tmp_path / name).write_text("mine")
    with pytest.raises(tb.InputError, match=message):
        report().write(tmp_path, [tmp_path / "." / "rank-raters.csv"])
    assert contents(tmp_path) == {name: b"mine"}


def test_a_failed_write_leaves_the_earlier_results(tmp_path):
    report().write(tmp_path)
    before = contents(tmp_path)
    unsaveable = replace(report("evaluate"), dataset=xr.Dataset(attrs={"bad": {}}))
    with pytest.raises(TypeError):
        unsaveable.write(tmp_path)
    assert contents(tmp_path) == before


def test_names_cannot_drive_the_terminal(capsys):
    with click.Context(click.Command("rank")):
        deliver(replace(report(), summary="best:\n\x1b]0;title\x07ann"), None, as_json=False)
    assert capsys.readouterr().out == "best:\n\\x1b]0;title\\x07ann\n"
