"""What is stored is never lost or corrupted, whatever has been done to it in between."""

import errno
import fcntl
import os
import pickle
import subprocess
import sys

import netCDF4
import numpy as np
import pytest
import xarray as xr

import tiebreak as tb
from tiebreak.output import results
from tiebreak.output.results import open_result
from tiebreak.sweeps.figures import publishing
from tiebreak.sweeps.simulators.rules import RuleSimulator
from tiebreak.sweeps.storage import memory
from tiebreak.sweeps.storage.unfinished import latest
from tiebreak.sweeps.storage.workspace import Workspace

SMALL = {"p_h": [0.6, 0.7], "p_m": [0.7, 0.8], "kappa_hh": [0.1, 0.3], "trials": 5000, "seed": 1}
LARGER = SMALL | {"p_h": [0.65, 0.7, 0.6]}
LONG = SMALL | {"trials": 10**8}
MANY = SMALL | {name: np.linspace(0.5, 0.9, 190) for name in ("p_h", "p_m")} | {"trials": 20}

undrawn = pytest.mark.usefixtures("no_figures")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def write_config(path, settings):
    path.write_text("".join(f"{key} = {value!r}\n" for key, value in settings.items()))
    return path


@undrawn
@pytest.mark.parametrize(
    "edit",
    [
        lambda ds: ds.sortby("event"),
        lambda ds: ds.sortby("rule").sortby("p_m", ascending=False),
        lambda ds: ds.transpose(),
        lambda ds: ds.sel(rule="hct").drop_vars("cost"),
    ],
)
def test_a_rearranged_result_is_read_by_label(edit, tmp_path, jobs):
    tb.save(edit(tb.simulate(**SMALL)), tmp_path / "sweep.nc")
    jobs.clear()
    extended = tb.run(LARGER, tmp_path)
    assert sum(jobs) == 4 * 5000
    xr.testing.assert_identical(extended, tb.simulate(**LARGER))


@undrawn
@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda ds: ds.mean("kappa_hh", keep_attrs=True), "kappa_hh is missing"),
        (lambda ds: ds.mean("kappa_hh", keep_attrs=True).assign_coords(kappa_hh=0.1), "whole"),
        (lambda ds: ds.sum("kappa_hh", keep_attrs=True).assign_coords(kappa_hh=0.1), "cannot be"),
        (lambda ds: ds.assign_coords(p_m=[0.8, 0.7]), "cannot be extended"),
        (lambda ds: ds.assign_coords(event=ds.event.values[::-1]), "cannot be extended"),
        (lambda ds: ds.isel(event=slice(1, None)), "lacks some"),
    ],
)
def test_an_altered_result_is_not_built_on(edit, reason, tmp_path):
    tb.save(edit(tb.simulate(**SMALL)), tmp_path / "sweep.nc")
    before = (tmp_path / "sweep.nc").read_bytes()
    with pytest.raises(tb.InputError, match=reason):
        tb.run(LARGER, tmp_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@undrawn
@pytest.mark.parametrize("small_bytes", [0, results.SMALL_BYTES])
def test_added_coordinates_and_attributes_survive_an_extension(
    small_bytes, tmp_path, interrupted, monkeypatch
):
    monkeypatch.setattr(results, "SMALL_BYTES", small_bytes)
    ds = tb.simulate(**SMALL).assign_coords(
        site="north", grade=("p_h", ["junior", "senior"]), wage=("p_h", [20, 30], {"units": "EUR"})
    )
    ds["gain"].attrs["comment"] = "see the protocol"
    tb.save(ds.assign_coords(colour=("rule", list("rgbk"))), tmp_path / "sweep.nc")
    with interrupted():
        tb.run(LARGER, tmp_path)
    extended = tb.run(LARGER, tmp_path)
    assert extended.grade.values.tolist() == ["", "senior", "junior"]
    np.testing.assert_array_equal(extended.wage, [np.nan, 30, 20])
    assert (extended.site, extended.colour[1], extended.wage.units) == ("north", "g", "EUR")
    assert extended.gain.comment == "see the protocol"


@undrawn
def test_a_result_that_fails_verification_replaces_nothing(tmp_path, faulty):
    first = tb.run(SMALL, tmp_path)
    faulty(lambda tallies, _: tallies // 2)
    for overwrite in False, True:
        with pytest.raises(tb.VerificationError, match=r"sweep.nc is unchanged.*failed\.nc"):
            tb.run(LARGER, tmp_path, overwrite=overwrite)
        xr.testing.assert_identical(xr.load_dataset(tmp_path / "sweep.nc"), first)
    assert not tb.verify(tmp_path / "sweep.unfinished" / "failed.nc").passed


@undrawn
@pytest.mark.parametrize("model", ["opinion-leader", "shared-difficulty"])
@pytest.mark.parametrize(
    "more",
    [
        {"rules": ["majority5", "hct", "majority", "human", "machine", "MHH:1"]},
        {"compare": [("hct", "majority"), ("hct", "human")], "p_h": [0.5, 0.6, 0.7]},
    ],
)
def test_a_rule_or_comparison_is_added_and_the_old_numbers_stay(model, more, tmp_path):
    config = SMALL | {"model": model, "kappa_hm": 0.05}
    old, new = tb.run(config, tmp_path), tb.run(config | more, tmp_path)
    xr.testing.assert_identical(new, tb.simulate(**config | more))
    xr.testing.assert_equal(new.accuracy.sel(rule=old.rule, p_h=old.p_h), old.accuracy)


@undrawn
def test_a_rule_that_would_change_old_numbers_is_refused(tmp_path, faulty):
    more = {"rules": ["hct", "majority", "human", "machine", "majority5"]}
    tb.run(SMALL | {"sampler": "counts"}, tmp_path / "counts.nc")
    with pytest.raises(tb.InputError, match="would draw other numbers"):
        tb.run(SMALL | more | {"sampler": "counts"}, tmp_path / "counts.nc")
    first = tb.run(SMALL, tmp_path)
    faulty(lambda tallies, _: tallies + 1)
    with pytest.raises(tb.InputError, match="would change numbers"):
        tb.run(SMALL | more, tmp_path)
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "sweep.nc"), first)


