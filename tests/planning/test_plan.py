import json

import numpy as np
import pytest
from browser import browser  # noqa: F401
from study_plan import share_shown

import tiebreak as tb
from tiebreak.output.findings import findings_of
from tiebreak.planning.power import Differences, Power

TEAM = {"p_h": 0.7, "p_m": 0.85, "kappa_hh": 0.2, "kappa_hm": 0.1}
MODEL = {"model": "shared-difficulty"}


def codes(ds):
    return {finding.code for finding in findings_of(ds)}


def test_power_is_that_of_evaluate_on_drawn_tables():
    planned = tb.plan(**TEAM, cases=50, raters=5).power.item()
    assert abs(share_shown(TEAM, 50, 5, 60) - planned) < 3.5 * np.sqrt(planned * (1 - planned) / 60)


def test_power_is_that_of_a_t_test_case_by_case():
    """The twin draws every case, and writes the interval out."""
    from scipy import stats

    values, chances = np.array([-1, 0, 1 / 3, 1]), np.array([0.02, 0.85, 0.08, 0.05])
    drawn = np.random.default_rng(1).choice(values, (20_000, 60), p=chances)
    error = np.hypot(stats.sem(drawn, axis=1), (drawn == 0).mean(1) / 2 / 60)
    twin = (drawn.mean(1) > stats.t.ppf(0.975, 59) * error).mean()
    ours = Power(Differences(values, chances, np.array([0.5, 0.5])), 20_000, (1,)).at(60)
    assert abs(ours - twin) < 4 * np.sqrt(2 * twin * (1 - twin) / 20_000)


def test_a_table_of_one_class_shows_nothing():
    certain = Differences(np.ones(1), np.ones(1), np.array([0.99, 0.01]))
    assert Power(certain, 100, (1,)).at(50) == pytest.approx(1 - 0.99**50)


def test_the_cases_needed_reach_the_power_whatever_sizes_are_listed():
    ds = tb.plan(**TEAM, cases=[10, 20], raters=[2, 3, 10], power=0.9, studies=2000)
    assert ds.sel(raters=2).power.isnull().all() and ds.cases_needed.sel(raters=2).isnull()
    needed = int(ds.cases_needed.sel(raters=3))
    at = tb.plan(**TEAM, cases=[needed - 1, needed], raters=[2, 3, 10], power=0.9, studies=2000)
    assert (at.power.sel(raters=3) >= 0.9).values.tolist() == [False, True]
    np.testing.assert_array_equal(at.cases_needed, ds.cases_needed)
    assert ds.cheapest_cases * ds.cheapest_raters == ds.ratings_needed.min()


@pytest.mark.parametrize(
    ("team", "compare"),
    [
        ({"p_m": 0.8, "roles": {"senior": {"p": 0.9}}}, ("H+M+senior:2", "majority")),
        ({"p_m": 0.8, "kappa_mm": 0.4}, ("MMH:2", "majority")),
        ({"p_m": 0.8, "classes": 10, "same_error_hh": 0.4}, ("HMHH:any2", "majority")),
        ({"p_m": 0.8, "follow_right": 0.6, "follow_wrong": 0.5}, ("hct", "assisted")),
        ({"auc_m": 0.9, "low": 0.2, "high": 0.8, "threshold": 0.4}, ("triage/hct", "human")),
        ({"prevalence": 0.2}, ("hierarchy", "human")),
    ],
)
def test_the_drawn_cases_have_the_exact_gain_of_any_pair(team, compare, monkeypatch):
    drawn = []
    monkeypatch.setattr(Differences, "with_gain", lambda self, _: drawn.append(self) or self)
    ds = tb.plan(p_h=0.7, kappa_hh=0.2, **team, compare=compare, cases=50, raters=25, studies=100)
    gain = tb.exact(p_h=0.7, kappa_hh=0.2, **team, **MODEL, rules=compare, compare=compare).gain
    assert ds.gain.item() == pytest.approx(gain.item())
    assert abs(drawn[0].gain - gain) < 4 * np.sqrt(drawn[0].variance / 40_000)


def test_tilting_reaches_the_gain_and_keeps_the_values():
    drawn = Differences.of(np.r_[np.linspace(-1, 1, 500), np.zeros(500)], np.ones(1000), np.ones(1))
    tilted = drawn.with_gain(0.1)
    assert len(drawn.values) == 65 and drawn.variance == pytest.approx(1 / 6, rel=0.01)
    assert (tilted.gain, tilted.chances.sum()) == pytest.approx((0.1, 1))


def test_a_loss_cannot_be_shown_to_be_a_gain():
    ds = tb.plan(p_h=0.8, p_m=0.7, cases=1000, raters=3)
    assert ds.cases_needed.isnull() and ds.power < 0.01 and "no_gain" in codes(ds)


