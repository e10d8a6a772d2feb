"""Repeated, stratified 5-fold cross-validation."""

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Ints
from tiebreak.tables.study.keys import Numbers, joint_key

FOLDS = 5

Folds = NDArray[np.int8]
"""The fold that holds each case out, as [repeat, case]."""


def draw_folds(
    truth: Numbers, cluster: Ints | None, audited: Ints | None, repeats: int, seed: int
) -> Folds:
    """Each class is dealt evenly, within each stratum of an audit.

    A cluster stays whole, and those with several classes are a stratum of their own.
    """
    stratum = 2 * truth.astype(np.int64)
    if cluster is not None:
        first = np.empty(cluster.max() + 1, np.int64)
        first[cluster] = stratum
        stratum = np.where(np.bincount(cluster, stratum != first[cluster]) > 0, 1, first)
    elif audited is not None:
        stratum = joint_key([stratum, audited])
    rng = np.random.default_rng(seed)
    folds = np.empty((repeats, len(stratum)), np.int8)
    narrow = stratum.astype(np.min_scalar_type(stratum.max()))  # which NumPy sorts by radix
    in_order, dealt = np.argsort(narrow, kind="stable"), 0
    for size in np.bincount(stratum):
        if size:
            hand = np.tile((dealt + np.arange(size)) % FOLDS, (repeats, 1))
            folds[:, in_order[dealt : dealt + size]] = rng.permuted(hand, axis=1)
            dealt += size
    return folds if cluster is None else folds[:, cluster]


def held_out(folds: Folds) -> Ints:
    """The cases that each training set holds out, as [set, slot], padded with one past the last."""
    repeats, cases = folds.shape
    sizes = np.stack([np.count_nonzero(folds == fold, axis=1) for fold in range(FOLDS)], axis=1)
    held = np.full((repeats * FOLDS, sizes.max()), cases)
    held[np.arange(sizes.max()) < sizes.reshape(-1, 1)] = folds.argsort(kind="stable").ravel()
    return held


def held_out_by(folds: Folds) -> Ints:
    """The training set that holds each case out, as [repeat, case]."""
    return FOLDS * np.arange(len(folds))[:, None] + folds