@undrawn
def test_more_variables_are_derived_without_drawing(tmp_path, jobs):
    few = tb.run(SMALL, tmp_path, variables=["region", "gain"])
    assert set(few) == {"region", "gain", "tally", "trials", "feasible"}
    assert few.format_version == 2 and tb.verify(few).tests == tb.verify(tb.derive(few)).tests > 0
    whole = tb.simulate(**SMALL)
    jobs.clear()
    xr.testing.assert_equal(tb.derive(tmp_path / "sweep.nc"), whole)
    assert "cost" in tb.run(SMALL | {"variables": ["region", "gain", "cost"]}, tmp_path)
    xr.testing.assert_identical(tb.run(SMALL, tmp_path), whole)
    xr.testing.assert_identical(tb.run(SMALL, tmp_path, variables="gain"), whole)
    assert not jobs
    with pytest.raises(tb.InputError, match="Did you mean 'region'"):
        tb.run(SMALL, tmp_path, variables=["regions"])


@undrawn
def test_restoring_a_mistyped_config_gives_the_result_back(tmp_path, interrupted, jobs, capsys):
    first = tb.run(SMALL, tmp_path)
    with interrupted():
        tb.run(SMALL | {"trials": 10**13}, tmp_path)
    jobs.clear()
    xr.testing.assert_identical(tb.run(SMALL, tmp_path), first)
    assert "another config's unfinished run" in capsys.readouterr().err
    tb.run(SMALL | {"trials": 6000}, tmp_path)
    assert sum(jobs) == 8 * 1000 and names(tmp_path) == ["sweep.nc"]


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def zero_some_tallies(path):
    with netCDF4.Dataset(path, "r+") as file:
        file["tally"][0, 0] = 0


@undrawn
@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("state", cut_short),
        ("state", lambda path: path.write_bytes(b"")),
        ("draft", cut_short),
        ("draft", zero_some_tallies),
    ],
)
def test_a_damaged_checkpoint_is_disposable(
    suffix, damage, overwrite, tmp_path, interrupted, capsys
):
    with interrupted(lambda state: state.finished):
        tb.run(MANY, tmp_path)
    damage(next(tmp_path.glob(f"*/*.{suffix}")))
    xr.testing.assert_identical(tb.run(MANY, tmp_path, overwrite=overwrite), tb.simulate(**MANY))
    assert capsys.readouterr().err.count("is damaged") == 1 and names(tmp_path) == ["sweep.nc"]


def test_files_that_tiebreak_did_not_write_are_never_replaced(tmp_path, cli):
    config = write_config(tmp_path / "study.toml", SMALL | {"kappa_hh": 0})
    (tmp_path / "study.pdf").write_text("my paper")
    result = cli("run", config, "-o", tmp_path, "--overwrite")
    assert result.exit_code == 0 and "study.pdf" in result.stderr
    assert (tmp_path / "study.pdf").read_text() == "my paper"
    assert names(tmp_path) == [f"study.{end}" for end in ("nc", "pdf", "png", "svg", "toml")]
    xr.Dataset({"rain": ("day", [1, 2])}).to_netcdf(tmp_path / "study.nc")
    result = cli("run", config, "-o", tmp_path, "--overwrite")
    assert result.exit_code == 2 and "did not write it" in result.stderr
    assert "rain" in xr.load_dataset(tmp_path / "study.nc")


