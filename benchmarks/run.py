"""Time every public function and command beside its rivals.

python benchmarks/run.py            all of them, into results/benchmarks.md
python benchmarks/run.py PATTERN    only those whose suite, name or size matches
"""

import compileall
import importlib
import json
import os
import platform
import re
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import psutil
from harness import Benchmark, Call

HERE = Path(__file__).parent
RESULTS = HERE.parent / "results" / "benchmarks.md"
LONG_SECONDS = 8
METHOD = """\
Written by `python benchmarks/run.py` (`make bench`). Each row runs in a process of its own, with
its rivals, on all cores. A time is the wall-clock best of up to seven runs, ours and the rivals'
taken in turn after a first run that is not counted; a call of over 8 s is run once. A command is
timed as a whole process. "Ratio" is the fastest rival's time over ours, so above 1 we are faster.
Peak memory is that of the whole process, sampled during the first run, with its imports and input.
Dask is installed here, and xarray then imports it, which adds to every command's start.
The machine is a virtual one that gives idle memory back to its host, so memory that has not been
used for some seconds is slow to touch. The rows of 49^4 cells show what that costs.
"""


def every_benchmark() -> list[tuple[str, Benchmark]]:
    suites = [path.stem for path in sorted(HERE.glob("suite_*.py"), reverse=True)]
    return [(s, b) for s in suites for b in importlib.import_module(s).benchmarks()]


def timed(call: Call) -> float:
    started = time.perf_counter()
    if callable(call):
        call()
    else:
        subprocess.run(call, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - started


def first_run(call: Call) -> tuple[float, int]:
    """The time, and the peak memory of this process or of the command's."""
    process, peak, over = psutil.Process(), 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while True:
            with suppress(psutil.Error):
                # Until it has started its program, a child shows this process's memory as its own.
                started = [p for p in process.children() if p.cmdline() != process.cmdline()]
                watched = [process] if callable(call) else started
                peak = max(peak, sum(p.memory_info().rss for p in watched))
            if over.wait(0.02):
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    seconds = timed(call)
    over.set()
    watcher.join()
    return seconds, peak


def measure(benchmark: Benchmark) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        job = benchmark.prepare(Path(folder))
        seconds, peak = first_run(job.ours)
        calls = {"": job.ours, **job.rivals}
        first = {"": seconds} | {name: timed(call) for name, call in job.rivals.items()}
        times = {name: [t] if t > LONG_SECONDS else [] for name, t in first.items()}
        for _ in range(7):
            for name, call in calls.items():
                if sum(times[name]) < 1.5:
                    if call is job.ours:
                        job.before()
                    times[name].append(timed(call))
    best = {name: min(values) for name, values in times.items()}
    return {"ours": best.pop(""), "peak": peak, "rivals": best}


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def row(benchmark: Benchmark, result: dict) -> str:
    rivals = sorted(result["rivals"].items(), key=lambda rival: rival[1])
    cells = [
        benchmark.name,
        benchmark.size,
        duration(result["ours"]),
        f"{result['peak'] / 1e6:,.0f} MB",
        ", ".join(f"{name} {duration(seconds)}" for name, seconds in rivals),
        f"{rivals[0][1] / result['ours']:.3g}" if rivals else "",
    ]
    return f"| {' | '.join(cells)} |"


def machine() -> str:
    from llvmlite import binding

    wide = "AVX-512" if binding.get_host_cpu_features().get("avx512f") else "no AVX-512"
    libraries = []
    for name in "numba", "numpy", "pandas", "xarray", "distributed", "jax", "crowd-kit":
        with suppress(PackageNotFoundError):
            libraries.append(f"{name} {version(name)}")
    return (
        f"Hardware: {psutil.cpu_count()} cores ({binding.get_host_cpu_name()}, {wide}), "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}. "
        f"Python {platform.python_version()}, {', '.join(libraries)}.\n"
    )


def main(pattern: str = "") -> None:
    # Some installers leave this out, and each command would then compile its libraries anew.
    for folder in sysconfig.get_path("purelib"), HERE.parent / "src":
        compileall.compile_dir(folder, quiet=2, workers=0)
    lines, heading = ["# Benchmarks\n", METHOD, machine()], None
    earlier = RESULTS.read_text("utf-8").splitlines() if RESULTS.exists() else []
    for index, (suite, benchmark) in enumerate(every_benchmark()):
        if suite != heading:
            heading = suite
            lines += [f"\n## {suite.removeprefix('suite_').capitalize()}\n"]
            lines += ["| What | Size | Time | Peak memory | Rivals | Ratio |", "|---" * 6 + "|"]
        if not re.search(pattern, f"{suite} {benchmark.name} {benchmark.size}"):
            lines += [
                x for x in earlier if x.startswith(f"| {benchmark.name} | {benchmark.size} |")
            ]
            continue
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        child = subprocess.run(
            [sys.executable, __file__, "--measure", str(index)],
            env=os.environ | {"PATH": path} | benchmark.environment,
            stdout=subprocess.PIPE,
        )
        if child.returncode:
            lines.append(f"| {benchmark.name} | {benchmark.size} | **failed** | | | |")
        else:
            lines.append(row(benchmark, json.loads(child.stdout.splitlines()[-1])))
        print(lines[-1], flush=True)
    RESULTS.write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(every_benchmark()[int(sys.argv[2])][1])))
    else:
        main(*sys.argv[1:])
