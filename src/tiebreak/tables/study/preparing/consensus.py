"""Where there is no independent truth: judging some raters of a case by the others."""

from collections import Counter
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.special import comb

from tiebreak.arrays import Ints
from tiebreak.errors import InputError
from tiebreak.tables.study.answers import NONE, Answers
from tiebreak.tables.study.cases import Cases
from tiebreak.tables.study.keys import distinct, renumber
from tiebreak.tables.study.preparing.admission import SMALL

MAX_ENTRIES = 20_000_000


def against_consensus(cases: Cases) -> Cases:
    """Judge up to three raters of a case by the plurality of its other raters, over all such draws.

    A case becomes one weighted entry for each set of answers in the draw and each verdict of the
    others, a tie being shared equally. The entries of a case are one cluster.
    """
    answers = cases.answers
    pool = answers.pool
    drawn = next((n for n in (3, 2) if (pool > n).sum() >= (1 - SMALL) * (pool > 0).sum()), 1)
    if not (pool > drawn).any():
        raise InputError("consensus needs at least two raters a case: one to judge the other.")
    labels, counts = _label_counts(answers)
    variety = np.where(pool > drawn, np.count_nonzero(counts, axis=1), 0)
    if comb(variety + drawn - 1, drawn).sum() > MAX_ENTRIES:
        raise InputError(
            f"consensus would have to weigh more than {MAX_ENTRIES:,} draws of answers. "
            "Take a random sample of the cases."
        )
    found = []
    for slots in combinations_with_replacement(range(variety.max()), drawn):
        case = np.flatnonzero(variety > slots[-1])
        others, chance = counts[case], 1 / comb(pool[case], drawn)
        for slot, times in Counter(slots).items():
            chance *= comb(others[:, slot], times)
            others[:, slot] -= times
        leads = (others == others.max(axis=1, keepdims=True)) & (chance > 0)[:, None]
        which, verdict = np.nonzero(leads)
        case, share = case[which], chance[which] / leads.sum(axis=1)[which]
        found.append((case, labels[case, verdict], labels[case[:, None], slots], share))
    case, truth, draws, share = map(np.concatenate, zip(*found, strict=True))

    entry = np.arange(len(case))
    judged = replace(
        answers.for_cases(case),
        truth=truth,
        case=entry.repeat(drawn),
        rater=np.zeros(draws.size, np.int32),
        label=draws.ravel(),
        assisted=None,
        later=None,
        raters=pd.DataFrame(),
    )
    cluster = renumber(case if cases.cluster is None else cases.cluster[case])
    return Cases(cases.design, judged, entry, case, share * cases.weight[case], cluster)


def _label_counts(answers: Answers) -> tuple[Ints, Ints]:
    """The labels in each case's pool and how often each was given, as [case, slot]."""
    counted = answers.label != NONE
    if answers.later is not None:
        counted &= answers.later == 0
    case, label = answers.case[counted], answers.label[counted]
    cell, example = distinct([case, label])
    case, label = case[example], label[example]
    slot = np.arange(len(case)) - np.searchsorted(case, case)
    labels, counts = np.zeros((2, answers.n_cases, slot.max() + 1), np.int64)
    labels[case, slot], counts[case, slot] = label, np.bincount(cell)
    return labels, counts