@undrawn
def test_a_result_that_was_cut_short_is_still_ours(tmp_path):
    tb.run(SMALL, tmp_path)
    cut_short(tmp_path / "sweep.nc")
    with pytest.raises(tb.InputError, match="overwrite=True"):
        tb.run(SMALL, tmp_path)
    assert tb.run(SMALL, tmp_path, overwrite=True).seed == 1


@undrawn
def test_an_extension_keeps_the_mode_and_writes_through_a_link(tmp_path):
    real, link = tmp_path / "disk" / "real.nc", tmp_path / "sweep.nc"
    tb.run(SMALL, real)
    real.chmod(0o600)
    link.symlink_to(real)
    tb.run(LARGER, tmp_path)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600
    assert xr.load_dataset(real).sizes["p_h"] == 3 and names(real.parent) == ["real.nc"]


def test_home_is_understood_in_every_path(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "points.csv").write_text("p_h\n0.6\n0.7\n")
    write_config(tmp_path / "a.toml", {"points": "~/points.csv", "p_m": 0.8, "trials": 10})
    tb.save(tb.run("~/a.toml", "~/out"), "~/b.nc")
    assert cli("verify", "~/b.nc").exit_code == cli("export", "~/b.nc").exit_code == 0
    assert cli("plot", "~/b.nc", "--output=~/c.svg").exit_code == 0
    assert names(tmp_path) == ["a.toml", "b.csv", "b.nc", "c.svg", "out", "points.csv"]


@pytest.mark.parametrize("command", ["verify", "plot", "run", "export"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda ds: ds.rename(p_h="human"),
        lambda ds: ds.rename(kappa_hh="kappa"),
        lambda ds: xr.concat([ds, ds], "p_h"),
        lambda ds: xr.concat([ds, ds], "repeat"),
        lambda ds: ds.isel(p_h=[]),
        lambda ds: ds.assign_attrs(options="{"),
        lambda ds: ds.assign_attrs(options='{"rules": 3}'),
        lambda ds: xr.Dataset(),
    ],
)
def test_an_unusable_result_gets_status_2(command, edit, tmp_path, cli):
    tb.save(edit(tb.simulate(**SMALL)), path := tmp_path / "a.nc")
    status = cli(command, path, *["-o", tmp_path] * (command == "run")).exit_code
    assert status == 2 or (command, status) == ("export", 0)  # a table needs only labels


@undrawn
def test_a_live_run_and_a_disk_without_locks_are_named(tmp_path, cli, monkeypatch):
    config = write_config(tmp_path / "a.toml", SMALL)
    with Workspace(tmp_path / "a.nc").claimed():
        result = cli("run", config, "-o", tmp_path, "--dry-run")
    assert result.exit_code == 2 and "Another run is writing" in result.stderr

    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", no_locks)
    result = cli("run", config, "-o", tmp_path)
    assert result.exit_code == 2 and "has no file locks" in result.stderr
    assert names(tmp_path) == ["a.toml"]


def test_the_memory_check_is_of_what_this_process_may_use(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 5_000_000)
    with pytest.raises(tb.InputError, match=r"5\.0 MB is free"):
        tb.simulate(**MANY)


@undrawn
@pytest.mark.parametrize("config", [MANY, LONG])
def test_an_unfinished_sweep_shows_what_it_has(config, tmp_path, interrupted, monkeypatch):
    monkeypatch.setattr(results, "SMALL_BYTES", 10**6)
    with interrupted(lambda state: state.finished or (state.done == 10**8).any()):
        tb.run(config, tmp_path)
    whole = tb.simulate(**config)
    with latest(tmp_path / "sweep.nc") as ds:
        reached, waiting = ds.trials == config["trials"], ds.trials == 0
        assert ds.unfinished and reached.any() and waiting.any() and ds.feasible.all()
        xr.testing.assert_equal(ds.accuracy.where(reached), whole.accuracy.where(reached))
        assert ds.gain.where(waiting).isnull().all()
        assert ds.tally[1, 0, 0, 0] == whole.tally[1, 0, 0, 0]


def test_plotting_a_sweep_that_has_no_file_yet(tmp_path, interrupted, cli):
    with interrupted():
        tb.run(LONG, tmp_path)
    assert cli("plot", tmp_path / "sweep.nc", "-o", tmp_path / "a.svg").exit_code == 0
    assert "Not finished yet" in (tmp_path / "a.svg").read_text()
    assert cli("plot", tmp_path / "sweep.unfinished", "-o", tmp_path / "a.html").exit_code == 0


