"""The simulators and the formulas, through their public functions."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from itertools import product

import numpy as np
from harness import Benchmark, Job

import tiebreak as tb

AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}
SENIOR = {"senior": {"p": 0.85, "kappa": 0.2, "price": 3}}
TRIAGE = {"low": 0.2, "high": 0.8, "rules": ["triage/hct", "hct", "majority"]}
TEAMS = {
    "roles": {"roles": SENIOR, "rules": ["H+M+senior:2", "hct", "majority"]},
    "a panel": {"kappa_mm": 0.5, "rules": ["MMHMH:3", "MMM:2", "hct"]},
    "advice": {"follow_right": 0.6, "follow_wrong": 0.4, "rules": ["assisted", "HMA:2", "hct"]},
    "1,000 classes": {"classes": 1000, "same_error_hh": 0.5, "same_error_hm": 0.4},
}
EVERYTHING = {name: x for team in TEAMS.values() for name, x in team.items()}
TEAMS["all four, nine agents"] = EVERYTHING | {"rules": "H+M+senior+H+M+senior+A+H+senior:any4"}
FIG_2B = {
    "alpha": range(1, 11),
    "beta": range(1, 11),
    "cases": [10, 25, 100],
    "correlation": [0, 0.5, 1],
}


def grid(rows, columns, low=0.6, high=0.9, kappa_hh=0.3, kappa_hm=0.2):
    axes = {"p_h": np.linspace(low, high, rows), "p_m": np.linspace(low, high, columns)}
    return axes | {"kappa_hh": kappa_hh, "kappa_hm": kappa_hm}


def rivals_cells(parameters, model="opinion-leader"):
    """The feasible cells as the rivals take them. Working these out is not in the rivals' time."""
    from tiebreak.models.agents import Skill

    names = "p_h", "kappa_hh", "p_m", "kappa_hm"
    p_h, kappa_hh, p_m, kappa_hm = (x.ravel() for x in np.meshgrid(*map(parameters.get, names)))
    fitted = tb.theory.MODELS[model]({"H": Skill(p_h, kappa_hh), "M": Skill(p_m, kappa_hm)}, {})
    human, machine = fitted.numbers["H"], fitted.numbers["M"]
    if model == "opinion-leader":
        columns = p_h, machine.if_right, machine.if_wrong, human.if_right, human.if_wrong
    else:
        columns = human.cut, human.loading, machine.cut, machine.loading
    return np.stack(columns, axis=1)[fitted.feasible()]


def decisions(parameters, trials, _):
    import rivals

    kinds = ["tree_numpy", "tree_numpy_batched", "tree_numba"] + ["tree_jax"] * bool(
        find_spec("jax")
    )
    feasible = rivals_cells(parameters)
    if trials <= 1000 and len(feasible) > 10_000:  # it makes Python calls for every cell
        kinds.remove("tree_numpy")
    if len(feasible) * trials > 5e7:  # the rows with less work show that the others are far slower
        kinds = [kind for kind in kinds if kind.startswith("tree_numpy")]
    return Job(
        partial(tb.simulate, **parameters, trials=trials, seed=1),
        {kind: partial(getattr(rivals, kind), feasible, trials) for kind in kinds},
    )


def counts(parameters, trials, _):
    import rivals

    return Job(
        partial(tb.simulate, **parameters, trials=trials, seed=1, sampler="counts"),
        {"tree_multinomial": partial(rivals.tree_multinomial, rivals_cells(parameters), trials)},
    )


def difficulty(parameters, trials, more, _):
    import rivals

    rival = partial(rivals.difficulty_numpy, rivals_cells(parameters, "shared-difficulty"), trials)
    ours = (scored(parameters) | more) if more else parameters
    return Job(
        partial(tb.simulate, **ours, trials=trials, seed=1, model="shared-difficulty"),
        {"difficulty_numpy": rival},
    )


def scored(parameters):
    """With a score that is as accurate at threshold 0.5 as the machine was."""
    from scipy.special import ndtr, ndtri

    return parameters | {"p_m": None, "auc_m": ndtr(2**0.5 * ndtri(parameters["p_m"]))}


def classes(count, _):
    import rivals

    lures, u, parameters = (0.6, 0.5), 1 / (count - 1), grid(20, 10)
    same = {"same_error_hh": lures[0] ** 2, "same_error_hm": lures[0] * lures[1]}
    ours = parameters | {name: u + (1 - u) * x for name, x in same.items()}
    rival = partial(rivals.classes_numpy, rivals_cells(parameters), 10**6, count, lures)
    return Job(
        partial(tb.simulate, **ours, classes=count, trials=10**6, seed=1),
        {"classes_numpy": rival} if count <= 128 else {},
    )


