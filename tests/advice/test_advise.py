"""`advise`, against brute force over every order, quorum and threshold."""

import json
from itertools import combinations_with_replacement, product
from pathlib import Path

import naive_evaluation as naive
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr
from browser import browser  # noqa: F401
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from simulated_tables import World

import tiebreak as tb
from tiebreak.advice.report import advice_report
from tiebreak.output.findings import findings_of

PRICES = [(1, 5, 5), (1, 40, 90), (0.1, 300, 20), (0, 1, 1)]


def priced(prices):
    return dict(zip(["look_cost", "fp_cost", "fn_cost"], prices, strict=True))


def codes(ds):
    return [each.code for each in findings_of(ds)]


def expected_cost(positive, cost, truth, prices, prevalence):
    look, fp, fn = prices
    paid = look * cost + np.where(truth, fn * (1 - positive), fp * positive)
    return prevalence * paid[..., truth == 1].mean(-1) + (1 - prevalence) * paid[
        ..., truth == 0
    ].mean(-1)


@pytest.mark.parametrize("unbacked", [False, True])
def test_a_table_agrees_with_brute_force(unbacked):
    study = World().draw(25, 4, 0)
    outcomes = [naive.by_threshold(rule, study)[1:] for rule in naive.every_rule(3, not unbacked)]
    for prices, prevalence in product(PRICES, (0.5, 0.1)):
        least = min(
            expected_cost(*each, study.truth, prices, prevalence).min() for each in outcomes
        )
        ds = tb.advise(
            study.read(),
            **priced(prices),
            prevalence=prevalence,
            max_humans=3,
            allow_unbacked=unbacked,
            repeats=1,
        )
        plain = ds.expected_cost.to_series().filter(regex="^(?!triage/)")
        assert ds.expected_cost.sel(rule=ds.best_rule.item()) == pytest.approx(
            ds.expected_cost.min()
        )
        advised = ds.sel(rule=plain.idxmin())
        written = tb.Rule.parse(plain.idxmin()).written
        typed_back = naive.per_case(
            written, study.answers, study.machine > advised.threshold.item()
        )
        assert advised.expected_cost == pytest.approx(least)
        assert expected_cost(*typed_back, study.truth, prices, prevalence) == pytest.approx(least)


@pytest.mark.parametrize("prices", PRICES)
def test_typed_values_agree_with_brute_force(prices):
    def paid(rule):
        total = 0
        for truth, *right in product((0, 1), repeat=6):
            skill = [(0.9, 0.7)[truth]] + [(0.75, 0.85)[truth]] * 4
            chance = (0.8, 0.2)[truth] * np.where(right, skill, np.subtract(1, skill)).prod()
            machine, *humans = (truth if each else 1 - truth for each in right)
            decision, cost, _ = naive.run(rule, humans, machine)
            total += chance * (prices[0] * cost + (decision != truth) * prices[1 + truth])
        return total

    costs = {rule: paid(rule) for rule in naive.every_rule(4, backed_only=True)}
    ds = tb.advise(
        sens_h=0.85,
        spec_h=0.75,
        sens_m=0.7,
        spec_m=0.9,
        prevalence=0.2,
        max_humans=4,
        **priced(prices),
    )
    assert costs[tb.Rule.parse(ds.best_rule.item()).written] == pytest.approx(min(costs.values()))
    assert ds.saving == pytest.approx(costs["HHH:2"] - min(costs.values()))


def test_at_the_break_even_price_both_rules_cost_the_same():
    team = {"p_h": 0.8, "p_m": 0.7, "fp_cost": 20, "fn_cost": 20}
    ds = tb.advise(**team, current="human")

    def at(price):
        return tb.advise(**team, look_cost=float(price))

    costs = at(ds.break_even).expected_cost
    assert costs.sel(rule=ds.best_rule.item()) == pytest.approx(costs.sel(rule="human"))
    for edge, inwards in [(ds.lowest_price, 1.001), (ds.highest_price, 0.999)]:
        assert at(edge * inwards).best_rule == ds.best_rule != at(edge / inwards).best_rule


def test_the_frontier_is_unbeaten():
    ds = tb.advise(p_h=0.75, p_m=0.8)
    points = np.stack([-ds.cost, ds.accuracy], axis=1).round(10)
    unbeaten = [not ((points >= p).all(axis=1) & (points > p).any(axis=1)).any() for p in points]
    assert set(ds.frontier_rule.values) == set(ds.rule.values[unbeaten])