THREADS = """
import sys
from concurrent.futures import ThreadPoolExecutor
import xarray as xr
import tiebreak as tb
from tiebreak.output import results
from tiebreak.sweeps import running
running.draw = lambda *_: None
for results.SMALL_BYTES in 0, results.SMALL_BYTES:
    path = f"shared{results.SMALL_BYTES}.nc"
    tb.run({"p_h": [0.6, 0.7], "p_m": 0.8, "seed": 1}, path)
    with xr.open_dataset(path):
        assert all(tb.verify(path) for _ in range(3))
    xr.load_dataset(path).drop_encoding().to_netcdf(f"plain-{path}")  # as version 0.1 wrote it
    with xr.open_dataset(f"plain-{path}"):
        assert all(tb.verify(f"plain-{path}") for _ in range(3))
def work(seed):
    config = {"p_h": [0.6, 0.7], "p_m": 0.8, "trials": 100, "seed": seed}
    tb.run(config, f"run{seed}.nc")
    tb.save(tb.run(config | {"trials": 200}, f"run{seed}.nc"), f"saved{seed}.nc")
    return tb.verify(f"saved{seed}.nc").passed
with ThreadPoolExecutor(8) as threads:
    sys.exit(not all(threads.map(work, range(16))))
"""


def test_calls_from_several_threads_and_on_a_file_that_is_open_already(tmp_path):
    subprocess.run([sys.executable, "-c", THREADS], cwd=tmp_path, check=True)


def test_a_lazy_result_can_be_pickled_chunked_and_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "SMALL_BYTES", 0)
    pytest.importorskip("dask")
    tb.save(ds := tb.simulate(**SMALL), tmp_path / "a.nc")
    with open_result(tmp_path / "a.nc") as lazy, pickle.loads(pickle.dumps(lazy)) as copy:
        tb.save(copy.chunk(p_h=1), tmp_path / "b.nc")
        assert tb.verify(copy.chunk(p_h=1)).passed
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "b.nc"), ds)


def test_saving_other_points_does_not_replace_the_stored_ones(tmp_path):
    tb.save(tb.exact(points={"p_h": [0.6, 0.7], "p_m": [0.7, 0.8]}), tmp_path / "a.nc")
    with pytest.raises(tb.InputError, match="overwrite"):
        tb.save(tb.exact(points={"p_h": [0.6, 0.7], "p_m": [0.8, 0.7]}), tmp_path / "a.nc")
    tb.save(tb.exact(points={"p_h": [0.6, 0.7, 0.6], "p_m": [0.7, 0.8, 0.8]}), tmp_path / "a.nc")


@undrawn
def test_cells_at_a_precision_keep_their_draws_though_the_formulas_round_otherwise(
    tmp_path, monkeypatch
):
    settings = SMALL | {"trials": None, "precision": 0.01, "sampler": "counts"}
    first, needed = tb.run(settings, tmp_path), RuleSimulator._trials_needed
    monkeypatch.setattr(RuleSimulator, "_trials_needed", lambda *given: needed(*given) - 1)
    extended = tb.run(settings | {"p_h": LARGER["p_h"]}, tmp_path)
    xr.testing.assert_identical(extended.sel(p_h=SMALL["p_h"]), first)


@undrawn
def test_a_result_in_memory_is_a_config(tmp_path):
    ds = tb.simulate(**SMALL)
    xr.testing.assert_identical(tb.run(ds, tmp_path), ds)
    with pytest.raises(tb.InputError, match="not a DataArray"):
        tb.save(ds.gain, tmp_path / "gain.nc")


@pytest.mark.parametrize("command", ["plot", "export", "verify"])
def test_a_folder_is_no_result(command, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    assert cli(command, ".").exit_code == 2


def test_variables_may_be_one_text_with_commas(tmp_path):
    ds = tb.run({"p_h": 0.7, "p_m": 0.8, "variables": "region, gain,"}, tmp_path)
    assert set(ds) == {"region", "gain", "feasible", "tally", "trials"}


def test_only_overwriting_draws_the_figures_afresh(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(publishing, "publish", lambda ds, target, afresh: asked.append(afresh))
    for overwrite in False, True:
        tb.run({"p_h": 0.7, "p_m": 0.8, "trials": 10}, tmp_path, overwrite=overwrite)
    assert asked == [False, True]


@undrawn
def test_a_sweep_of_classes_grows_and_its_old_part_still_verifies(tmp_path):
    config = {"p_h": 0.7, "rules": "HHHHH:any2", "trials": 100, "seed": 1}
    before = tb.run(config | {"classes": [2, 3]}, tmp_path)
    after = tb.run(config | {"classes": [2, 3, 10]}, tmp_path).sel(classes=[2, 3])
    assert after.accuracy.equals(before.accuracy) and tb.verify(after).passed
