"""How often evaluate's intervals cover the population's values, on tables of each design.

Run `python benchmarks/study_evaluate.py [TABLES [PATTERN]]` for the table in docs/designs.md.
"""

import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import tiebreak as tb
from tiebreak.output.findings import Severity, findings_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import studies
from simulated_tables import World, many_classes
from studies import Study, adjudicate, arbitrate, audit_disputes, audit_unsure, trust_first_reader

SIZES = (300, 1000, 4000)
REPEATS = 20
POPULATION = 400_000
Draw = Callable[[np.random.Generator, int], Study]


def readers(*noise: float, prevalence: float = 0.5) -> Draw:
    return lambda rng, cases: studies.study(rng, cases, noise, prevalence)


def with_machine(draw: Draw) -> Draw:
    """A machine that is right 84% of the time, for the designs that come without one."""

    def study(rng: np.random.Generator, cases: int) -> Study:
        drawn = draw(rng, cases)
        return drawn._replace(machine=2 * drawn.truth - 1 + rng.normal(size=cases))

    return study


def converted(draw: Callable) -> Draw:
    def study(rng: np.random.Generator, cases: int) -> Study:
        answers, truth, machine = draw(cases, 3, rng)
        return Study(truth * 1.0, answers * 1.0, machine)

    return study


def checked_at_random(rng: np.random.Generator, s: Study) -> Study:
    return s._replace(truth=np.where(rng.random(len(s.truth)) < 0.3, s.truth, np.nan))


def audit_conflicts(rng: np.random.Generator, s: Study) -> Study:
    conflict = (s.answers.mean(axis=1) > 0.5) != (s.machine > 0.5)
    return s._replace(truth=np.where(conflict | (rng.random(len(conflict)) < 0.1), s.truth, np.nan))


def arbitrate_and_trust(rng: np.random.Generator, s: Study) -> Study:
    s = arbitrate(rng, s)
    return s._replace(truth=np.where(s.disputed, s.truth, np.nanmean(s.answers, axis=1)))


def tree_log(rng: np.random.Generator, s: Study) -> Study:
    asked = np.arange(3) < 1 + (s.answers[:, 0] != (s.machine > 0.5))[:, None]
    return s._replace(answers=np.where(asked, s.answers, np.nan))


class Design(NamedTuple):
    """Cases with all their answers, and what of them ends up in the table."""

    population: Draw
    table: Callable[[np.random.Generator, Study], Study] = lambda rng, s: s
    columns: Callable[[int], dict] = lambda cases: {}


