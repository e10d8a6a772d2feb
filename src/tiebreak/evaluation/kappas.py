"""Each rater's Cohen's κ with the other raters and with the machine, from shared cases only.

A pair is left out where either's shared answers never vary, since its κ is then 0 or undefined
however alike they are. With two classes both bases come from the same counts: on a negative case,
being right is saying no.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats
from tiebreak.models.agents import cohen_kappa
from tiebreak.output.findings import Finding, Severity, finding
from tiebreak.tables.study.answers import NONE, TIE
from tiebreak.tables.study.keys import Numbers, count_cells, distinct
from tiebreak.tables.study.study import Study
from tiebreak.tables.study.walking.outcomes import verdicts_of

BASES = ["decision", "correctness"]
_DENSE_RATERS = 2000  # the dense way holds eight counts for every pair of raters
_CELLS_AT_ONCE = 4_000_000
_LOADING = 4e8  # nanoseconds, roughly, for a kernel


class Shared(NamedTuple):
    """The answers that κ rests on, one entry each, and the truth and weight by case."""

    case: NDArray[np.int32]
    rater: NDArray[np.int32]
    label: Numbers
    truth: Numbers
    weight: Floats | None
    """Where an audit or the table gives cases unequal weights."""
    raters: int
    classes: int

    @classmethod
    def of(cls, study: Study) -> "Shared":
        """Those on the study's cases. In a log, only those that no earlier answer asked for."""
        ratings, design = study.ratings, study.design
        used, truth = np.zeros(len(ratings.cases), bool), np.zeros(len(ratings.cases), np.int16)
        used[study.cases.row], truth[study.cases.row] = True, study.cases.truth
        counts = ratings.decision != NONE
        if not used.all():
            counts &= used[ratings.case]
        if design.later is not None:
            counts &= design.later == 0
        which = slice(None) if counts.all() else counts
        weight = design.audit.weight if np.ptp(design.audit.weight[used]) else None
        columns = ratings.case[which], ratings.rater[which], ratings.decision[which]
        return cls(*columns, truth, weight, len(ratings.raters), len(ratings.classes))

    @property
    def as_right(self) -> "Shared":
        """As two classes, in which "positive" is being right."""
        right = (self.label == self.truth[self.case]).astype(np.int8)
        return self._replace(label=right, truth=np.ones_like(self.truth), classes=2)


@finding(Severity.NOTE)
def kappa_undefined(between: str, basis: str) -> str:
    what = {"decision": "on decisions", "correctness": "on being right"}[basis]
    constant = "gave the same answer" if basis == "decision" else "was right, or was wrong,"
    return (
        f"Agreement beyond chance (kappa) {what} between {between} is undefined: in every pair, "
        f"one of the two {constant} on all the cases that they share."
    )


def undefined_kappas(shared: Shared, variables: dict[str, Any]) -> list[Finding]:
    pairs = {"kappa_hh": "two raters"} if np.bincount(shared.case).max(initial=0) > 1 else {}
    pairs |= {"kappa_hm": "a rater and the machine"} if "kappa_hm" in variables else {}
    judged = BASES[: 2 - (variables["reference"] == "consensus")] if len(shared.case) else []
    return [
        kappa_undefined(between, basis)
        for name, between in pairs.items()
        for i, basis in enumerate(judged)
        if np.isnan(variables[name][1][:, i]).all()
    ]


def rater_variables(
    study: Study, shared: Shared, anchor: tuple[int, float | None] | None, kappa_hh: Floats
) -> dict[str, Any]:
    """Each rater's answers, accuracy and κs. `anchor` is the machine's column and threshold."""
    machine = np.zeros_like(shared.truth)
    if anchor is not None:
        machine[study.cases.row] = verdicts_of(study.cases.answers, *anchor)[study.cases.index]
    two, machine_two = shared, machine
    if shared.classes > 2:
        two, machine_two = shared.as_right, machine == shared.truth
    weight = None if shared.weight is None else shared.weight[shared.case]
    cell = (4 * two.truth + machine_two).astype(np.int8).take(two.case) + 2 * two.label
    counts = count_cells(two.rater, cell, (two.raters, 8), weight).reshape(-1, 2, 2, 2)
    total, right = counts.sum(axis=(1, 2, 3)), np.einsum("rttm->r", counts)
    given = total if weight is None else np.bincount(shared.rater, minlength=shared.raters)
    accuracy, kappas = right / np.where(total > 0, total, np.nan), {"kappa_hh": kappa_hh}
    if anchor is not None:
        kappas["kappa_hm"] = _kappas(counts.astype(float))
        if shared.classes > 2:
            labels = shared.label, machine[shared.case]
            kappas["kappa_hm"][:, 0] = _label_kappas(shared.rater, *labels, weight, shared.raters)
    if study.settings.consensus:  # each draw has a reference of its own, so no rater is "right"
        accuracy[:] = np.nan
        for values in kappas.values():
            values[:, 1] = np.nan
    variables: dict[str, Any] = {name: (("rater", "basis"), v) for name, v in kappas.items()}
    if (chosen := study.cases.answers.shortlist) is not None:
        variables["rater_chosen"] = "rater", chosen.chosen
    return variables | {
        "rater": study.ratings.raters.to_numpy(object),
        "basis": BASES,
        "rater_answers": ("rater", given),
        "rater_accuracy": ("rater", accuracy),
    }


