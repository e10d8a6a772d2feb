"""The commands of sweeps: run, reproduce, verify, plot and export."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from tiebreak.output.files import expand

_output = click.option(
    "-o",
    "--output",
    type=Path,
    default="results",
    show_default=True,
    metavar="DIR",
    help="The folder for results and figures.",
)
_workers = click.option("--workers", type=int, metavar="N", help="Threads. [default: one a core]")
_overwrite = click.option(
    "--overwrite", is_flag=True, help="Start afresh, even if that discards stored results."
)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Leave at once on Ctrl-C. A normal exit would wait for threads that are busy."""
    try:
        yield
    except KeyboardInterrupt:
        click.echo("\nInterrupted. The same command carries on from here.", err=True)
        sys.stdout.flush()
        os._exit(130)


@click.command()
@click.argument("config")
@_output
@click.option(
    "--variables",
    metavar="NAME,...",
    help="Store only these, beside the tallies from which the others can be derived.",
)
@_workers
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")
@_overwrite
@click.option(
    "--dry-run", is_flag=True, help="Print cells, file size and estimated time, and stop."
)
def run(
    config: str,
    output: Path,
    variables: str | None,
    workers: int | None,
    scheduler: str | None,
    overwrite: bool,
    dry_run: bool,
) -> None:
    """Run a sweep, verify it and draw it.

    CONFIG is a TOML file, the name of a bundled one (such as tree-fig2a), or a stored result. Only
    what the output lacks is computed, so the same command resumes or extends a sweep.
    """
    with _interruptible():
        from tiebreak.sweeps.running import aim, complete, forecast

        loaded, target = aim(config, output, workers)
        loaded = loaded.storing(variables)
        if dry_run:
            click.echo(forecast(loaded, target, scheduler, overwrite))
            return
        verification = complete(loaded, target, scheduler, overwrite)
    drawn = ", drawn as .png, .svg and .pdf" if verification.passed else ""
    click.echo(f"{target}{drawn}\n{verification}")
    sys.exit(int(not verification.passed))


@click.command()
@_output
@_workers
@_overwrite
def reproduce(output: Path, workers: int | None, overwrite: bool) -> None:
    """Reproduce both papers' model figures and claims."""
    with _interruptible():
        from tiebreak.papers.reproduction import reproduce_all

        passed = reproduce_all(expand(output), workers, overwrite)
    outcome = "Every sweep passed verification" if passed else "Verification FAILED"
    click.echo(f"{outcome}. See verification.md and claims.md in {output}.")
    sys.exit(int(not passed))


@click.command()
@click.argument("file", type=Path)
def verify(file: Path) -> None:
    """Test a stored sweep against the formulas."""
    from tiebreak.sweeps import verification

    result = verification.verify(file)
    click.echo(result)
    sys.exit(int(not result.passed))


@click.command()
@click.argument("file", type=Path)
@click.option(
    "-o",
    "--output",
    type=Path,
    metavar="FIGURE",
    help="A .png, .svg or .pdf figure, or an .html page to explore. [default: FILE.png]",
)
@click.option(
    "--type", help="regions, difference, roc, tradeoff, curves or similarity. [default: what suits]"
)
@click.option("--x", metavar="PARAMETER", help="The horizontal axis.")
@click.option("--y", metavar="PARAMETER", help="The vertical axis. Other parameters become panels.")
@click.option("--compare", nargs=2, metavar="RULE RULE", help="Map one rule against another.")
@click.option("--measure", help="accuracy, cost, tpr or fpr: what a difference or curve shows.")
@click.option("--title")
def plot(
    file: Path,
    output: Path | None,
    type: str | None,
    x: str | None,
    y: str | None,
    compare: tuple[str, str] | None,
    measure: str | None,
    title: str | None,
) -> None:
    """Draw a stored sweep, or what a running one has finished so far."""
    from tiebreak.sweeps.figures.publishing import plot_to
    from tiebreak.sweeps.storage.unfinished import latest

    with latest(expand(file)) as ds:
        output = expand(output or file.with_suffix(".png"))
        plot_to(ds, output, type=type, x=x, y=y, compare=compare, measure=measure, title=title)
    click.echo(output)


@click.command()
@click.argument("file", type=Path)
@click.option(
    "-o",
    "--output",
    type=Path,
    metavar="TABLE",
    help="A .csv or .parquet file. [default: FILE.csv]",
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier CSV export whose rows differ.")
def export(file: Path, output: Path | None, overwrite: bool) -> None:
    """Write a stored sweep as a table, with a row for each rule and cell."""
    from tiebreak.sweeps import exporting

    output = expand(output or file.parent / f"{file.stem}.csv")
    exporting.export(file, output, overwrite)
    click.echo(output)