def test_kappa_on_decisions_is_converted():
    study = World(prevalence=0.3).draw(100_000, 2, 0)
    first, second = study.answers.T
    machine, right = study.machine > 0, study.answers == study.truth[:, None]
    ds = tb.advise(
        p_h=right.mean(),
        p_m=np.mean(machine == study.truth),
        prevalence=study.truth.mean(),
        kappa_hh=naive.kappa(first, second),
        kappa_hm=naive.kappa(first, machine),
        kappa_basis="decision",
    )
    assert ds.kappa_hh == pytest.approx(naive.kappa(*right.T), abs=0.005)
    assert ds.kappa_hm == pytest.approx(naive.kappa(right[:, 0], machine == study.truth), abs=0.005)


def test_the_band_for_a_human_agrees_with_brute_force():
    study, prices = World().draw(40, 3, 1), (1, 20, 30)
    ds = tb.advise(study.read(), **priced(prices), repeats=1)

    def paid(low, high):
        asked = (study.machine > low) & (study.machine <= high)
        positive = np.where(asked, study.answers.mean(axis=1), study.machine > high)
        return expected_cost(positive, asked, study.truth, prices, study.truth.mean())

    bands = combinations_with_replacement([-np.inf, *sorted(study.machine)], 2)
    assert paid(ds.band_from.item(), ds.band_to.item()) == pytest.approx(
        min(paid(*b) for b in bands)
    )


def test_typed_values_predict_what_a_large_table_shows():
    study, prices = World(prevalence=0.4).draw(40_000, 3, 0), priced((1, 20, 30))
    fit = tb.evaluate(study.read(), threshold=0).sel(fit="pooled", truth=0)
    team = {name: fit[f"fitted_{name}"].item() for name in ("p_h", "p_m", "kappa_hh", "kappa_hm")}
    typed = tb.advise(**team, kappa_basis="correctness", prevalence=0.4, **prices)
    measured = tb.advise(study.read(), prevalence=0.4, repeats=1, **prices)
    both = {"option": ["current", "deferral"]}
    # Each cost is a mean of 40,000 cases with a spread of about 8.
    xr.testing.assert_allclose(
        typed.option_expected_cost.sel(both), measured.option_expected_cost.sel(both), atol=0.12
    )


def test_the_saving_is_cross_validated_and_noise_is_called_that():
    world, prices = World(machine=0, shared=0), priced((0, 1, 1))
    results = [tb.advise(world.draw(60, 3, seed).read(), **prices, repeats=5) for seed in range(8)]
    in_sample, honest = np.mean([ds.saving for ds in results], axis=0)
    assert honest < 0 < in_sample  # no rule truly beats the majority here
    assert all(ds.saving_low.sel(estimate="cross_validated") <= 0 for ds in results)
    lucky = max(results, key=lambda ds: ds.saving.sel(estimate="in_sample"))
    found = codes(lucky)
    assert found.index("within_noise") < found.index("advised_rule")


def test_the_current_threshold_is_the_one_compared():
    study = World().draw(200, 3, 0)
    ds = tb.advise(study.read(), current="hct", current_threshold=2, repeats=2)
    positive, cost = naive.per_case("HMH:2", study.answers, study.machine > 2)
    paid = expected_cost(positive, cost, study.truth, (1, 20, 20), study.truth.mean())
    assert ds.option_expected_cost.sel(option="current") == pytest.approx(paid)
    assert ds.saving_low.min() > 0


