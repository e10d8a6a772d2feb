"""Each feature of a team or a study at three sizes, through `evaluate` and then `advise`."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Benchmark, Job

import tiebreak as tb

RATERS, EACH = 12, 6
ROLES = {f"r{i}": "senior" if i % 3 == 0 else "junior" for i in range(RATERS)}

# How the table is made, a rule that `evaluate` adds to the tree, and options for both.
FEATURES = {
    "two roles": ({"roles": ROLES}, "H+M+senior:2", {}),
    "three machines": ({"machines": 3}, "HMM:2", {}),
    "triage and advice": ({"assisted": True}, "triage/hct", {}),
    "10 classes": ({"classes": 10}, "majority5", {}),
    "weights and clusters": ({"clustered": True}, "majority5", {"cluster": "patient"}),
    "the best half of the raters": ({}, "majority", {"top": 0.5}),
}


def table(cases, classes=2, machines=1, roles=None, assisted=False, clustered=False):
    """Six raters a case, two of them seniors. With two classes the machines give scores."""
    rng = np.random.default_rng(0)
    truth, ease = rng.integers(classes, size=cases), rng.beta(4, 1.3, cases)

    def answers(case):
        other = (truth[case] + rng.integers(1, classes, len(case))) % classes
        return np.where(rng.random(len(case)) < ease[case], truth[case], other)

    case = np.arange(cases).repeat(EACH)
    rater = (rng.integers(RATERS, size=(cases, 1)) + np.arange(EACH)).ravel() % RATERS
    ratings = {"case": case, "rater": np.array(list(ROLES))[rater], "decision": answers(case)}
    about = {"case": np.arange(cases), "truth": truth}
    names = ["machine", *(f"m{i}" for i in range(1, machines))]
    for name in names:
        score = 1 / (1 + np.exp(rng.normal(1 - 2 * (truth == 1))))
        about[name] = score.round(4) if classes == 2 else answers(np.arange(cases))
    if assisted:
        follows, advice = rng.random(len(case)) < 0.5, about["machine"][case] > 0.5
        ratings["assisted_decision"] = np.where(follows, advice, ratings["decision"])
    if clustered:
        about |= {"patient": np.arange(cases) // 4, "weight": rng.integers(1, 5, cases)}
    reading = {"classes": classes, "roles": roles, "weight": "weight" if clustered else None}
    return tb.read_ratings(pd.DataFrame(ratings), pd.DataFrame(about), machine=names, **reading)


def both(feature: str, cases: int, _: Path) -> Job:
    making, rule, options = FEATURES[feature]
    ratings = table(cases, **making)

    def run():
        tb.evaluate(ratings, ["hct", rule], **options)
        tb.advise(ratings, error_cost=30, allow_unbacked="triage" in rule, **options)

    return Job(run)


def benchmarks():
    for feature in FEATURES:
        for cases in (100, 1000, 10_000):
            size = f"{cases:,} cases, {feature}"
            yield Benchmark("evaluate and advise", size, partial(both, feature, cases))
