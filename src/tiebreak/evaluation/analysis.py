"""`evaluate`: every rule on one table, or on each of several."""

from collections.abc import Iterable, Mapping

import xarray as xr

from tiebreak.errors import InputError, option
from tiebreak.evaluation.comparison import Comparison, shared_baseline
from tiebreak.evaluation.groups import combine
from tiebreak.evaluation.promises import procedure_for, read_policy
from tiebreak.evaluation.question import Question
from tiebreak.evaluation.results import Evaluation, evaluation
from tiebreak.evaluation.variables import VARIABLES
from tiebreak.output.files import PathLike
from tiebreak.output.variables import describe
from tiebreak.rules import Rule, RuleLike, parse_rules
from tiebreak.tables.clusters import Cluster
from tiebreak.tables.policy import EVERY_CASE, Policy
from tiebreak.tables.ratings import Ratings
from tiebreak.tables.study.groups import attempt, split
from tiebreak.tables.study.objectives import spelt_objective
from tiebreak.tables.study.settings import Settings, Table
from tiebreak.tables.study.walking.top import Scorer


def evaluate(
    ratings: Ratings | Mapping[str, Ratings],
    rules: RuleLike | Iterable[RuleLike] | None = None,
    baseline: RuleLike | None = None,
    objective: str | None = None,
    cluster: Cluster = None,
    repeats: int | None = None,
    seed: int = 0,
    *,
    prevalence: float | None = None,
    threshold: float | None = None,
    low: float | None = None,
    high: float | None = None,
    top: float | None = None,
    consensus: bool = False,
    design: str | None = None,
    truth_source: str | None = None,
    by: str | None = None,
    policy: Policy | PathLike | xr.Dataset | None = None,
) -> xr.Dataset:
    """How accurate and how costly each rule would have been on these cases, and how sure that is.

    Args:
        ratings: What `read_ratings` returns, or several of those by name.
        rules: By default, the named rules and the larger majorities that the table supports.
        baseline: What the tree is compared with. By default the majority, or the best human rule.
        objective: What a threshold is chosen by: "accuracy", "balanced_accuracy", "cost", "auc"
            or "keep_detection", which is the default where one of two classes is under a third.
        cluster: The column of cases that belong together. By default it is recognised; False for
            none.
        repeats: Of the 5-fold cross-validation. By default 1,000, and fewer on large tables.
        seed: Draws the folds.
        prevalence: The share of positive cases in practice, if the table's is another.
        threshold: A threshold that is already fixed, in place of choosing one.
        low: The score up to which a triage rule's machine decides "negative" alone.
        high: The score, or with more classes the probability, above which it decides alone.
        top: Ask only this share of the raters: the best, ranked without truth in each fold.
        consensus: Measure agreement with each case's other raters, in place of accuracy.
        design: "study", "arbitration" or "log", in place of what is recognised.
        truth_source: "independent" states that the truth does not come from these raters.
        by: A column whose groups of cases are evaluated separately, and compared.
        policy: A policy.json, or a result that holds one, to set its promise beside these cases.

    Returns:
        `cv_accuracy`, `cv_cost` and their like by `rule`; the tree's `gain` over the baseline with
        its interval; curves by `threshold`; and `findings`. With `by`, all of it is by `group`.

    Examples:
        >>> import pandas as pd, tiebreak as tb
        >>> table = pd.DataFrame(
        ...     {
        ...         "case": [1, 2, 3, 4],
        ...         "ann": [1, 0, 0, 0],
        ...         "bob": [1, 1, 1, 0],
        ...         "truth": [1, 1, 0, 0],
        ...         "machine": [0.9, 0.8, 0.3, 0.1],
        ...     }
        ... )
        >>> ds = tb.evaluate(tb.read_ratings(table), ["hct", "human"], threshold=0.5)
        >>> ds.cv_accuracy.values.tolist(), ds.cv_cost.values.tolist()
        ([1.0, 0.75], [1.25, 1.0])
    """
    settings = Settings(
        cluster=cluster,
        repeats=repeats,
        seed=seed,
        prevalence=prevalence,
        threshold=threshold,
        low=low,
        high=high,
        top=top,
        consensus=consensus,
        design=design,
        truth_source=truth_source,
    )
    question = Question(
        named=() if rules is None else parse_rules(rules),
        baseline=None if baseline is None else Rule.parse(baseline),
        objective=None if objective is None else spelt_objective(objective),
    )
    question.check_band(settings)
    promised = None if policy is None else read_policy(policy, settings)
    scorer = None if top is None else _blind_scorer()

    def compared(name: str, table: Table) -> Comparison:
        procedure = None if promised is None else procedure_for(promised, name)
        asked = question._replace(procedure=procedure)
        return Comparison.of(settings.design_of(table), asked, settings, scorer)

    if isinstance(ratings, Mapping):
        if by is not None:
            raise InputError(f"{option('by')} splits one table. Several tables are already groups.")
        for table in ratings.values():
            settings.check_table(table)
        found, skipped = attempt(ratings, lambda name, table: evaluation(compared(name, table)))
        ds = combine(found, skipped)
    elif by := by or (None if promised is None else promised.by):
        each, skipped = attempt(split(ratings, by, settings), compared)
        common = shared_baseline(list(each.values()))
        # Each is dropped once it is done, since its cross-validation is large.
        found = {name: evaluation(each.pop(name).against(common)) for name in list(each)}
        ds = combine(found, skipped).assign(policy=_policy(found, by)).assign_attrs(by=by)
    else:
        one = evaluation(compared(EVERY_CASE, ratings))
        ds = one.dataset.assign(policy=_policy({EVERY_CASE: one}, None))
    return describe(ds.assign_attrs(seed=settings.seed), "evaluation", VARIABLES)


def _policy(found: Mapping[str, Evaluation], by: str | None) -> str:
    procedures = {name: each.procedure for name, each in found.items()}
    return Policy.of(next(iter(found.values())).ratings, procedures, by).to_json().decode()


def _blind_scorer() -> Scorer:
    from tiebreak.ranking import blind_scores

    return blind_scores
