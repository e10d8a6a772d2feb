"""The raw draws of one cell, as a rating table. They are the very draws that a sweep scores."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tiebreak.checks import whole
from tiebreak.errors import InputError, option
from tiebreak.models.team import limits
from tiebreak.resources import free_memory, reuse_freed_memory
from tiebreak.rules import MAX_AGENTS, RuleLike
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.grid import Tile
from tiebreak.sweeps.simulators.cases import Cases, agents_of
from tiebreak.sweeps.simulators.pools import PoolSimulator, raw_pools
from tiebreak.sweeps.simulators.rules import RuleSimulator
from tiebreak.sweeps.storage.layout import in_units

_BYTES_A_ROW = 64


def draw_decisions(
    *,
    p_h: float | None = None,
    p_m: float | None = None,
    kappa_hh: float | None = None,
    kappa_hm: float | None = None,
    sens_h: float | None = None,
    spec_h: float | None = None,
    sens_m: float | None = None,
    spec_m: float | None = None,
    prevalence: float | None = None,
    roles: Mapping[str, Mapping[str, float]] | None = None,
    kappa_mm: float | None = None,
    classes: int | None = None,
    same_error_hh: float | None = None,
    same_error_hm: float | None = None,
    follow_right: float | None = None,
    follow_wrong: float | None = None,
    auc_m: float | None = None,
    threshold: float | None = None,
    low: float | None = None,
    high: float | None = None,
    kappa_basis: str | None = None,
    humans: int | None = None,
    rules: RuleLike | Sequence[RuleLike] | None = None,
    compare: Sequence[RuleLike] | Sequence[Sequence[RuleLike]] | None = None,
    model: str | None = None,
    sampler: str = "decisions",
    trials: float | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Draw cases and a team's answers to them: those that `simulate` scores with the same seed.

    Args:
        p_h, p_m, kappa_hh, kappa_hm, sens_h, spec_h, sens_m, spec_m, prevalence, roles, kappa_mm,
            classes, same_error_hh, same_error_hm, follow_right, follow_wrong, auc_m, threshold,
            low, high, kappa_basis, model: As in `simulate`, with one number each.
        humans: How many `H` answer each case; by default three, or as many as `rules` need.
        rules, compare: Every agent whom these rules may ask answers every case.
        sampler: Only "decisions" draws single answers.
        trials: The number of cases (100,000).
        seed: Without one, a fresh seed is drawn and recorded in the table's `attrs`.

    Returns:
        A table that `read_ratings` takes, with a row for each case and human: `case`, `rater`,
        `decision`, `truth` and `machine`, which is a score where `auc_m` is given. The rater H1 is
        the opinion leader. Advice adds `assisted_decision`. Roles add `role`, and a panel
        `machine2` and so on. With more than two classes, the labels are 0, 1, 2 and so on.

    Examples:
        >>> import tiebreak as tb
        >>> table = tb.draw_decisions(p_h=0.7, p_m=0.8, trials=100, seed=1)
        >>> table.shape, list(table.columns)
        ((300, 5), ['case', 'rater', 'decision', 'truth', 'machine'])
        >>> table = tb.draw_decisions(p_h=0.7, roles={"senior": {"p": 0.9}}, trials=100, seed=1)
        >>> ratings = tb.read_ratings(table)
    """
    settings = {
        "p_h": p_h,
        "p_m": p_m,
        "kappa_hh": kappa_hh,
        "kappa_hm": kappa_hm,
        "sens_h": sens_h,
        "spec_h": spec_h,
        "sens_m": sens_m,
        "spec_m": spec_m,
        "prevalence": prevalence,
        "roles": roles,
        "kappa_mm": kappa_mm,
        "classes": classes,
        "same_error_hh": same_error_hh,
        "same_error_hm": same_error_hm,
        "follow_right": follow_right,
        "follow_wrong": follow_wrong,
        "auc_m": auc_m,
        "threshold": threshold,
        "low": low,
        "high": high,
        "kappa_basis": kappa_basis,
        "rules": "majority" if rules is None else rules,
        "compare": compare,
        "model": model,
        "sampler": sampler,
        "trials": trials,
        "seed": seed,
    }
    config = Config.parse("rules", settings).seeded()
    tile = _one_cell(config)
    if config.options.mechanism()["sampler"] != "decisions":
        raise InputError(
            f"The counts sampler draws no single decisions. Leave out {option('sampler')}."
        )
    simulator = RuleSimulator(config)
    roster, team = simulator.roster, simulator.team(tile)
    humans = None if humans is None else whole("humans", humans, 1, MAX_AGENTS)
    people, machines = agents_of(roster, simulator.rules, humans)
    count = _cases_or_pools(config, len(people))
    if not team.feasible.all():
        raise InputError(f"These settings are infeasible. {limits(team.model, roster)}")
    cases = Cases(team, simulator.keys(tile)[0], count)
    advised = follow_right is not None and follow_wrong is not None and roster.machine
    return _table(config, cases.table(people, machines, advised))


