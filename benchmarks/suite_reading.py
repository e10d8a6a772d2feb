"""Reading tables and `example`, beside pandas reading the same files."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Benchmark, Job

import tiebreak as tb
from tiebreak.output.csv import as_csv

COMMAND = [sys.executable, "-m", "tiebreak"]
UNCHECKED = "pandas.read_{}, which checks nothing"
RATERS, RATERS_A_CASE = 5000, 10


def tables(cases: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=cases)
    case = np.arange(cases).repeat(RATERS_A_CASE)
    rater = (rng.integers(RATERS, size=(cases, 1)) + 37 * np.arange(RATERS_A_CASE)) % RATERS
    decision = truth[case] ^ (rng.random(len(case)) < 0.25)
    return (
        pd.DataFrame({"case": case, "rater": rater.ravel(), "decision": decision}),
        pd.DataFrame({"case": range(cases), "truth": truth, "machine": rng.normal(truth, 0.7)}),
    )


def files(cases: int, folder: Path, form: str = "long") -> list[str]:
    ratings, about = tables(cases)
    if form == "text identifiers":
        ratings["rater"] = "r" + ratings["rater"].astype(str)
        for table in (ratings, about):
            table["case"] = "scan" + table["case"].astype(str)
    elif form == "ten classes":
        ratings["decision"] = (5 * ratings["decision"] + ratings["case"]) % 10
        about = about.assign(truth=about["case"] % 10).drop(columns="machine")
    elif form == "wide":
        ratings = pd.DataFrame(ratings["decision"].to_numpy().reshape(cases, -1))
        ratings = ratings.add_prefix("r").rename_axis("case")
    paths = {folder / "ratings.csv": ratings, folder / "cases.csv": about}
    for path, table in paths.items():
        path.write_bytes(as_csv(table))
    return list(map(str, paths))


def reading(cases: int, form: str, folder: Path) -> Job:
    paths = files(cases, folder, form)
    return Job(
        lambda: tb.read_ratings(*paths),
        {UNCHECKED.format("csv"): lambda: [pd.read_csv(path) for path in paths]},
    )


def survey(cases: int, folder: Path) -> Job:
    rng = np.random.default_rng(0)
    answers = rng.integers(2, size=cases) ^ (rng.random((30, cases)) < 0.25)
    path = folder / "survey.csv"
    pd.DataFrame(answers).add_prefix("Q").rename_axis("rater").to_csv(path)
    return Job(lambda: tb.read_ratings(path), {UNCHECKED.format("csv"): lambda: pd.read_csv(path)})


def json_lines(cases: int, folder: Path) -> Job:
    path = folder / "ratings.jsonl"
    tables(cases)[0].to_json(path, orient="records", lines=True)
    rival = {UNCHECKED.format("json"): lambda: pd.read_json(path, lines=True)}
    return Job(lambda: tb.read_ratings(path), rival)


def benchmarks() -> Iterator[Benchmark]:
    for cases in (1000, 100_000, 1_000_000):
        size = f"{cases * RATERS_A_CASE:,} ratings"
        yield Benchmark("read_ratings", size, partial(reading, cases, "long"))
    for form in ("text identifiers", "wide", "ten classes"):
        yield Benchmark("read_ratings", f"{size}, {form}", partial(reading, cases, form))
    yield Benchmark("read_ratings", "30 raters in rows, 20,000 cases", partial(survey, 20_000))
    yield Benchmark("read_ratings", "200,000 ratings, JSON Lines", partial(json_lines, 20_000))
    yield Benchmark("tiebreak example", "800 cases", lambda f: Job([*COMMAND, "example", str(f)]))
