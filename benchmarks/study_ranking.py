"""How well `rank` does, beside crowd-kit's Dawid-Skene and the paper's similarity.

    python benchmarks/study_ranking.py FOLDER [STUDY...]

Prints the tables of docs/rank.md. FOLDER has the public sets, under data/ and team_data/. The
studies are blind, audit, like_for_like, held_out, simulated and rare.
Dawid-Skene needs the `bench` extra.
"""

import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pools_ranking
import rater_pools
from suite_ranking import dawid_skene

import tiebreak as tb

TWO = ["compas", "headlines", "mclass_derm", "bluebirds", "rte", "jn_product", "martinie_gk"]
MORE = ["dog", "web", "music", "face", "weather_amt", "relevance", "labelme"]
MORE += ["quiz_medicine", "quiz_science", "mmlu_advice"]
POOLS, AUDITS, SPLITS, ENOUGH, ENOUGH_OF_A_CLASS = 12, 20, 5, 20, 5
# Raters, cases, answers a case, and the share of positive cases.
RARE = [(40, 3000, 5, 0.01), (40, 3000, 5, 0.03), (40, 3000, 5, 0.1), (12, 2000, 12, 0.02)]


def read(folder, name):
    """A public set, without its machines."""
    where = folder / ("data" if name in TWO else "team_data") / name
    cases = pd.read_csv(where / "cases.csv", usecols=["case", "truth"])
    return tb.read_ratings(where / "ratings.csv", cases)


def with_truth(ratings, known):
    cases = ratings.cases.assign(truth=ratings.cases["truth"].where(known))
    return replace(ratings, cases=cases)


def blinded(ratings):
    return with_truth(ratings, np.zeros(len(ratings.cases), bool))


def long(ratings):
    columns = {"case": ratings.case, "rater": ratings.raters[ratings.rater]}
    truth = ratings.cases["truth"].to_numpy()[ratings.case]
    return (
        pd.DataFrame(columns).assign(decision=ratings.decision, truth=truth).query("decision >= 0")
    )


def observed(ratings):
    """The accuracy, balanced with two classes, of raters with enough answers of known truth."""
    answers = long(ratings).dropna().eval("right = decision == truth")
    by_class = answers.groupby(["rater", "truth"])["right"].mean().unstack()
    by_rater = answers.groupby("rater")["right"]
    accuracy = by_class.mean(axis=1, skipna=False) if len(ratings.classes) == 2 else by_rater.mean()
    return accuracy[by_rater.size() >= ENOUGH].dropna()


def labels(ds, ratings):
    """The consensus as positions in the classes, with NaN or -1 for a tie."""
    given = ds["consensus"].values
    return pd.Index(ratings.classes).get_indexer(given) if "label" in ds.dims else given


def votes(ratings):
    """As [case, label]: the chance of the most votes, with lots drawn in a tie."""
    answers, counts = long(ratings), np.zeros((len(ratings.cases), len(ratings.classes)))
    np.add.at(counts, (answers["case"], answers["decision"]), 1)
    leads = counts == counts.max(1, keepdims=True)
    return leads / leads.sum(1, keepdims=True), counts.sum(1)


def compare(ratings, skill, with_rival=True):
    """Each method's correlation with `skill`, and the accuracy of its labels. Then the result."""
    ds, truth = tb.rank(blinded(ratings)), ratings.cases["truth"].to_numpy()
    known, (plurality, answers) = ~np.isnan(truth), votes(ratings)
    known &= answers > 0
    scores = ds[["score", "similarity"]].to_dataframe().rename(columns={"score": "rank"})
    right = {"rank": (labels(ds, ratings) == truth)[known].mean()}
    right["similarity"] = plurality[known, truth[known].astype(int)].mean()
    if with_rival and find_spec("crowdkit"):
        rival = dawid_skene(long(ratings).drop(columns="truth"))
        hits = pd.DataFrame({k: rival.errors_[k].unstack(fill_value=0)[k] for k in rival.errors_})
        scores["DS"] = hits.mean(axis=1) if len(ratings.classes) == 2 else hits @ rival.priors_
        right["DS"] = (rival.labels_.reindex(range(len(truth))) == truth)[known].mean()
    correlation = scores.corrwith(skill, method="spearman")
    return pd.concat({"correlation": correlation, "labels": pd.Series(right)}), ds


def covers(ds, skill):
    ends = ds[["score_low", "score_high"]].to_dataframe().join(skill.rename("true")).dropna()
    return ends["true"].between(ends["score_low"], ends["score_high"]).mean()


def with_mean(rows):
    table = pd.DataFrame(rows).T
    return pd.concat([table, table.mean().to_frame("mean").T])


def blind(folder):
    for names in TWO, MORE:
        sets = {name: read(folder, name) for name in names}
        yield with_mean({name: compare(each, observed(each))[0] for name, each in sets.items()})