@pytest.mark.parametrize("source", ["table", "typed"])
def test_the_command_answers_in_words_and_files(cli, tmp_path, browser, source):  # noqa: F811
    ratings, cases = World().draw(200, 5, 0).frames()
    ratings.merge(cases).to_csv(tmp_path / "table.csv", index=False)
    table = (
        [tmp_path / "table.csv", "--repeats", 5]
        if source == "table"
        else ["--p-h", 0.8, "--p-m", 0.85]
    )
    summary = cli("advise", *table, "-o", tmp_path / "out").stdout
    ds = xr.load_dataset(tmp_path / "out" / "advise.nc")
    for words in (
        "Against what you presumably do now",
        "Break-even",
        "machine alone",
        "a human if unsure",
    ):
        assert words in summary
    assert len(summary.splitlines()) <= 30
    assert json.loads(cli("advise", *table, "--json").stdout)["best_rule"] == ds.best_rule
    assert "In every 1,000 cases" in browser(tmp_path / "out" / "report.html")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "needs a table of ratings"),
        ("--p-h 80", "`--p-h 80"),
        ("--p-h 0.8 --kappa-hh 0.3", "--kappa-basis"),
        ("--p-h 0.8 --sens-h 0.7", "either `--p-h`"),
        ("--p-h 0.8 --fn-cost 10", "both `--fp-cost` and `--fn-cost`"),
        ("--p-h 0.8 --look-cost -1", "`--look-cost -1"),
        ("--p-h 0.8 --max-humans 0", "`--max-humans 0`"),
        ("--p-h 0.8 --current hct", "needs the machine's accuracy"),
        ("--p-h 0.8 --p-m 0.8 --current triage/human", "needs a table"),
        ("--p-h 0.8 --top 0.5", "`--top` needs a table"),
        ("--p-h 0.8 --kappa-prevalence 0.5", "needs a κ on decisions"),
        ("--p-h 0.8 --error-cost 3 --fp-cost 1 --fn-cost 2", "in place of `--error-cost`"),
        ("--p-h 0.8 --error-cost nowhere.csv", "cannot read"),
        ("--p-h 0.95 --kappa-hh 0.1 --kappa-basis decision", "no agents have"),
    ],
)
def test_bad_input_names_the_mend(cli, arguments, message):
    result = cli("advise", *arguments.split())
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_cheaper_constant_answer_is_said_first(public_data):
    folder = public_data / "compas"
    ratings = tb.read_ratings(folder / "ratings.csv", folder / "cases.csv")
    ds = tb.advise(ratings, fp_cost=20, fn_cost=200, repeats=2)
    assert ds.option_expected_cost.sel(option="always_positive") == pytest.approx(10.48, abs=0.005)
    assert "constant_is_cheaper" in codes(ds)[:2]
    assert "lowest expected cost" not in ds.findings.item()


@settings(max_examples=25)
@given(
    st.sampled_from([None, (5, 5), (20, 400), (300, 30)]),
    st.sampled_from([0.03, 0.5]),
    st.sampled_from([None, "machine", "polyarchy", "majority5", "HHM:2"]),
    st.sampled_from(["typed", "study"]),
    st.booleans(),
)
def test_no_dearer_rule_is_called_the_cheapest(errors, prevalence, current, source, unbacked):
    costs = dict(zip(["fp_cost", "fn_cost"], errors, strict=True)) if errors else {}
    evidence = {"p_h": 0.8, "p_m": 0.85}
    if source == "study":
        evidence = {"ratings": World().draw(150, 5, 0).read(), "repeats": 2}
    options = {"prevalence": prevalence, "current": current, "allow_unbacked": unbacked}
    ds = tb.advise(**evidence, **costs, **options, max_humans=4)
    paid = ds.option_expected_cost.to_series()
    cheaper = paid.index[paid < paid["advised"] - 1e-8]
    assert ("lowest expected cost" in ds.findings.item()) <= cheaper.empty
    assert ("constant_is_cheaper" in codes(ds)[:2]) == cheaper.str.startswith("always_").any()
    if not unbacked and cheaper.isin(["machine", "deferral", "ineligible"]).any():
        assert "ineligible_is_cheaper" in codes(ds)[:2]
    report = advice_report(ds)
    assert len(report.summary.splitlines()) <= 30
    assert "inf" not in (report.summary + report.details).replace("inform", "")


@pytest.mark.parametrize("rule", ["hct", "majority", "polyarchy", "HHM:2", "HMHH:2"])
def test_on_a_log_no_dearer_rule_is_advised(rule):
    for seed in range(3):
        log = tb.read_ratings(tb.decide(World().draw(200, 4, seed).read(), 0.3, rule))
        ds = tb.advise(log, error_cost=15, repeats=3)
        assert ds.option_rule.sel(option="current") == rule
        assert ds.saving.sel(estimate="cross_validated") >= 0


def test_kappa_is_converted_where_it_was_measured():
    team = {"p_h": 0.85, "p_m": 0.85, "kappa_hh": 0.65, "kappa_hm": 0.6, "kappa_basis": "decision"}
    study = tb.advise(**team)
    stated = tb.advise(**team, prevalence=0.05, kappa_prevalence=0.5)
    unstated = tb.advise(**team, prevalence=0.05)
    assert stated.kappa_hh == study.kappa_hh < unstated.kappa_hh - 0.2
    assert stated.prevalence == 0.05
    assert ["kappa_prevalence_assumed" in codes(ds) for ds in (stated, unstated)] == [False, True]


def test_a_flip_is_said_beside_the_threshold():
    ratings, cases = World().draw(300, 3, 0).frames()
    flipped = tb.read_ratings(ratings, cases.assign(machine=-cases.machine), flip_machine=True)
    ds = tb.advise(flipped, repeats=2)
    threshold = ds.option_threshold.sel(option="advised").item()
    assert f"Flipped (negated) scores in 'machine' above {threshold!r}" in advice_report(ds).summary


