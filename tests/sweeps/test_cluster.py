import subprocess
import sys
import threading
import time

import pytest
import xarray as xr

import tiebreak as tb

distributed = pytest.importorskip("distributed")

SETTINGS = {
    "p_h": [0.6, 0.7, 0.8],
    "p_m": [0.7, 0.8],
    "kappa_hh": 0.2,
    "trials": 2 * 10**9,
    "seed": 1,
}


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler and two worker processes on loopback, each worker in a folder of its own."""
    with (
        distributed.LocalCluster(
            n_workers=0, host="127.0.0.1", dashboard_address=None
        ) as scheduler,
        distributed.Client(scheduler) as client,
    ):
        command = [sys.executable, "-m", "dask", "worker", scheduler.scheduler_address]
        command += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        workers = [
            subprocess.Popen(
                command, cwd=tmp_path_factory.mktemp("worker"), stderr=subprocess.DEVNULL
            )
            for _ in range(2)
        ]
        try:
            client.wait_for_workers(2, timeout=90)
            yield client, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.mark.usefixtures("no_figures")
def test_a_cluster_gives_the_same_numbers_when_a_worker_dies(cluster, tmp_path, cli):
    client, workers = cluster
    pools = {"alpha": [2, 5], "beta": 2, "cases": 9, "precision": 0.01, "seed": 1}
    xr.testing.assert_identical(
        tb.simulate_similarity(**pools, client=client), tb.simulate_similarity(**pools)
    )

    linked = {
        "points": {"p_h": [0.6, 0.7], "classes": [3, 5]},
        "p_m": 0.8,
        "model": ["opinion-leader", "shared-difficulty"],
        "seed": 1,
    }
    xr.testing.assert_identical(tb.simulate(**linked, client=client), tb.simulate(**linked))

    def kill_a_busy_worker():
        deadline = time.monotonic() + 60
        while not all(client.processing().values()) and time.monotonic() < deadline:
            time.sleep(0.01)
        workers[0].kill()

    (tmp_path / "a.toml").write_text(
        "\n".join(f"{key} = {value}" for key, value in SETTINGS.items())
    )
    threading.Thread(target=kill_a_busy_worker, daemon=True).start()
    result = cli(
        "run", tmp_path / "a.toml", "-o", tmp_path, "--scheduler", client.scheduler.address
    )
    assert result.exit_code == 0 and workers[0].poll() is not None
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "a.nc"), tb.simulate(**SETTINGS))
