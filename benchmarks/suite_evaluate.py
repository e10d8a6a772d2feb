"""`evaluate` and `advise`, beside the time that pandas takes just to read the same files."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Benchmark, Job

import tiebreak as tb

TIEBREAK = [sys.executable, "-m", "tiebreak"]

# Cases, raters and raters a case.
SHAPES = {
    "small": (100, 10, 3),
    "usual": (1000, 400, 20),
    "10x": (10_000, 400, 20),
    "dense": (1000, 1000, 1000),
    "million": (100_000, 1000, 10),
    "groups": (40_000, 50, 5),
    "large": (1_000_000, 1000, 10),
}


def write_tables(folder: Path, shape: str, classes: int = 2) -> tuple[Path, Path]:
    cases, raters, each = SHAPES[shape]
    rng = np.random.default_rng(0)
    truth, case = rng.integers(0, classes, cases), np.arange(cases).repeat(each)
    steps = rng.integers(1, raters // each + 1, (cases, each)).cumsum(axis=1)
    rater = (rng.integers(0, raters, (cases, 1)) + steps).ravel() % raters
    wrong = rng.random(len(case)) > rng.beta(4, 1.3, cases)[case]
    if classes == 2:
        decision, machine = truth[case] ^ wrong, 1 / (1 + np.exp(rng.normal(1 - 2 * truth)))
    else:
        decision = (truth[case] + wrong * rng.integers(1, classes, len(case))) % classes
        machine = np.where(rng.random(cases) < 0.8, truth, rng.integers(0, classes, cases))
    about = {"case": np.arange(cases), "truth": truth, "machine": machine}
    if shape == "groups":
        about["site"] = np.arange(cases) % 100
    tables = {
        folder / "ratings.csv": {"case": case, "rater": rater, "decision": decision},
        folder / "cases.csv": about,
    }
    for path, columns in tables.items():
        pd.DataFrame(columns).to_csv(path, index=False)
    return tuple(tables)


def command(name: str, shape: str, folder: Path, report: bool = False) -> Job:
    ratings, cases = map(str, write_tables(folder, shape))
    modules = "pandas" if shape == "large" else "pandas, xarray"
    reading = f"import sys, {modules}; [pandas.read_csv(path) for path in sys.argv[1:]]"
    output = ["-o", str(folder / "out")] if report else []
    rival = {f"import {modules}, read_csv": [sys.executable, "-c", reading, ratings, cases]}
    return Job([*TIEBREAK, name, ratings, "--cases", cases, *output], {} if report else rival)


def function(name: str, shape: str, folder: Path) -> Job:
    return Job(partial(getattr(tb, name), tb.read_ratings(*write_tables(folder, shape))))


def with_classes(classes: int, folder: Path) -> Job:
    """Beside the same command on as many ratings of two classes."""
    runs = []
    for count in (classes, 2):
        (folder / str(count)).mkdir()
        ratings, cases = map(str, write_tables(folder / str(count), "million", count))
        runs.append([*TIEBREAK, "evaluate", ratings, "--cases", cases])
    return Job([*runs[0], "--classes", str(classes)], {"two classes": runs[1]})


def by_group(folder: Path) -> Job:
    ratings, cases = map(str, write_tables(folder, "groups"))
    options = ["--by", "site", "--repeats", "100"]
    return Job([*TIEBREAK, "evaluate", ratings, "--cases", cases, *options])


def typed(humans: int, classes: int, _: Path) -> Job:
    kappas = {"kappa_hh": 0.2, "kappa_hm": 0.15, "kappa_basis": "correctness"}
    return Job(partial(tb.advise, p_h=0.8, p_m=0.85, max_humans=humans, classes=classes, **kappas))


def size(shape: str) -> str:
    cases, raters, each = SHAPES[shape]
    return f"{cases * each:,} ratings of {cases:,} cases by {raters:,} raters"


def benchmarks():
    for name in ["evaluate", "advise"]:
        for shape in ["usual", "large"]:
            yield Benchmark(f"tiebreak {name}", size(shape), partial(command, name, shape))
        with_files = partial(command, name, "usual", report=True)
        yield Benchmark(f"tiebreak {name} -o", size("usual"), with_files)
        for shape in ["small", "usual", "10x"]:
            yield Benchmark(name, size(shape), partial(function, name, shape))
    yield Benchmark("evaluate", size("dense"), partial(function, "evaluate", "dense"))
    for classes in (10, 1000):
        sized = f"{size('million')}, {classes:,} classes"
        yield Benchmark("tiebreak evaluate", sized, partial(with_classes, classes))
    yield Benchmark("tiebreak evaluate --by", "100 groups of 400 cases, 100 repeats", by_group)
    for humans, classes in (5, 2), (15, 2), (5, 10):
        sized = f"typed values, up to {humans} humans, {classes} classes"
        yield Benchmark("advise", sized, partial(typed, humans, classes))