def test_figures_draw_a_result_of_format_1_in_the_users_axes():
    ds = xr.load_dataset(Path(__file__).parents[1] / "data/format-1/advise.nc")
    figure = Figure()
    costs, accuracies, prices = figure.subplots(1, 3)
    assert tb.plot.advice.frontier(ds, ax=costs) is figure
    tb.plot.advice.frontier(ds, "accuracy", ax=accuracies)
    tb.plot.advice.cost_by_price(ds, ax=prices)
    (advised,) = (line for line in costs.lines if line.get_label() == "advised")
    assert advised.get_ydata() == ds.option_expected_cost.sel(option="advised").item()
    assert accuracies.get_ylabel() == "accuracy" and len(prices.lines) > 3


def test_typed_values_take_more_classes_as_exact_does():
    team = {"p_h": 0.7, "p_m": 0.8, "kappa_hh": 0.55, "kappa_hm": 0.55, "kappa_basis": "decision"}
    team |= {"classes": 5, "same_error_hh": 0.6, "same_error_hm": 0.4, "model": "shared-difficulty"}
    ds = tb.advise(**team, error_cost=30)
    known = tb.exact(**team, rules=list(ds.rule.values))
    expected = 30 * (1 - known.accuracy) + known.cost
    assert ds.expected_cost.values == pytest.approx(expected.values)
    assert ds.best_rule == expected.idxmin()
    assert "tpr" not in ds and "always_4" in ds.option


def test_typed_labels_take_a_table_of_costs_and_give_a_policy_that_runs():
    costs = pd.DataFrame({"truth": ["*", "cat"], "decision": ["*", "dog"], "cost": [10, 70]})
    ds = tb.advise(p_h=0.8, classes=["cat", "dog", "fox"], error_cost=costs)
    assert ds.expected_cost.sel(rule="human") == pytest.approx(1 + 0.2 * (70 + 5 * 10) / 6)
    table = pd.DataFrame({"case": [1], **{name: ["fox"] for name in "abcde"}})
    assert tb.decide(table, policy=ds)["decision"].tolist() == ["fox"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": 3, "prevalence": 0.1}, "needs two classes"),
        ({"classes": 3, "fp_cost": 1, "fn_cost": 2}, "for two classes"),
        ({"classes": 3, "same_error_hh": 0.2}, "below chance"),
        ({"same_error_hh": 0.6}, "more than two"),
        ({"classes": 3, "max_humans": 10}, "up to 9"),
        ({"classes": 3, "p_m": None, "same_error_hm": 0.7}, "needs the machine's accuracy"),
        ({"classes": 1}, "from 2 to 1,000"),
        ({"classes": ["a", "b", "A"]}, "different labels"),
        ({"classes": 3, "current": "hierarchy"}, "two classes"),
    ],
)
def test_typed_classes_refuse_what_does_not_fit(options, message):
    with pytest.raises(tb.InputError, match=message):
        tb.advise(p_h=0.8, **options)


def test_the_command_takes_typed_classes(cli):
    result = cli("advise", "--p-h=0.7", "--classes=a,b,c", "--same-error-hh=0.6", "--json")
    assert result.exit_code == 0 and "always_c" in result.stdout


def test_costs_are_read_as_money_from_any_kind_of_table():
    costs = {"truth": ["1", "0"], "decision": ["0", "1"], "cost": ["$1,500.00", "20"]}
    assert tb.advise(p_h=0.8, error_cost=pa.table(costs)).fn_cost == 1500
    with pytest.raises(tb.InputError):
        tb.advise(p_h=0.8, error_cost=[[0, 1], [1, 0]])


@pytest.mark.parametrize(("labels", "most"), [(4, 14), (5, 12), (10, 11)])
def test_too_many_humans_for_so_many_different_answers(labels, most):
    answers = (np.arange(40)[:, None] + np.arange(most + 1)) % labels
    table = pd.DataFrame(answers).add_prefix("r").assign(truth=answers[:, 0]).rename_axis("case")
    ratings = tb.read_ratings(table, rater_columns=list(table)[:-1], classes=labels)
    with pytest.raises(tb.InputError, match=f"{labels} different answers.*max_humans={most}"):
        tb.advise(ratings, max_humans=15)
    with pytest.raises(tb.InputError, match=f"max_humans={most}"):
        tb.advise(ratings, max_humans=15, top=0.99)


def test_only_the_rules_that_a_table_supports_count_towards_that_limit():
    table = tb.draw_decisions(p_h=0.3, classes=10, humans=6, trials=100, seed=1)
    assert tb.advise(tb.read_ratings(table), max_humans=15, repeats=2).best_rule.item()
