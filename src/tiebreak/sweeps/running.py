"""Running a config into a file, with its verification and figures."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from threading import Lock

import xarray as xr

from tiebreak.output.files import PathLike, expand
from tiebreak.output.results import open_result, opened
from tiebreak.output.terminal import note
from tiebreak.sweeps.config import Config
from tiebreak.sweeps.documents import Document, load
from tiebreak.sweeps.execution.engine import SECONDS_A_CELL, Engine
from tiebreak.sweeps.execution.workers import Cluster, start_workers
from tiebreak.sweeps.storage.layout import in_units
from tiebreak.sweeps.storage.output import Output
from tiebreak.sweeps.storage.plan import Plan
from tiebreak.sweeps.storage.workspace import Workspace
from tiebreak.sweeps.verification import Verification, verify

LOADED_BYTES = 200_000_000
_DRAWING = Lock()  # matplotlib's settings belong to the whole process


class VerificationError(RuntimeError):
    """A run's result disagrees with the formulas. The message says how, and where the file is.

    Examples:
        >>> import tiebreak as tb
        >>> config = {"p_h": 0.7, "p_m": 0.8, "seed": 1}
        >>> tb.save(tb.simulate(**config).assign(gain=0.5), "edited.nc")
        >>> try:
        ...     tb.run(config, "edited.nc")
        ... except tb.VerificationError as error:
        ...     print(str(error)[:30])
        edited.nc: Verification FAILED
    """


def run(
    config: Document,
    output: PathLike = "results",
    *,
    variables: Sequence[str] | None = None,
    workers: int | None = None,
    client: Cluster | None = None,
    overwrite: bool = False,
) -> xr.Dataset:
    """Run a sweep into a file, verify it and draw it. Only what is missing there is computed.

    Args:
        config: A TOML file, a bundled name, a result or its file, or a dict laid out as TOML is.
        output: A folder, which gets `<config's stem>.nc`; or the path of the .nc file.
        variables: Store only these, beside the tallies from which the others can be derived.
        workers: Threads; by default one a core.
        client: A `dask.distributed.Client`, or its scheduler's address, to run on instead.
        overwrite: Start afresh, even if that discards stored results.

    Returns:
        The result. A large one is read from the file as it is used.

    Examples:
        >>> import tiebreak as tb
        >>> config = {"p_h": [0.6, 0.7], "p_m": 0.8, "trials": 1000, "seed": 1}
        >>> tb.run(config, "out").trials.values
        array([1000, 1000])
    """
    loaded, target = aim(config, output, workers)
    verification = complete(loaded.storing(variables), target, client, overwrite)
    if not verification.passed:
        raise VerificationError(f"{target}: {verification}")
    ds = open_result(target)
    if ds.nbytes <= LOADED_BYTES:
        ds.load().close()
    return ds


def aim(source: Document, output: PathLike, workers: int | None) -> tuple[Config, Path]:
    """The config, and the file that it is to fill."""
    config, path = load(source), expand(output)
    target = path if path.suffix == ".nc" else path / f"{config.name}.nc"
    workers = config.workers if workers is None else workers
    return replace(config, name=target.stem, workers=workers), target


def complete(config: Config, target: Path, client: Cluster | None, overwrite: bool) -> Verification:
    """Bring `target` and its figures up to date."""
    workspace = Workspace(target)
    with (
        start_workers(config.workers, client) as workers,
        workspace.claimed(),
        ExitStack() as files,
    ):
        plan = Plan(config, workspace, overwrite, files)
        if plan.up_to_date:
            files.close()
            workspace.discard(keep=[stray.path for stray in plan.strays])
            if workspace.drafts():
                note(
                    f"{workspace.folder} holds another config's unfinished run. It can be deleted."
                )
            verification = verify(target)
        else:
            output = Output(plan)
            engine = Engine(plan.sweep, output, workers)
            _check(plan, output, engine)
            with output.writing():
                engine.compute()
            verification = output.verification
            if not output.stored:
                return verification
        draw(target, overwrite)
    return verification


def forecast(config: Config, target: Path, client: Cluster | None, overwrite: bool) -> str:
    """What `complete` would do, in words. Nothing is written."""
    workspace = Workspace(target)
    workspace.require_idle()
    with start_workers(config.workers, client) as workers, ExitStack() as files:
        plan = Plan(config, workspace, overwrite, files)
        output = Output(plan)
        engine = Engine(plan.sweep, output, workers)
        _check(plan, output, engine)
        survey = engine.survey()
        engine.advise(survey)
        infeasible = sum(int((~part.feasible(tile)).sum()) for part, tile in plan.sweep.tiles())
        seconds = survey.drawing_seconds * engine.pace() / workers.size()
        seconds += config.size * SECONDS_A_CELL * 2  # storing, and verifying
    lines = [
        f"Cells: {config.size:,} ({plan.layout.axes})" if config.sizes else "Cells: 1",
        f"Infeasible: {infeasible / config.size:.1%}",
        f"File size: {in_units(plan.layout.bytes)} in {target}",
        f"Estimated time: {timedelta(seconds=round(seconds) + 1)} for what is missing",
    ]
    if infeasible == config.size:
        lines.append(plan.sweep.parts[0].why_infeasible)
    return "\n".join(lines)


def _check(plan: Plan, output: Output, engine: Engine) -> None:
    """Refuse now what would otherwise fail during or after the work."""
    if output.may_shrink:
        engine.survey(rough=False)
    if plan.sweep.config.figure.keys() - {"title"}:
        from tiebreak.sweeps.figures.publishing import rehearse

        with _DRAWING:
            rehearse(plan.layout.blank())


def draw(target: Path, afresh: bool) -> None:
    from tiebreak.sweeps.figures.publishing import publish  # a dry run needs no matplotlib

    with _DRAWING, opened(target) as ds:
        publish(ds, target, afresh)
