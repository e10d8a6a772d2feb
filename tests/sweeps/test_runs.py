"""However a sweep is split, stopped or extended, it gives the same numbers."""

import json
import random
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import xarray as xr

import tiebreak as tb
from tiebreak.sweeps.storage import drafts
from tiebreak.sweeps.storage.workspace import Workspace

RULES = {"p_h": [0.6, 0.7, 1.0], "p_m": 0.8, "kappa_hh": 0.2, "trials": 40_001, "seed": 1}
POOLS = {"alpha": [2, 5], "beta": 2, "cases": [5, 9], "correlation": 0.5, "pools": 45, "seed": 1}
MANY = RULES | {
    "p_h": {"start": 0.5, "stop": 1, "num": 500},
    "p_m": {"start": 0, "stop": 1, "num": 400},
}

# A run that checkpoints at every chance, and says when it has imported and compiled.
CHILD = """
import json, sys
import tiebreak as tb
from tiebreak.cli import main
from tiebreak.sweeps.storage import drafts
drafts.CHECKPOINT_SECONDS = 0
tb.run, tb.simulate(p_h=0.7, p_m=0.8)
print(flush=True)
main(sys.argv[1:])
"""


pytestmark = pytest.mark.usefixtures("no_figures")


def one_shot(settings):
    return (tb.simulate_similarity if "alpha" in settings else tb.simulate)(**settings)


def start(settings, folder, **options):
    lines = (f"{key} = {json.dumps(value).replace(':', '=')}" for key, value in settings.items())
    (folder / "sweep.toml").write_text("\n".join(lines))
    command = [sys.executable, "-c", CHILD, "run", folder / "sweep.toml", "-o", folder / "out"]
    child = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )
    child.stdout.readline()
    return child