def draw_pools(
    *,
    alpha: float | None = None,
    beta: float | None = None,
    cases: int | None = None,
    correlation: float = 0,
    raters: int = 10,
    pools: int = 1,
    seed: int | None = None,
) -> pd.DataFrame:
    """Draw pools of raters and their answers: those that `simulate_similarity` scores.

    Args:
        alpha, beta: Raters' accuracies are drawn from Beta(alpha, beta).
        cases: The cases that every rater of a pool answers.
        correlation: The chance of following the pool's first rater on a case.
        raters: Raters a pool.
        pools: The number of pools.
        seed: Without one, a fresh seed is drawn and recorded in the table's `attrs`.

    Returns:
        A table that `read_ratings` takes: `pool`, `case`, `rater`, `decision`, `truth` and
        `latent_accuracy`. Cases and raters are numbered on through the pools. The truth is a fair
        coin.

    Examples:
        >>> import tiebreak as tb
        >>> tb.draw_pools(alpha=6, beta=3, cases=50, raters=4, seed=1).shape
        (200, 6)
    """
    settings = {"alpha": alpha, "beta": beta, "cases": cases, "correlation": correlation}
    settings |= {"raters": raters, "pools": pools, "seed": seed}
    config = Config.parse("similarity", settings).seeded()
    work = PoolSimulator(config).work(_one_cell(config), pilot=None)
    cases, raters = (int(config.grid.values[name].max()) for name in ("cases", "raters"))
    count = _cases_or_pools(config, cases * raters)
    right, log_odds = raw_pools(work, count)
    truth = np.random.default_rng(work.keys[0]).random((count, cases, 1)) < 0.5
    columns = np.broadcast_arrays(
        np.arange(1, count + 1).reshape(count, 1, 1),
        np.arange(1, count * cases + 1).reshape(count, cases, 1),
        np.arange(1, count * raters + 1).reshape(count, 1, raters),
        (right == truth).view(np.int8),
        truth.view(np.int8),
        np.exp(-np.logaddexp(0, -log_odds))[:, None],
    )
    names = "pool", "case", "rater", "decision", "truth", "latent_accuracy"
    return _table(config, {name: x.flatten() for name, x in zip(names, columns, strict=True)})


def _one_cell(config: Config) -> Tile:
    for name, length in config.sizes.items():
        if length > 1:
            raise InputError(
                f"Raw draws are of one cell, but {name} is a sequence. Give one value."
            )
    return next(config.grid.tiles(1))


def _cases_or_pools(config: Config, rows_each: int) -> int:
    """How many are to be drawn, if their table fits in memory."""
    count = config.options.draws or 0
    rows, room = count * rows_each, free_memory()
    if rows * _BYTES_A_ROW > room:
        raise InputError(
            f"A table of {rows:,} rows needs {in_units(rows * _BYTES_A_ROW)} of memory, and "
            f"{in_units(room)} is free. Ask for fewer {config.options.DRAWS}."
        )
    reuse_freed_memory()
    return count


def _table(config: Config, columns: Mapping[str, Any]) -> pd.DataFrame:
    table = pd.DataFrame(columns, copy=False)
    table.attrs["seed"] = config.options.seed
    return table
