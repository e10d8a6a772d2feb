"""Tables that cannot tell, and input that cannot be used."""

import numpy as np
import pandas as pd
import pytest

import tiebreak as tb
from tiebreak.ranking.report import report

both_methods = pytest.mark.parametrize("method", ["clarity", "similarity"])


@both_methods
def test_raters_without_evidence_get_a_reason_and_the_rest_a_rank(crowd, read, method):
    table, _ = crowd(5)
    apart = pd.DataFrame({"loner": [1, 0, None], "a": [None, None, 1], "b": [None, None, 0]})
    table = pd.concat([table, apart.rename(index=str).astype(float)]).assign(empty=np.nan)
    ds = tb.rank(read(table), method)
    reasons = {"loner": "shares no case", "empty": "gave no answer", "a": "has one partner only"}
    for name, reason in reasons.items():
        rater = ds.sel(rater=name)
        assert np.isnan([rater[v] for v in ("score", "score_low", "score_high", "rank")]).all()
        assert rater["standing"] == reason
        assert any(name in note and reason in note for note in ds.attrs["notes"].splitlines())
    assert sorted(ds["rank"].dropna("rater")) == [1, 2, 3, 4, 5]


@both_methods
def test_panels_are_named(crowd, read, method):
    first, second = crowd(5)[0], crowd(4, seed=1)[0].add_prefix("x").add_prefix("x", axis=0)
    ds = tb.rank(read(pd.concat([first, second])), method)
    assert "2 panels that share no case" in ds.attrs["notes"]
    assert set(ds["panel"].sel(rater=second.columns).values) == {2}
    assert sorted(ds["panel_rank"].sel(rater=second.columns)) == [1, 2, 3, 4]


@both_methods
@pytest.mark.parametrize(
    ("answers", "explanation"),
    [
        ([[1, 1, 1], [0, 0, None], [1, 1, 1]], "always agrees"),
        ([[0, 0, 0], [0, 0, 0]], "always agrees"),
        ([[1, 0], [0, 0], [1, 1]], "two raters alone"),
        ([[1], [0]], "shares no case"),
    ],
)
def test_nothing_to_tell(read, tmp_path, method, answers, explanation):
    table = pd.DataFrame(answers, dtype=float).add_prefix("r").add_prefix("c", axis=0)
    ds = tb.rank(read(table, truth=table["r0"]), method)
    assert not ds["score"].count() and not ds["rank"].count()
    told = report(ds)
    assert "cannot tell" in told.summary and explanation in ds.attrs["notes"]
    told.write(tmp_path)


def test_agreement_at_chance_is_called_out(crowd, read):
    guessing = [tb.rank(read(crowd(seed=s, accuracy=(0.5, 0.5))[0])) for s in range(20)]
    assert sum(bool(ds["above_chance"]) for ds in guessing) <= 4  # 5% of 20, and three SDs
    assert "no more than chance" in report(min(guessing, key=lambda ds: ds["above_chance"])).summary
    assert tb.rank(read(crowd()[0]))["above_chance"]


@both_methods
def test_any_tiny_table_gives_a_coherent_result(crowd, read, method):
    rng = np.random.default_rng(0)
    for seed in range(12):
        table, truth = crowd(rng.integers(1, 7), rng.integers(2, 14), rng.uniform(0.3, 1.2), seed)
        table.iloc[0, 0] = 1
        known = truth.where(rng.random(len(truth)) < 0.8)
        known.iloc[0] = 1
        ds = tb.rank(read(table, truth=known), method, repeats=3)
        found = ds[["score_low", "score", "score_high"]].to_dataarray().dropna("rater").values
        assert (np.diff(found, axis=0, prepend=0, append=1) >= 0).all()
        assert (
            found.shape[1]
            == ds["rank"].count()
            == ds["standing"].isin(["above", "below", "unclear"]).sum()
        )
        assert "nan" not in report(ds).summary


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "similarty"}, "Did you mean 'similarity'"),
        ({"seed": -1}, "seed"),
        ({"repeats": 2.5}, "repeats"),
        ({"repeats": 10**9}, "repeats"),
        ({"group_size": 0}, "group_size"),
        ({"group_size": 13}, "12 ranked raters"),
        ({"threshold": 0.5}, "no machine"),
        ({"cluster": "ward"}, "ward"),
    ],
)
def test_bad_options(crowd, read, options, cause):
    with pytest.raises(tb.InputError, match=cause):
        tb.rank(read(crowd()[0]), **options)


@pytest.mark.parametrize("checkers", [["r0"], ["r0", "r1"]])
def test_the_only_check_on_everyone_does_not_vouch_for_themselves(crowd, read, checkers):
    table, _ = crowd(cases=1200, accuracy=(0.7, 0.95))
    rng, others = np.random.default_rng(1), table.columns.drop(checkers)
    first, second = (
        rng.choice(side, (1200, 1)) == np.array(table.columns) for side in (checkers, others)
    )
    ds = tb.rank(read(table.where(first | second)))
    assert set(ds["rater"][ds["score"].isnull()].values) == set(checkers)
    assert "only check" in ds.attrs["notes"]
    anyone = rng.random(table.shape).argsort().argsort() < 2
    assert tb.rank(read(table.where(anyone)))["score"].count() == 12


def test_a_rater_may_share_the_machines_name():
    table = tb.draw_decisions(p_h=0.7, p_m=0.8, humans=5, trials=200, seed=1)
    table["rater"] = table["rater"].cat.rename_categories({"H1": "machine"})
    ds = tb.rank(tb.read_ratings(table), threshold=0.5, repeats=0)
    assert ds.accuracy.sel(rater="machine (machine)") == (table.machine == table.truth).mean()