def wait_for_progress(folder, beyond=0):
    """Until more than so many cells are finished, or some of those that follow are begun."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        for path in folder.glob("out/sweep.unfinished/[0-9]*.state"):
            state = drafts.State.read(path)
            if state.finished + state.done.any() > beyond:
                return state.finished + 1
        time.sleep(0.005)
    pytest.fail("the run made no progress")


@pytest.mark.parametrize(
    "settings", [RULES, POOLS, RULES | {"p_h": 0.7}, RULES | {"prevalence": [0.1]}]
)
@pytest.mark.parametrize("workers", [1, 2])
def test_a_run_stores_what_simulate_returns(settings, workers, tmp_path, jobs):
    tb.run(settings, tmp_path, workers=workers)
    drawn = sum(jobs)
    xr.testing.assert_identical(tb.run(settings, tmp_path), xr.load_dataset(tmp_path / "sweep.nc"))
    assert sum(jobs) == drawn
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "sweep.nc"), one_shot(settings))


@pytest.mark.parametrize(
    ("settings", "change", "new_draws"),
    [
        (RULES, {"trials": 100_000}, 2 * 59_999),
        (RULES, {"p_h": [1.0, 0.65, 0.7, 0.6], "p_m": [0.5, 0.8]}, 4 * 40_001),
        (RULES | {"sampler": "counts"}, {"p_h": [0.5, 0.6, 0.7, 1.0]}, 40_001),
        (RULES | {"sampler": "counts"}, {"trials": 10**12}, 2 * 10**12),
        (RULES | {"model": "shared-difficulty"}, {"trials": 40_100}, 2 * 99),
        (POOLS, {"pools": 100, "raters": [4, 10]}, 4 * 55 + 4 * 100),
        (MANY | {"trials": 10, "kappa_hh": 0}, {"kappa_hh": [0], "trials": 11}, 200_000),
    ],
)
def test_extending_does_only_the_new_work(settings, change, new_draws, tmp_path, jobs):
    tb.run(settings, tmp_path)
    jobs.clear()
    extended = tb.run(settings | change | {"seed": None}, tmp_path)
    assert sum(jobs) == new_draws
    xr.testing.assert_identical(extended, one_shot(settings | change))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": 2}, "seed = 1, and the config has 2"),
        ({"p_h": [0.6, 0.8]}, "p_h = 0.7 and 1 more"),
        ({"trials": 10}, "40,001 trials"),
        ({"trials": None, "precision": 0.1}, "fewer trials than are stored"),
        ({"sampler": "counts"}, "sampler"),
        ({"rules": ["hct"]}, "rules"),
        ({"prevalence": 0.5}, "parameters"),
    ],
)
def test_a_change_that_discards_results_needs_overwrite(change, reason, tmp_path):
    tb.run(RULES, tmp_path)
    before = (tmp_path / "sweep.nc").read_bytes()
    with pytest.raises(tb.InputError, match=f"{reason}.*overwrite=True"):
        tb.run(RULES | change, tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
    xr.testing.assert_identical(
        tb.run(RULES | change, tmp_path, overwrite=True), one_shot(RULES | change)
    )


def test_other_files_and_added_variables_are_not_replaced(tmp_path):
    (tmp_path / "notes.nc").write_text("mine")
    tb.save(one_shot(RULES).assign(mine=1), tmp_path / "sweep.nc")
    for name, reason in ("notes.nc", "in the way"), ("sweep.nc", "'mine'"):
        with pytest.raises(tb.InputError, match=reason):
            tb.run(RULES | {"trials": 50_000}, tmp_path / name)


@pytest.mark.parametrize(
    "settings", [MANY | {"trials": 50}, RULES | {"trials": 10**9}, POOLS | {"pools": 10**5}]
)
def test_an_interrupted_run_is_carried_into_a_larger_one(settings, tmp_path, interrupted, jobs):
    with interrupted():
        tb.run(settings, tmp_path, workers=1)
    assert not list(tmp_path.rglob("*.nc"))
    with pytest.raises(tb.InputError, match="unfinished run"):
        tb.run(settings | {"seed": 2}, tmp_path)
    state = drafts.State.read(next(tmp_path.glob("*/*.draft")))
    larger = settings | ({"raters": [3, 10]} if "alpha" in settings else {"kappa_hm": [0.1, 0]})
    expected = one_shot(larger)
    jobs.clear()
    xr.testing.assert_identical(tb.run(larger | {"seed": None}, tmp_path), expected)
    in_all = expected["pools" if "alpha" in settings else "trials"].sum()
    assert in_all - sum(jobs) == state.finished * settings.get("trials", 0) + state.done.sum() > 0
    assert [path.name for path in tmp_path.iterdir()] == ["sweep.nc"]


def test_killed_at_random_moments(tmp_path):
    # At so few trials, most of the time goes on writing tiles and checkpoints.
    settings = MANY | {"trials": 2000, "kappa_hm": [0, 0.1, 0.2, 0.3]}
    rng, target, reached = random.Random(1), tmp_path / "out" / "sweep.nc", 0
    for _ in range(3):
        with start(settings, tmp_path) as child:
            wait_for_progress(tmp_path, beyond=reached)
            time.sleep(rng.uniform(0, 0.01))
            child.kill()
        if target.exists():  # on a very quick machine
            break
        reached = wait_for_progress(tmp_path)
    assert reached
    xr.testing.assert_identical(tb.run(settings, target), one_shot(settings))
    assert list(target.parent.iterdir()) == [target]


def test_ctrl_c_inside_one_huge_cell_keeps_its_progress(tmp_path):
    settings = RULES | {"p_h": 0.7, "trials": 10**14}
    with start(
        settings, tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as child:
        wait_for_progress(tmp_path)
        with pytest.raises(tb.InputError, match="Another run"):
            tb.run(settings, tmp_path / "out")
        child.send_signal(signal.SIGINT)
        assert child.wait(timeout=30) == 130
        assert "Traceback" not in child.stderr.read()
    state = drafts.State.read(next(tmp_path.glob("out/*/*.draft")))
    so_far = one_shot(settings | {"trials": state.done[0]})
    np.testing.assert_array_equal(state.tallies[:, 0], so_far.tally)


def test_a_full_disk_is_explained_and_resumed(tmp_path):
    settings = MANY | {"trials": 15_000, "kappa_hm": [0, 0.1]}
    with start(settings, tmp_path) as child:
        wait_for_progress(tmp_path)
        resource.prlimit(child.pid, resource.RLIMIT_FSIZE, (1000, 1000))
        assert child.wait() == 2
        assert "make room" in child.stderr.read()
    xr.testing.assert_identical(tb.run(settings, tmp_path / "out"), one_shot(settings))


def test_two_runs_cannot_share_an_output(tmp_path):
    with (
        Workspace(tmp_path / "sweep.nc").claimed(),
        pytest.raises(tb.InputError, match="Another run"),
    ):
        tb.run(RULES, tmp_path)
    assert tb.run(RULES, tmp_path).seed == 1


def test_a_failed_verification_is_an_error(tmp_path):
    ds = one_shot(RULES)
    ds["accuracy"][0, 0] = 0.1
    tb.save(ds, tmp_path / "sweep.nc")
    with pytest.raises(tb.VerificationError, match="accuracy"):
        tb.run(RULES, tmp_path)


def test_dry_run_writes_nothing_and_points_to_the_counts_sampler(tmp_path, cli):
    (tmp_path / "a.toml").write_text("p_h = [0.7, 1]\np_m = 0.8\nkappa_hh = 0.1\ntrials = 1e14")
    result = cli("run", tmp_path / "a.toml", "-o", tmp_path / "out", "--dry-run")
    for fact in "Cells: 2 ", "Infeasible: 50.0%", "File size", "Estimated time":
        assert fact in result.stdout
    assert 'sampler = "counts"' in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_log_gets_plain_lines_with_the_time_remaining(monkeypatch, capsys):
    monkeypatch.setattr("tiebreak.sweeps.execution.progress.QUIET_SECONDS", 0)
    one_shot(RULES | {"trials": 10**8})
    log = capsys.readouterr().err
    assert "% done" in log and "remaining" in log and "\r" not in log


def test_a_precision_is_extended_without_piloting_the_stored_cells(tmp_path, jobs):
    settings = POOLS | {"pools": None, "precision": 0.02}
    tb.run(settings, tmp_path)
    jobs.clear()
    extended = tb.run(settings | {"alpha": [2, 3, 5]}, tmp_path)
    assert sum(jobs) == 2 * 2048 + extended.pools.sel(alpha=3).sum()
    tighter = settings | {"alpha": [2, 3, 5], "precision": 0.01}
    xr.testing.assert_identical(tb.run(tighter, tmp_path), one_shot(tighter))
    with pytest.raises(tb.InputError, match="precision"):
        tb.run(tighter | {"precision": 0.011}, tmp_path)


def test_respelt_rules_and_the_users_attributes_survive_an_extension(tmp_path, jobs):
    tb.save(one_shot(RULES).assign_attrs(project="pilot"), tmp_path / "sweep.nc")
    jobs.clear()
    respelt = RULES | {"rules": ["HMH:2", "majority3", "human", "machine"]}
    extended = tb.run(respelt, tmp_path)
    assert not jobs
    xr.testing.assert_identical(extended, one_shot(respelt).assign_attrs(project="pilot"))


@pytest.mark.parametrize("figure", [{"x": "ph"}, {"type": "roc"}, {"measure": "speed"}])
def test_a_figure_that_cannot_be_drawn_is_refused_before_the_work(figure, tmp_path, jobs):
    with pytest.raises(tb.InputError):
        tb.run(RULES | {"figure": figure}, tmp_path)
    assert not jobs and not list(tmp_path.iterdir())


def test_a_dry_run_imports_no_matplotlib(tmp_path):
    (tmp_path / "a.toml").write_text("p_h = 0.7\np_m = 0.8")
    command = [sys.executable, "-X", "importtime", "-m", "tiebreak", "run", "a.toml", "--dry-run"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "numba" in ran.stderr and "matplotlib" not in ran.stderr
