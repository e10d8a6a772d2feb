"""`decide`, beside pandas giving the decisions alone, or just reading the same files."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Benchmark, Job

import tiebreak as tb
from tiebreak.output.csv import as_csv

RATERS = 5000
ROLES = {str(rater): "junior" if rater % 3 else "senior" for rater in range(RATERS)}


def tables(cases: int, each: int | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """With `each` answers a case, or else just those that the tree asks for."""
    rng, width = np.random.default_rng(0), each or 2
    truth = rng.integers(2, size=cases)
    score = (truth + rng.normal(0, 0.6, cases)).round(4)
    rater = (rng.integers(RATERS, size=(cases, 1)) + 37 * np.arange(width)) % RATERS
    answers = truth[:, None] ^ (rng.random((cases, width)) < 0.25)
    asked = np.full(cases, each) if each else 1 + (answers[:, 0] != (score > 0.5))
    case, turn = np.nonzero(np.arange(width) < asked[:, None])
    return (
        pd.DataFrame({"case": case, "rater": rater[case, turn], "decision": answers[case, turn]}),
        pd.DataFrame({"case": np.arange(cases), "machine": score}),
    )


def tree_in_pandas(ratings: pd.DataFrame, cases: pd.DataFrame) -> pd.Series:
    turn = ratings.groupby("case").cumcount()
    first, second = (ratings[turn == k].set_index("case")["decision"] for k in (0, 1))
    return first.where(first == (cases.set_index("case")["machine"] > 0.5), second)


def in_python(cases: int, _: Path, each: int | None = None, rule: str = "hct") -> Job:
    frames = tables(cases, each)
    table = tb.read_ratings(*frames, roles=None if rule == "hct" else ROLES)
    rivals = {"pandas, decisions only": partial(tree_in_pandas, *frames)} if rule == "hct" else {}
    return Job(partial(tb.decide, table, 0.5, rule), rivals)


def command(cases: int, folder: Path, each: int | None = None) -> Job:
    """Every run but the first carries on from the log."""
    ratings, about, log = (str(folder / f"{name}.csv") for name in ("ratings", "cases", "log"))
    for frame, path in zip(tables(cases, each), (ratings, about), strict=True):
        Path(path).write_bytes(as_csv(frame))
    options = ["--cases", about, "--threshold", "0.5", "-o", log]
    reading = "import sys, pandas; [pandas.read_csv(path) for path in sys.argv[1:]]"
    return Job(
        [sys.executable, "-m", "tiebreak", "decide", ratings, *options],
        {"import pandas, read_csv": [sys.executable, "-c", reading, ratings, about]},
    )


def benchmarks() -> Iterator[Benchmark]:
    for cases in (1000, 100_000, 1_000_000):
        size = f"{cases:,} cases, with the answers asked for"
        yield Benchmark("decide", size, partial(in_python, cases))
        yield Benchmark("tiebreak decide -o", size, partial(command, cases))
    size = "10,000,000 ratings of 1,000,000 cases"
    yield Benchmark("decide", size, partial(in_python, 1_000_000, each=10))
    yield Benchmark("tiebreak decide -o", size, partial(command, 1_000_000, each=10))
    with_roles = partial(in_python, 100_000, each=6, rule="H+M+senior:2")
    yield Benchmark("decide", "600,000 ratings of 100,000 cases, with roles", with_roles)