def human_kappas(shared: Shared) -> Floats:
    """Each rater's mean κ over the partners with whom it is defined, as [rater, basis]."""
    total, partners = _two_class_sums(shared if shared.classes == 2 else shared.as_right)
    if shared.classes > 2:
        total[:, 0], partners[:, 0] = _label_sums(shared)
    means: Floats = total / np.where(partners > 0, partners, np.nan)
    return means


def _two_class_sums(shared: Shared) -> tuple[Floats, Floats]:
    """The sum of each rater's defined κs and their number, as [rater, basis]."""
    case, rater, label, truth, weight, raters, _ = shared
    # In nanoseconds, roughly: a matrix product, or loading a kernel and visiting the pairs.
    dense = raters**2 * (len(truth) / 15 + 200)
    sparse = _LOADING + len(case) * (30 + len(case) / len(truth))
    if raters <= _DENSE_RATERS and dense < sparse:
        kappas = _kappas(_pair_counts(shared))
        kappas[np.diag_indices(raters)] = np.nan
        return np.nansum(kappas, axis=1), (~np.isnan(kappas)).sum(axis=1).astype(float)
    from tiebreak.kernels.pairs import sum_label_kappas, sum_pair_kappas

    if weight is None:
        return sum_pair_kappas(case, rater, label.astype(np.int8), truth.astype(np.int8), raters)
    bases = (label, shared.as_right.label)
    sums = [sum_label_kappas(case, rater, v.astype(np.int16), weight, raters, 2) for v in bases]
    total, partners = np.moveaxis(np.array(sums), 0, -1)
    return total, partners


def _label_sums(shared: Shared) -> tuple[Floats, Floats]:
    """The same on decisions, for any number of classes."""
    case, rater, label, truth, weight, raters, classes = shared
    sizes = np.bincount(case)
    dense = classes * (raters**2 * (len(truth) / 40 + 10) + raters * len(truth) + 1e5)
    if raters > _DENSE_RATERS or dense > _LOADING + 3 * (sizes @ sizes):
        from tiebreak.kernels.pairs import sum_label_kappas

        weight = np.ones(len(truth)) if weight is None else weight
        return sum_label_kappas(case, rater, label.astype(np.int16), weight, raters, classes)
    said = np.full((len(truth), raters), NONE, label.dtype)
    said[case, rater] = label
    scale = np.float32(1) if weight is None else np.sqrt(weight[:, None])
    answered = (said != NONE) * scale
    total, alike, by_chance, labels = np.zeros((4, raters, raters))
    for each in np.flatnonzero(np.bincount(label)):
        gave = (said == each) * scale
        given = (gave.T @ answered).astype(float)  # by the rater, on the cases shared with each
        total += given
        alike += gave.T @ gave
        by_chance += given * given.T
        labels += given > 0
    defined = (np.minimum(labels, labels.T) > 1) & ~np.eye(raters, dtype=bool)
    kappas = (total * alike - by_chance) / np.where(defined, total**2 - by_chance, np.inf)
    return kappas.sum(axis=1), defined.sum(axis=1).astype(float)


def _label_kappas(
    pair: Numbers, first: Numbers, second: Numbers, weight: Floats | None, pairs: int
) -> Floats:
    """κ for each pair, from the two labels of each case that it shares."""
    weight = np.ones(len(pair)) if weight is None else weight
    cell, example = distinct([np.tile(pair, 2), np.r_[first, second]])
    owner = pair[example % max(len(pair), 1)]
    ones, others = (np.bincount(half, weight, len(example)) for half in np.split(cell, 2))
    varies = np.minimum(*(np.bincount(owner, each > 0, pairs) for each in (ones, others))) > 1
    total = np.where(varies, np.bincount(pair, weight, pairs), np.nan)
    by_chance = np.bincount(owner, ones * others, pairs) / total**2
    alike = np.bincount(pair, weight * (first == second), pairs) / total
    return np.asarray((alike - by_chance) / (1 - by_chance))


def _kappas(counts: Floats) -> Floats:
    """κ as [..., basis], from counts as [..., truth, one's decision, the other's]."""
    negatives, positives = counts[..., 0, :, :], counts[..., 1, :, :]
    tables = np.stack([positives + negatives, positives + negatives[..., ::-1, ::-1]], axis=-3)
    (both_no, other_only), (one_only, both_yes) = np.moveaxis(tables, (-2, -1), (0, 1))
    shared = np.maximum(both_no + other_only + one_only + both_yes, TIE)
    rates = np.array([both_yes + one_only, both_yes + other_only, one_only + other_only]) / shared
    varies = (abs(rates[:2] - 0.5) < 0.5 - TIE).all(axis=0)
    return np.where(varies, cohen_kappa(*rates), np.nan)


def _pair_counts(shared: Shared) -> Floats:
    """Shared cases as [rater, partner, truth, rater's decision, partner's]."""
    case, rater, decision, truth, weight, raters, _ = shared
    said = np.zeros((len(truth), 2 * raters), bool)
    said[case, 2 * rater + decision] = True
    counts = np.zeros((2, 2 * raters, 2 * raters))
    step = _CELLS_AT_ONCE // max(2 * raters, 1)
    for label in (0, 1):
        rows = np.flatnonzero(truth == label)
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            scale = np.float32(1) if weight is None else np.sqrt(weight[some, None])
            block = said[some] * scale
            counts[label] += block.T @ block
    return counts.reshape(2, raters, 2, raters, 2).transpose(1, 3, 0, 2, 4)
