"""Where jobs run: a pool of threads, or a Dask cluster."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from tiebreak.arrays import Ints
from tiebreak.checks import whole
from tiebreak.errors import InputError
from tiebreak.output.terminal import note
from tiebreak.output.variables import __version__
from tiebreak.resources import cores, threads
from tiebreak.sweeps.simulators.base import Job, Sampler

if TYPE_CHECKING:
    from distributed import Client

MAX_WORKERS = 4096
_THREAD_JOB_SECONDS, _CLUSTER_JOB_SECONDS = (0.002, 0.04), (0.05, 0.5)

Result = TypeVar("Result")
Cluster: TypeAlias = "Client | str"
"""A Dask client, or the address of its scheduler."""


class Workers(NamedTuple):
    submit: Callable[..., Future[Any]]
    """Takes a sampler and a job or, if the workers are `local`, any function and its arguments."""
    size: Callable[[], int]
    """How many there are now; a cluster's may come and go."""
    job_seconds: tuple[float, float]
    """The shortest job that is worth sending, and the longest that keeps a run responsive."""
    local: bool = False

    def job_length(self, seconds_left: float) -> float:
        """Jobs shorten as the work runs out, so that they are few, and workers finish together."""
        shortest, longest = self.job_seconds
        return min(max(seconds_left / self.size() / 2, shortest), longest)


@contextmanager
def start_workers(workers: Any = None, client: "Cluster | None" = None) -> Iterator[Workers]:
    """So many threads, by default one a core; or instead the cluster of `client`."""
    count = cores() if workers is None else whole("workers", workers, 1, MAX_WORKERS)
    if client is not None:
        with _cluster(client) as cluster:
            yield cluster
        return
    with threads(count) as pool:
        yield Workers(pool.submit, lambda: count, _THREAD_JOB_SECONDS, local=True)


def at_once(function: Callable[..., Result], *arguments: Any) -> Future[Result]:
    """In place of `submit`, for work that takes less time than starting a thread."""
    done: Future[Result] = Future()
    done.set_result(function(*arguments))
    return done


@contextmanager
def _cluster(client: Any) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise InputError(
            'A cluster needs Dask. In the project\'s folder, run: pip install ".[cluster]"'
        ) from None
    with ExitStack() as stack:
        if not isinstance(client, distributed.Client):  # an address, or a cluster
            try:
                client = stack.enter_context(
                    distributed.Client(client, timeout=10, set_as_default=False)
                )
            except (OSError, TypeError, ValueError) as error:
                raise InputError(f"No Dask scheduler answers at {client}: {error}") from None
        executor = client.get_executor(pure=False)
        stack.callback(executor.shutdown, wait=False)

        if not client.nthreads():
            note("The cluster has no workers yet. Waiting for one.")

        @lru_cache(1)
        def size(second: int) -> int:
            return max(sum(client.nthreads().values()), 1)

        try:
            yield Workers(
                lambda sampler, job: executor.submit(_remotely, __version__, sampler, tuple(job)),
                lambda: size(int(time.monotonic())),
                _CLUSTER_JOB_SECONDS,
            )
        except (CancelledError, distributed.KilledWorker, ModuleNotFoundError) as error:
            if isinstance(error, ModuleNotFoundError) and "tiebreak" not in str(error):
                raise  # this process lacks it
            raise ConnectionError(
                f"The cluster did not finish a job ({error!r}). Check that it is up, with tiebreak "
                "installed on the scheduler and every worker, and run again to carry on."
            ) from error


def _remotely(version: str, sampler: Sampler, job: tuple[Any, ...]) -> Ints:
    if version != __version__:
        raise InputError(f"A worker has tiebreak {__version__}. Install {version} on all of them.")
    return sampler(Job(*job))