THREE, RARE = readers(0.8, 0.8, 0.8), readers(0.8, 0.8, 0.8, prevalence=0.1)
WITH_EXPERT, FOUR_CLASSES = readers(0.8, 0.8, 0.8, 0.8, 0.3), converted(many_classes)
DESIGNS = {
    "Sound: three readers": Design(THREE),
    "Sound: 10% positive": Design(RARE),
    "Sound: a useless machine": Design(converted(World(machine=0).draw)),
    "Sound: nearly perfect raters": Design(converted(World(human=1.5, machine=1.5).draw)),
    "Sound: four classes": Design(FOUR_CLASSES),
    "Sound: a shared misreading, truth for 30%": Design(
        with_machine(lambda rng, n: studies.shared_misreading(rng, n, audited=1)), checked_at_random
    ),
    "Sound: a hard queue": Design(with_machine(studies.hard_queue)),
    "Ten like cases to a `document_id`": Design(
        converted(World(shared=1, together=10).draw),
        columns=lambda cases: {"document_id": np.arange(cases) // 10},
    ),
    "A `study` column of five values": Design(
        THREE, columns=lambda cases: {"study": np.arange(cases) % 5}
    ),
    "Audit of disputes": Design(THREE, audit_disputes),
    "Audit of disputes, four classes": Design(FOUR_CLASSES, audit_disputes),
    "Audit of unsure scores": Design(THREE, audit_unsure),
    "Audit of unsure scores, 10% positive": Design(RARE, audit_unsure),
    "Audit of conflicts with the machine": Design(THREE, audit_conflicts),
    "Agreed answers as the truth, five readers": Design(
        readers(*[0.8] * 5), lambda rng, s: adjudicate(s)
    ),
    "Agreed answers as the truth, two good readers": Design(
        readers(0.4, 0.4, 0.4), lambda rng, s: adjudicate(s._replace(answers=s.answers[:, :2]))
    ),
    "Agreed answers as the truth": Design(THREE, lambda rng, s: adjudicate(s)),
    "The first of four readers as the truth": Design(
        lambda rng, n: without_first(trust_first_reader(readers(*[0.8] * 4)(rng, n))),
        lambda rng, s: s._replace(answers=np.c_[s.truth, s.answers]),
    ),
    "An expert arbiter": Design(WITH_EXPERT, arbitrate),
    "An arbiter, and agreed answers as the truth": Design(WITH_EXPERT, arbitrate_and_trust),
    "A log of the tree": Design(THREE, tree_log),
}


def without_first(s: Study) -> Study:
    return s._replace(answers=s.answers[:, 1:])


@cache
def population(draw: Draw) -> tuple[Study, np.ndarray]:
    """Many cases, and for each the answers of three of its readers in random order."""
    rng = np.random.default_rng(2**40)
    s = draw(rng, POPULATION)
    pool = s.answers[:, :-1] if draw is WITH_EXPERT else s.answers
    order = (rng.random(pool.shape) + np.isnan(pool)).argsort(axis=1)[:, :3]
    return s, np.take_along_axis(pool, order, axis=1).T


def accuracy(draw: Draw, ds, rule: str) -> float:
    """The population's, at the threshold that `evaluate` gives for the rule."""
    s, (first, second, third) = population(draw)
    if draw is WITH_EXPERT:
        third = s.answers[:, -1]
    machine = s.machine > ds.tuned_threshold.sel(rule=rule).item() if "tpr" in ds else s.machine
    decisions = {
        "human": lambda: first,
        "machine": lambda: machine,
        "hierarchy": lambda: first * second,
        "polyarchy": lambda: np.maximum(first, second),
        "majority": lambda: np.where(first == second, first, third),
        "H+H+arbiter:2": lambda: np.where(first == second, first, third),
        "hct": lambda: np.where(first == machine, first, second),
        "H+M+arbiter:2": lambda: np.where(first == machine, first, third),
    }
    return float(np.mean(decisions[rule]() == s.truth))


def outcome(design: Design, cases: int, seed: int) -> dict[str, float]:
    rng = np.random.default_rng((seed, cases))
    table = design.table(rng, design.population(rng, cases))
    try:
        ds = tb.evaluate(tb.read_ratings(*table.tables(**design.columns(cases))), repeats=REPEATS)
    except tb.InputError:
        return {"refused": 1}
    ours = accuracy(design.population, ds, ds.subject.item())
    result = {"refused": 0, "warned": any(f.severity == Severity.WARNING for f in findings_of(ds))}
    for against in ("baseline", "machine"):
        found = ds.sel(against=against, estimate="cross_validated", measure="accuracy")
        value = ours - accuracy(design.population, ds, found.against_rule.item())
        low, high = found.difference_low.item(), found.difference_high.item()
        result |= {against: low <= value <= high, f"{against} width": high - low}
    return result


def coverage(tables: int, pattern: str = "") -> None:
    print(
        "| Design | Gain covered | Its width | Lead over the machine covered | Refused | Warned |"
    )
    print("|---" * 6 + "|")
    for name, design in DESIGNS.items():
        if re.search(pattern, name):
            by_size = [
                pd.DataFrame([outcome(design, cases, seed) for seed in range(tables)], dtype=float)
                for cases in SIZES
            ]
            means = 100 * pd.DataFrame([each.mean() for each in by_size])
            shown = [("baseline", 0), ("baseline width", 1), ("machine", 0)]
            cells = [" / ".join(f"{v:.{digits}f}" for v in means[key]) for key, digits in shown]
            cells += [f"{means[key].mean():.1f}" for key in ("refused", "warned")]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    coverage(int(sys.argv[1]) if sys.argv[1:] else 200, *sys.argv[2:3])
