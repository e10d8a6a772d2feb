"""Sweeps into files: running, verifying, drawing, and the command's start-up."""

import atexit
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from tempfile import mkdtemp

import numpy as np
from harness import Benchmark, Job

import tiebreak as tb
from tiebreak.resources import cores
from tiebreak.sweeps.storage import drafts

FIRST_USE = """
import tiebreak as tb
from tiebreak.cli import main
tb.simulate(p_h=0.7, p_m=0.8)
tb.simulate(p_h=0.7, p_m=0.8, sampler="counts")
tb.simulate_similarity(alpha=2, beta=1, cases=10)
ratings = tb.read_ratings(tb.draw_decisions(p_h=0.7, p_m=0.8, humans=5, trials=100))
tb.evaluate(ratings), tb.rank(ratings), tb.advise(ratings, fp_cost=9, fn_cost=9)
"""


def settings(rows, columns, trials, **options):
    def axis(count):
        return {"start": 0.6, "stop": 0.9, "num": count}

    grid = {"p_h": axis(rows), "p_m": axis(columns), "kappa_hh": 0.3, "kappa_hm": 0.2}
    return grid | {"trials": trials, "seed": 1} | options


def whole_space(count, **options):
    """The grid that the project exists for: both accuracies by both kappas."""
    accuracy, kappa = ({"start": a, "stop": b, "num": count} for a, b in ((0.5, 0.98), (0, 0.6)))
    grid = {"p_h": accuracy, "p_m": accuracy, "kappa_hh": kappa, "kappa_hm": kappa}
    return grid | {"trials": 1100, "seed": 1} | options


def only_drawing(given):
    """The rival on the feasible cells. Working out their chances is not in its time."""
    from rivals import tree_numpy_batched

    def following(p, q, kappa):
        """A follower's chance of being right, when the leader is and when it is not."""
        covariance = kappa * (p * (1 - q) + q * (1 - p)) / 2
        return q + covariance / p, q - covariance / (1 - p)

    p_h, *others = (np.linspace(**given[n]) for n in ("p_h", "p_m", "kappa_hh", "kappa_hm"))
    p_m, kappa_hh, kappa_hm = np.ix_(*others)
    slabs = []
    for p in p_h:
        columns = np.broadcast_arrays(p, *following(p, p_m, kappa_hm), *following(p, p, kappa_hh))
        cells = np.stack(columns, axis=-1).reshape(-1, 5)
        slabs.append(cells[((cells >= 0) & (cells <= 1)).all(axis=1)])
    return {
        "tree_numpy_batched": lambda: [len(tree_numpy_batched(x, given["trials"])) for x in slabs]
    }


def in_memory(given, _):
    return Job(partial(tb.simulate, **given), only_drawing(given))


def in_memory_again(given, folder):
    job = in_memory(given, folder)
    return replace(job, before=job.ours)


def bare_memory(given, _):
    """What any program pays to hold the result, after a wait as long as the rival's turn."""
    size = tb.simulate(**given | {"trials": 1}).nbytes

    def fill():
        with ThreadPoolExecutor(cores()) as threads:
            rows = np.empty((cores(), size // cores()), np.uint8)
            list(threads.map(lambda row: row.fill(1), rows))

    return Job(fill, before=partial(time.sleep, 15))


def whole_job(given, folder):
    return Job(run_command(given, folder).ours, only_drawing(given))


def write_config(folder, given):
    def toml(value):
        table = isinstance(value, dict)
        return (
            f"{{ {', '.join(f'{k} = {v}' for k, v in value.items())} }}" if table else repr(value)
        )

    path = folder / "sweep.toml"
    path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in given.items()))
    return str(path)


def run_command(given, folder, *options):
    return Job(
        ["tiebreak", "run", write_config(folder, given), "-o", str(folder), "--overwrite", *options]
    )


def stored(given, command, folder):
    path = folder / "sweep.nc"
    tb.save(tb.simulate(**given), path)
    return Job(["tiebreak", command, str(path)])


def loaded(given, action, folder):
    return Job(partial(action, tb.simulate(**given), folder))


def checkpoints(given, folder):
    def run(interval):
        drafts.CHECKPOINT_SECONDS = interval
        tb.run(given, folder, overwrite=True)

    tb.run(given | {"trials": 1}, folder)  # so that neither side pays for the imports
    return Job(partial(run, drafts.CHECKPOINT_SECONDS), {"without checkpoints": partial(run, 1e9)})


def cluster(given, folder):
    from distributed import Client

    client = Client(
        n_workers=os.cpu_count(), threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    atexit.register(client.close)
    run = partial(tb.run, given, folder, overwrite=True)
    return Job(partial(run, client=client), {"threads": run})


def first_use(folder):
    def run(cache):
        environment = os.environ | {"NUMBA_CACHE_DIR": cache()}
        subprocess.run([sys.executable, "-c", FIRST_USE], env=environment, check=True)

    run(folder.as_posix)

    return Job(
        partial(run, partial(mkdtemp, dir=folder)),
        {"compiled already": partial(run, folder.as_posix)},
    )


def benchmarks():
    yield Benchmark("tiebreak --help", "", lambda _: Job(["tiebreak", "--help"]))
    yield Benchmark("first use", "compiling every kernel", first_use)
    yield Benchmark(
        "tiebreak reproduce",
        "from nothing",
        lambda folder: Job(["tiebreak", "reproduce", "-o", str(folder), "--overwrite"]),
    )
    for name, size, prepare in (
        ("simulate", "49^4 cells × 1,100 trials", in_memory),
        ("simulate", "49^4 cells × 1,100 trials, straight after another", in_memory_again),
        ("filling idle memory", "as much as 49^4 cells take", bare_memory),
    ):
        yield Benchmark(name, size, partial(prepare, whole_space(49)))
    yield Benchmark(
        "tiebreak run", "49^4 cells × 1,100 trials", partial(whole_job, whole_space(49))
    )
    yield Benchmark(
        "tiebreak run",
        "101^4 cells × 1,100 trials, region and gain",
        partial(whole_job, whole_space(101, variables=["region", "gain"])),
    )
    sizes = {
        "25 cells": settings(5, 5, 100_000),
        "10,000 cells": settings(100, 100, 100_000),
        "100,000 cells": settings(316, 316, 100_000),
    }
    for size, given in sizes.items():
        yield Benchmark("tiebreak run", f"{size} × 100,000 trials", partial(run_command, given))
    large = settings(1500, 3000, 1000)
    yield Benchmark(
        "tiebreak run --dry-run", "4.5 million cells", lambda f: run_command(large, f, "--dry-run")
    )
    long = settings(100, 100, 5_000_000)
    yield Benchmark(
        "run, with checkpoints", "10,000 cells × 5·10^6 trials", partial(checkpoints, long)
    )
    yield Benchmark("run, on Dask", "10,000 cells × 5·10^6 trials", partial(cluster, long))
    for size, given in sizes.items():
        for command in "verify", "plot", "export":
            yield Benchmark(f"tiebreak {command}", size, partial(stored, given, command))
        for name, action in {
            "verify": lambda ds, _: tb.verify(ds),
            "save": lambda ds, folder: tb.save(ds, folder / "saved.nc"),
            "tidy": lambda ds, _: tb.tidy(ds),
        }.items():
            yield Benchmark(name, size, partial(loaded, given, action))
