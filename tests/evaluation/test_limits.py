"""Each cut-off of a study, from both sides."""

import numpy as np
import pytest
from simulated_tables import World

import tiebreak as tb
from tiebreak.tables.study.groups import cases_by


@pytest.mark.parametrize(("share", "objective"), [(0.33, "keep_detection"), (0.34, "accuracy")])
def test_a_class_is_rare_under_a_third(share, objective):
    ds = tb.evaluate(World().draw(60, 3, 0).read(), "hct", prevalence=share, repeats=1)
    assert ds.objective == objective


@pytest.mark.parametrize(("lacking", "listed"), [(20, True), (21, False)])
def test_a_default_rule_may_cost_a_tenth_of_the_cases(lacking, listed):
    asked = np.ones((200, 3), bool)
    asked[:lacking, 2] = False
    ds = tb.evaluate(World().draw(200, 3, 0).where(asked).read(), design="study", repeats=1)
    assert ("majority" in ds.rule) == listed


def test_a_hundred_groups_are_the_limit():
    ratings = World().draw(202, 1, 0).read(some=np.arange(202) % 100, more=np.arange(202) % 101)
    assert len(cases_by(ratings, "some")) == 100
    with pytest.raises(tb.InputError, match="limit is 100"):
        cases_by(ratings, "more")


@pytest.mark.parametrize(("raters", "assigned"), [(8, True), (9, False)])
def test_up_to_eight_raters_are_assigned(raters, assigned):
    ds = tb.evaluate(World().draw(40, raters, 0).read(), "human", repeats=1)
    assert ("assignment" in ds.dims) == assigned


def test_a_rule_has_up_to_five_thresholds_to_choose():
    study = World().draw(40, 1, 0)
    others = {f"m{i}": study.machine + np.random.default_rng(i).random(40) for i in range(5)}
    ratings = study.read(["machine", *others], **others)
    assert tb.evaluate(ratings, "m0+m1+m2+m3+m4:3", repeats=1).cv_accuracy > 0.5
    with pytest.raises(tb.InputError, match="more than 5 thresholds"):
        tb.evaluate(ratings, "MMMMMM:3")


def test_many_choices_are_searched_in_parts_with_the_same_result(monkeypatch):
    ratings = World().draw(60, 3, 0).read()
    whole = tb.advise(ratings, repeats=3, max_humans=2)
    monkeypatch.setattr("tiebreak.tables.study.searching.search._CHOICES_AT_ONCE", 20)
    parts = tb.advise(ratings, repeats=3, max_humans=2)
    assert parts.saving.values == pytest.approx(whole.saving.values)
