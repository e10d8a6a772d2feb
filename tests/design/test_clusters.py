"""Which column, if any, holds the clusters."""

import numpy as np
import pytest
from simulated_tables import Study, World, many_classes

from tiebreak.tables.clusters import find_clusters

ROW = np.arange(600)
APART, IN_SIXES = World().draw(600, 3, 0), World(together=6).draw(600, 3, 0)


def column_of(study, /, **columns):
    clusters = find_clusters(study.read(**columns))
    return clusters and clusters.column


def copies(groups, size):
    return Study(*(np.repeat(part, size, axis=0) for part in World().draw(groups, 3, 0)))


@pytest.mark.parametrize(
    "names", [ROW // 6, [f"doc-{i}" for i in ROW // 6]], ids=["numbers", "text"]
)
def test_many_small_groups_of_like_cases_are_clusters_whatever_their_name(names):
    assert column_of(IN_SIXES, document_id=names) == "document_id"
    assert column_of(APART, document_id=names) is None


def test_likeness_needs_no_truth_and_no_two_classes():
    assert column_of(IN_SIXES._replace(truth=np.full(600, np.nan)), source=ROW // 6) == "source"
    study = many_classes(600, 3, 0)
    by_difficulty = np.argsort(
        (study.truth == study.answers.T).sum(axis=0), kind="stable"
    ).argsort()
    assert (
        column_of(study, source=np.random.default_rng(0).permutation(100)[by_difficulty // 6])
        == "source"
    )


def test_a_scale_is_no_cluster_however_much_it_explains():
    noise = np.random.default_rng(0).normal(size=600)
    assert column_of(APART, age=np.round(50 + 10 * APART.truth + 8 * noise).astype(int)) is None
    assert column_of(APART, percent=np.round(10 * APART.machine).astype(int)) is None
    assert column_of(IN_SIXES, size=np.repeat(noise[:100], 6)) is None


def test_the_coarsest_column_that_splits_no_like_cases_is_taken():
    assert column_of(IN_SIXES, patient=ROW // 6, study=ROW // 60) == "study"
    assert column_of(IN_SIXES, patient=ROW // 6, prompt=ROW % 5) == "patient"


# Each limit, from both sides.


def test_a_name_counts_from_five_values():
    assert [column_of(APART, study=ROW % n) for n in (4, 5)] == [None, "study"]


def test_groups_are_many_from_twenty_and_small_up_to_two_hundred():
    sizes = [(19, 5), (20, 5), (20, 200), (20, 201)]
    found = [column_of(copies(g, n), source=np.arange(g * n) // n) for g, n in sizes]
    assert found == [None, "source", "source", None]


@pytest.mark.parametrize(("run", "column"), [(6, "source"), (10, None)])
def test_neighbours_must_differ_by_a_quarter_of_the_usual(run, column):
    """Where groups come in runs of one kind, neighbours differ by 2 / run of the usual."""
    truth = ROW // (5 * run) % 2
    study = Study(truth[:, None], truth, None)
    assert column_of(study, source=ROW // 5) == column