def roles(_):
    """A trial has five decisions with the senior, and four without."""
    simulate = partial(tb.simulate, **grid(30, 30), seed=1)
    rules = ["hct", "majority", "H+M+senior:2", "H+H+senior:2"]
    return Job(
        partial(simulate, roles=SENIOR, rules=rules, trials=4 * 10**6),
        {"the default rules": partial(simulate, trials=5 * 10**6)},
    )


def long_rule(model, trials, _):
    """Both sides draw 16 decisions (15 humans and the machine) for every trial of ours."""
    simulate = partial(tb.simulate, **grid(10, 10), seed=1, model=model)
    return Job(
        partial(simulate, rules=["majority15"], trials=trials),
        {"the default rules": partial(simulate, trials=4 * trials)},
    )


def pools(parameters, _):
    import rivals

    given = {"raters": 10, "pools": 2500} | parameters
    a, b = (x.ravel().astype(float) for x in np.meshgrid(given["alpha"], given["beta"]))

    def sweep(rival):
        for cases, coupling in product(given["cases"], given["correlation"]):
            rival(a, b, cases, float(coupling), given["raters"], given["pools"])

    return Job(
        partial(tb.simulate_similarity, **given, seed=1),
        {rival.__name__: partial(sweep, rival) for rival in (rivals.pool_numpy, rivals.pool_numba)},
    )


def against_generator(call, bits, _):
    """The rival only draws `bits`, the least that our call draws, and does nothing with them."""
    import numba
    import rivals

    from tiebreak.kernels.simd import BITS, repeat, total
    from tiebreak.kernels.streams import stream, words

    @numba.njit(nogil=True)
    def draw(count):
        generator, seen = stream(np.uint64(count), 0, 0), repeat(np.uint64(0))
        for _ in range(count):
            drawn, generator = words(generator)
            seen ^= drawn
        return total(seen)

    def bare():
        with ThreadPoolExecutor(rivals.CORES) as threads:
            list(threads.map(draw, [int(bits / BITS / rivals.CORES)] * rivals.CORES))

    return Job(call, {f"the bare generator ({bits / 1e9:,.0f} Gbit)": bare})


def alone(function, _, **arguments):
    return Job(partial(getattr(tb, function), **arguments))


def in_a_loop(_):
    """During a rival's turn the processor's caches go cold, which doubles one small call."""
    return Job(lambda: [tb.simulate(p_h=0.7, p_m=0.8, trials=100, seed=i) for i in range(1000)])


def cells(count):
    return f"{count:,} cell{'s' * (count > 1)}"