def test_a_kappa_on_decisions_is_converted_as_in_sweeps():
    team = TEAM | {"kappa_hh": 0.4, "kappa_hm": 0.4, "kappa_basis": "decision"}
    ds = tb.plan(**team, cases=50, raters=3, studies=100)
    assert ds.gain.item() == pytest.approx(tb.exact(**team, **MODEL).gain.item())


def test_a_large_pilot_plans_like_its_team_and_clusters_need_more():
    table = tb.draw_decisions(**TEAM, **MODEL, trials=20_000, seed=1)
    sizes = {"cases": 100, "raters": [3, 8], "studies": 4000}
    typed, piloted = tb.plan(**TEAM, **sizes), tb.plan(tb.read_ratings(table), **sizes)
    assert piloted.cases_needed.values == pytest.approx(typed.cases_needed.values, rel=0.2)

    some = table[table.case <= 3000].assign(patient_id=table.case)
    twice = some.loc[some.index.repeat(2)]
    twice = twice.assign(case=2 * twice.case + np.arange(len(twice)) % 2)
    alone, paired = (tb.plan(tb.read_ratings(each), **sizes) for each in (some, twice))
    assert paired.cases_needed.values == pytest.approx(2 * alone.cases_needed.values, rel=0.07)


def test_a_pilot_plans_rules_of_named_raters_with_its_own_panel():
    pilot = tb.read_ratings(tb.draw_decisions(**TEAM, **MODEL, humans=4, trials=60, seed=3))
    ds = tb.plan(pilot, compare=("H1+M+H2:2", "majority"), cases=100)
    assert ds.raters.values.tolist() == [4] and "pilots_own_panel" in codes(ds)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"raters": 2}, "need 3 raters"),
        ({"power": 80}, "such as 0.8"),
        ({"compare": "hct"}, "two rules"),
        ({"compare": ("hct", "HMH:2")}, "one rule twice"),
        ({"cases": [100, 0]}, "cases = 0"),
        ({"p_h": None}, "pilot table, or"),
        ({"p_m": None, "kappa_hm": None}, "p_m"),
        ({"kappa_hh": 0.01, "kappa_basis": "decision"}, "infeasible.*on being right"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(tb.InputError, match=message):
        tb.plan(**TEAM | changes)


def test_the_command(cli, tmp_path, browser):  # noqa: F811
    typed = ["--p-h=0.7", "--p-m=0.8", "--roles=senior:p=0.9", "--raters=3,5", "--cases=50,200"]
    result = cli("plan", *typed, "--compare", "H+M+senior:2", "hct", "--json", "-o", tmp_path)
    facts = json.loads(result.stdout)
    assert [row["cases"] for row in facts["power_by_size"]] == [50, 50, 200, 200]
    assert facts["findings"][0]["text"] in browser(tmp_path / "report.html")

    cli("example", tmp_path)
    tables = [tmp_path / "ratings.csv", "--cases", tmp_path / "cases.csv"]
    result = cli("plan", *tables, "--cases=100", "--raters=3", "--studies=500")
    assert result.exit_code == 0 and "The gain is the pilot's, on 800 cases" in result.stdout
    assert cli("plan", *tables, "--p-h=0.7").exit_code == 2


@pytest.mark.parametrize(
    "compare", ["--compare hct human", "--compare hct,human", "--compare=hct,human"]
)
def test_the_summary_has_the_sizes_asked_for_and_the_next_command(cli, compare):
    typed = f"--p-h 0.7 --p-m 0.8 --raters 2 --cases 1234 --studies 100 {compare}"
    printed = cli("plan", *typed.split()).stdout
    assert "1,234" in printed and printed.endswith("--rule hct --baseline human\n")


@pytest.mark.parametrize(
    ("typed", "missing"),
    [
        ("", "`--p-m`"),
        ("--p-m 0.8 --threshold 0.4", "`--auc-m`"),
        ("--p-m 0.8 --compare HMM:2,human", "`--kappa-mm`"),
        ("--p-m 0.8 --compare assisted,human --follow-right 0.5", "`--follow-wrong`"),
        ("--p-m 0.8 --compare triage/human,human", "`--auc-m`"),
        ("--auc-m 1.8", "`--auc-m` = 1.8"),
        ("--p-m 0.8 --classes 1", "`--classes` = 1"),
        ("--p-m 0.8 --roles senior:kappa=0.1", "`--roles senior:p` is missing"),
    ],
)
def test_settings_are_named_as_options(cli, typed, missing):
    said = cli("plan", "--p-h=0.7", *typed.split()).stderr
    assert missing in said and "_" not in said


def test_the_result_says_which_team_it_assumed():
    typed = tb.plan(p_h=0.7, p_m=0.8, kappa_hh=0.2, cases=100, raters=3, studies=100)
    assert (
        "human accuracy 0.7, machine accuracy 0.8, κ of two humans 0.2."
        in findings_of(typed)[-1].text
    )