def audit(folder):
    """With the truth of a random fifth of the cases that have one, and of 45 at least."""
    rows = {}
    for name in TWO + MORE:
        ratings, draws = read(folder, name), []
        truth, skill = ratings.cases["truth"].to_numpy(), observed(ratings)
        known, unaided = np.flatnonzero(~np.isnan(truth)), tb.rank(blinded(ratings))
        for seed in range(AUDITS if len(known) > 45 else 0):
            chosen = np.random.default_rng(seed).permutation(known)[: max(len(known) // 5, 45)]
            checked = np.isin(np.arange(len(truth)), chosen)
            ds = tb.rank(with_truth(ratings, checked), repeats=0)
            other = ~checked & ~np.isnan(truth) & (ds["votes"].values > 0)
            right, before = ((labels(d, ratings) == truth)[other].mean() for d in (ds, unaided))
            gap = ds["confidence"].values[other].mean() - right
            draws.append(
                {
                    "coverage": covers(ds, skill),
                    "width": float(
                        (ds["score_high"] - ds["score_low"]).sel(rater=skill.index).mean()
                    ),
                    "correlation": ds["score"].to_series().corr(skill, "spearman"),
                    "blind labels": before,
                    "labels": right,
                    "confidence gap": gap,
                    "size of gap": abs(gap),
                }
            )
        rows |= {name: pd.DataFrame(draws).mean()} if draws else {}
    yield with_mean(rows)


def like_for_like(folder):
    """The same coverage where the observed accuracy measures what the score does.

    That is among the cases of known truth, on a rater's own mix of them, and for raters who saw
    enough of each of two classes.
    """
    rows = {}
    for name in TWO + MORE:
        ratings = read(folder, name)
        ratings = ratings.subset(ratings.cases["truth"].notna())
        skill, cases = observed(ratings), len(ratings.cases)
        if name in TWO:
            seen = long(ratings).groupby(["rater", "truth"]).size().groupby("rater").min()
            skill = skill[seen[skill.index] >= ENOUGH_OF_A_CLASS]
        for seed in range(AUDITS if cases > 45 else 0):
            checked = np.random.default_rng(seed).permutation(cases) < max(cases // 5, 45)
            ds = tb.rank(with_truth(ratings, checked), repeats=0)
            rows.setdefault(name, []).append(covers(ds, skill - ds["case_ease"].to_series()))
    yield with_mean({name: {"coverage": np.mean(found)} for name, found in rows.items()})


def held_out(folder):
    """From up to five answers a case, against the plurality of five or more others."""
    rows = {}
    for name in TWO + MORE:
        ratings, draws = blinded(read(folder, name)), []
        for seed in range(SPLITS if np.median(np.bincount(ratings.case)) >= 10 else 0):
            luck = pd.Series(np.random.default_rng(seed).random(len(ratings.case)))
            seen = (luck.groupby(ratings.case).rank() <= 5).to_numpy()
            chance = tb.rank(ratings.answers_at(seen))["consensus_probability"].values
            chance = np.c_[1 - chance, chance] if chance.ndim == 1 else chance
            plurality, others = votes(ratings.answers_at(~seen))
            agrees = plurality[np.arange(len(chance)), chance.argmax(1)]
            draws.append(pd.DataFrame({"said": chance.max(1), "found": agrees})[others >= 5])
        if draws:
            cases = pd.concat(draws)
            sure = cases[cases["said"] >= 0.99].mean().add_suffix(" where 99% or more")
            rows[name] = pd.concat([cases.mean(), sure])
    yield with_mean(rows)


def simulated(_folder):
    for pools in rater_pools, pools_ranking:
        rows = {}
        for family in pools.FAMILIES + pools.HELD_BACK:
            draws = []
            for seed in range(1000, 1000 + POOLS):
                table, skill = pools.draw(family, seed)
                classes = None if pools is rater_pools else table["truth"].max() + 1
                found, ds = compare(tb.read_ratings(table, classes=classes and int(classes)), skill)
                draws.append(pd.concat([found, pd.Series({("coverage", ""): covers(ds, skill)})]))
            rows[family.__name__] = pd.DataFrame(draws).mean()
        yield with_mean(rows)


def rare(_folder):
    """The coverage of true balanced accuracy, without truth, by the share of positive cases."""
    rows = {}
    for family in rater_pools.FAMILIES + rater_pools.HELD_BACK:
        for shape in RARE:
            draws = [rater_pools.draw(family, 1000 + seed, *shape) for seed in range(10)]
            covered = [
                covers(tb.rank(tb.read_ratings(t.drop(columns="truth"))), s) for t, s in draws
            ]
            column = "{2} a case, {3:.0%}".format(*shape)
            rows.setdefault(family.__name__, {})[column] = np.mean(covered)
    yield with_mean(rows)


if __name__ == "__main__":
    every = blind, audit, like_for_like, held_out, simulated, rare
    studies = {study.__name__: study for study in every}
    for name in sys.argv[2:] or studies:
        for table in studies[name](Path(sys.argv[1])):
            print(table.round(3).to_string(), end="\n\n", flush=True)