def benchmarks():
    headlines = [
        ("simulate", "2,500 cells × 10^6 trials", partial(decisions, grid(50, 50), 10**6)),
        ("simulate", "100,000 cells × 1,000 trials", partial(decisions, grid(250, 400), 1000)),
        ("simulate_similarity", "Fig. 2B", partial(pools, FIG_2B)),
    ]
    for name, size, prepare in headlines:
        yield Benchmark(name, size, prepare)
        yield Benchmark(name, f"{size}, AVX2 only", prepare, AVX2)
    yield Benchmark(
        "simulate",
        "10,000 cells × 10^6 trials, beside its random bits",
        partial(
            against_generator,
            lambda: tb.simulate(**grid(100, 100), trials=10**6, seed=1),
            10**10 * 4 * 8,  # eight tosses a decision
        ),
    )
    # A rater takes 256 bits, and an answer 32: twice at correlation 0.5, and at 1 for the leader.
    bits = 100 * 2500 * (9 * 10 * 256 + sum(FIG_2B["cases"]) * (10 + 20 + 11) * 32)
    fig_2b = lambda: tb.simulate_similarity(**FIG_2B, seed=1)  # noqa: E731
    yield Benchmark(
        "simulate_similarity",
        "Fig. 2B, beside its random bits",
        partial(against_generator, fig_2b, bits),
    )
    for size, parameters, trials in (
        ("1 cell × 100 trials", grid(1, 1), 100),
        ("1 cell × 10^8 trials", grid(1, 1), 10**8),
        ("400 cells × 10^6 trials", grid(20, 20), 10**6),
        ("10,000 cells × 100 trials", grid(100, 100), 100),
        ("10,000 cells × 100,000 trials", grid(100, 100), 10**5),
        ("10^6 cells × 1,000 trials", grid(1000, 1000), 1000),
        ("100,000 cells along one axis × 1,000 trials", grid(100_000, 1, 0.7, 0.8), 1000),
        ("accuracies near 1, 400 cells × 100,000 trials", grid(20, 20, 0.999, 1, 0, 0), 10**5),
        ("96% infeasible, 10,000 cells × 100,000 trials", grid(100, 100, 0, 1, 0.3, 0.94), 10**5),
    ):
        yield Benchmark("simulate", size, partial(decisions, parameters, trials))
    yield Benchmark("simulate", "1 cell × 100 trials, 1,000 calls in a loop", in_a_loop)
    for shape, trials in (
        ((1, 1), 10**9),
        ((200, 200), 10**9),
        ((500, 800), 10**9),
        ((500, 800), 10**3),
    ):
        size = f"{cells(math.prod(shape))} × 10^{math.log10(trials):.0f} trials"
        yield Benchmark("simulate, counts sampler", size, partial(counts, grid(*shape), trials))
    for side, trials in (1, 100), (10, 10**5), (10, 10**6), (100, 1000):
        size = f"{cells(side * side)} × {trials:,} trials"
        yield Benchmark(
            "simulate, shared difficulty", size, partial(difficulty, grid(side, side), trials, {})
        )
    for name, size, prepare in (
        ("shared difficulty", "AVX2 only", partial(difficulty, grid(10, 10), 10**6, {})),
        ("10 classes", "AVX2 only", partial(classes, 10)),
    ):
        yield Benchmark(f"simulate, {name}", f"10^6 trials a cell, {size}", prepare, AVX2)
    for name, more in ("a score", {"threshold": 0.4}), ("a score and triage", TRIAGE):
        prepare = partial(difficulty, grid(10, 10), 10**6, more)
        yield Benchmark(f"simulate, {name}", "100 cells × 10^6 trials", prepare)
    for count in 3, 10, 100, 1000:
        yield Benchmark(
            f"simulate, {count:,} classes", "200 cells × 10^6 trials", partial(classes, count)
        )
    yield Benchmark("simulate, roles", "900 cells, equally many decisions", roles)
    for name, team in {**TEAMS, "triage": scored(grid(51, 51)) | TRIAGE}.items():
        prepare = partial(alone, "exact", **grid(51, 51) | team, model="shared-difficulty")
        yield Benchmark("exact", f"51 × 51 cells, shared difficulty, {name}", prepare)
    every_kappa = {"kappa_hh": np.linspace(0, 1, 21), "kappa_hm": np.linspace(0, 1, 21)}
    prepare = partial(alone, "exact", **grid(51, 51, 0.5, 1) | every_kappa)
    yield Benchmark("exact", "51 × 51 × 21 × 21 cells, with their ties", prepare)
    for model, trials in ("opinion-leader", 10**7), ("shared-difficulty", 10**6):
        yield Benchmark(
            "simulate, majority of 15",
            f"{model}, equally many decisions",
            partial(long_rule, model, trials),
        )
    few = {"alpha": [2, 6], "beta": [2, 4], "cases": [25], "correlation": [0, 0.5]}
    for size, parameters in {
        "1 cell, 100 pools": {
            "alpha": [5],
            "beta": [3],
            "cases": [10],
            "correlation": [0.5],
            "pools": 100,
        },
        "8 cells, 3 raters": few | {"raters": 3},
        "8 cells, 1,000 raters, 250 pools": few | {"raters": 1000, "pools": 250},
        "8 cells, α and β below 1": few | {"alpha": [0.1, 0.5], "beta": [0.2, 0.7]},
        "8 cells, 10,000 cases, 250 pools": few | {"cases": [10_000], "pools": 250},
        "8 cells, 250,000 pools": few | {"pools": 250_000},
    }.items():
        yield Benchmark("simulate_similarity", size, partial(pools, parameters))
    for side, model in product((1, 100, 316), ("opinion-leader", "shared-difficulty")):
        prepare = partial(alone, "exact", **grid(side, side), model=model)
        yield Benchmark("exact", f"{cells(side * side)}, {model}", prepare)
    for count in 100, 100_000, 1_000_000:
        prepare = partial(alone, "draw_decisions", p_h=0.7, p_m=0.8, trials=count)
        yield Benchmark("draw_decisions", f"{count:,} trials", prepare)
    for count in 1, 2500, 25_000:
        prepare = partial(
            alone, "draw_pools", alpha=5, beta=3, cases=100, correlation=0.5, pools=count
        )
        yield Benchmark("draw_pools", f"{count:,} × 10 raters × 100 cases", prepare)
