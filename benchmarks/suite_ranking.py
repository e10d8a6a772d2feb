"""Ranking raters, beside crowd-kit where it is installed, and the paper's selection experiment."""

import sys
from functools import partial
from importlib.util import find_spec

import numpy as np
import pools_ranking
import rater_pools
from harness import Benchmark, Job

import tiebreak as tb
from tiebreak.ranking.validation.selection import select
from tiebreak.ranking.votes import Votes

# Raters, cases, and ratings a case.
SHAPES = [(40, 200, 5), (200, 10_000, 10), (1000, 100_000, 10), (1000,) * 3]
SPARSE, LARGEST = (10_000, 333_334, 3), (50_000, 500_000, 10)  # too slow for the rival


def dawid_skene(table):
    from crowdkit.aggregation import DawidSkene

    return DawidSkene().fit(
        table.rename(columns={"case": "task", "rater": "worker", "decision": "label"})
    )


def numpy_selection(says_yes, truth, repeats=1000, seed=0):
    """Figs. 4 and S5 from a [case, rater] matrix, vectorised over repeats.

    Gives [size, selection, metric]. Ours also tries trios and pools of three; this does not.
    """
    rng, (cases, raters) = np.random.default_rng(seed), says_yes.shape
    signs = 2 * says_yes.astype(np.float32) - 1
    agreement = signs * signs.sum(1, keepdims=True)
    right = (says_yes == truth[:, None]).astype(np.float32)
    counts = [max(round(share * raters), 1) for share in (0.05, 0.25, 0.5)]
    ends = [slice(n) for n in [*counts, raters]] + [slice(-n, None) for n in counts[::-1]]
    found = []
    for size in range(0, 61, 5):
        aside = np.argpartition(rng.random((repeats, cases), np.float32), 60)[:, :60]
        similarity = agreement[aside[:, :size]].sum(1) + rng.random((repeats, raters))
        test = np.ones((repeats, cases), np.float32)
        np.put_along_axis(test, aside, 0, 1)
        hits = np.stack([test[:, side] @ right[side] for side in (truth, ~truth)])
        tried = np.stack([test[:, side].sum(1, keepdims=True) for side in (truth, ~truth)])
        metrics = np.stack([hits.sum(0) / tried.sum(0), (hits / tried).mean(0)])
        ordered = np.take_along_axis(metrics, np.argsort(-similarity)[None], 2).mean(1)
        found.append([ordered[:, end].mean(1) for end in ends])
    return np.array(found)


def ranking(shape, method, _folder):
    table = rater_pools.large(*shape)
    rival = method is None and shape not in (SPARSE, LARGEST) and find_spec("crowdkit")
    rivals = {"crowd-kit DawidSkene": partial(dawid_skene, table)} if rival else {}
    return Job(partial(tb.rank, tb.read_ratings(table), method), rivals)


def with_classes(classes, _folder):
    table = pools_ranking.large(classes)
    rivals = {"crowd-kit DawidSkene": partial(dawid_skene, table)} if find_spec("crowdkit") else {}
    return Job(partial(tb.rank, tb.read_ratings(table, classes=classes)), rivals)


def audited(_folder):
    table, _ = pools_ranking.draw(pools_ranking.lure, 0, (5, 100, 20_000, 5))
    table["truth"] = table["truth"].where(table["case"] % 5 == 0)
    return Job(partial(tb.rank, tb.read_ratings(table, classes=5), repeats=0))


def command(shape, report, folder):
    rater_pools.large(*shape).to_csv(folder / "ratings.csv", index=False)
    output = ["-o", str(folder / "out")] if report else []
    return Job([sys.executable, "-m", "tiebreak", "rank", str(folder / "ratings.csv"), *output])


def selection(raters, cases, _folder):
    table, _ = rater_pools.draw(rater_pools.ease, 0, raters, cases, raters)
    says_yes = table.pivot(index="case", columns="rater", values="decision").to_numpy()
    truth = table.groupby("case")["truth"].first().to_numpy()

    def ours():
        votes = Votes.of(table["case"], table["rater"], table["decision"], says_yes.shape)
        return select(votes, truth, ["similarity"], None, 1000, np.random.default_rng(0))

    return Job(ours, {"vectorised NumPy": partial(numpy_selection, says_yes, truth == 1)})


def validated(method, _folder):
    table, _ = rater_pools.draw(rater_pools.ease, 0, 99, 1000, 99)
    return Job(partial(tb.rank, tb.read_ratings(table), method))


def group(shape, _folder):
    ratings = tb.read_ratings(rater_pools.large(*shape))
    return Job(partial(tb.group_similarity, ratings, range(9)))


def benchmarks():
    for shape in [*SHAPES, SPARSE, LARGEST]:
        size = f"{shape[1] * shape[2]:,} ratings, {shape[0]:,} raters, {shape[2]:,} a case"
        yield Benchmark("rank", size, partial(ranking, shape, None))
        if shape in SHAPES[:3]:
            yield Benchmark("tiebreak rank", size, partial(command, shape, False))
        if shape in (SHAPES[0], SHAPES[2]):
            yield Benchmark("tiebreak rank -o", size, partial(command, shape, True))
        if shape == SHAPES[2]:
            yield Benchmark("rank, similarity", size, partial(ranking, shape, "similarity"))
            yield Benchmark("group_similarity", size, partial(group, shape))
    for classes in 2, 5, 20:
        size = f"1,000,000 ratings, 1,000 raters, {classes} classes"
        yield Benchmark("rank", size, partial(with_classes, classes))
    yield Benchmark("rank with an audit", "100,000 ratings, 5 classes, a fifth checked", audited)
    for raters, cases in (20, 100), (99, 1000), (99, 10_000):
        size = f"{raters} raters × {cases:,} cases, 13 sizes, 1,000 repeats"
        yield Benchmark("rank's selection experiment", size, partial(selection, raters, cases))
    for method in "clarity", "similarity":
        name = f"rank with all validation, {method}"
        yield Benchmark(name, "99 raters × 1,000 cases", partial(validated, method))
