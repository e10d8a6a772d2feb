import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tiebreak.cli.tables import reads_ratings
from tiebreak.errors import InputError
from tiebreak.output.files import expand, protect
from tiebreak.output.terminal import note, printable

if TYPE_CHECKING:
    from tiebreak.tables.ratings import Ratings


def _csv(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise click.BadParameter(f"decide writes CSV. Try {path.with_suffix('.csv')}.")
    return path and expand(path)


def _thresholds(
    _context: click.Context, _option: click.Parameter, typed: tuple[str, ...]
) -> float | dict[str, float] | None:
    pairs = (text.rpartition("=") for text in typed)
    by_machine = {name.strip(): click.FLOAT(number) for name, _, number in pairs}
    if "" in by_machine and len(by_machine) > 1:
        raise click.BadParameter("give one number for all machines, or NAME=NUMBER for each.")
    return by_machine.get("", by_machine or None)


def _as_the_policy_reads(arguments: dict[str, Any]) -> dict[str, Any]:
    from tiebreak.tables.policy import Policy

    return Policy.read(arguments["policy"]).reading_options() if arguments["policy"] else {}


_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.option("--policy", type=_FILE, help="Run a policy.json from advise or evaluate.")
@click.option("--rule", help="A name, or such as H+M+senior:2.  [default: hct]")
@click.option(
    "--threshold",
    metavar="[NAME=]T",
    multiple=True,
    callback=_thresholds,
    help="The machine says positive above this score. Repeat it for several machines.",
)
@click.option("--low", type=float, help="Triage: the machine alone decides scores up to this.")
@click.option("--high", type=float, help="Triage: the machine alone decides scores above this.")
@click.option(
    "-o", "--output", type=_FILE, callback=_csv, help="Keep the log here, and carry on from it."
)
@click.option("--overwrite", is_flag=True, help="Decide every case afresh, whatever the log says.")
@click.option(
    "--next",
    "blind",
    type=_FILE,
    callback=_csv,
    help="Write the next human's blind list here.  [default: with -o NAME.csv, NAME-next.csv]",
)
@click.option("--for", "person", metavar="RATER", help="List only cases that this rater may take.")
@reads_ratings(without=("coin_toss",), defaults=_as_the_policy_reads)
def decide(
    ratings: "Ratings",
    policy: Path | None,
    output: Path | None,
    blind: Path | None,
    person: str | None,
    **settings: Any,
) -> None:
    """Run a rule on live cases, and list those that need another human.

    RATINGS holds the answers so far, in the order in which they were given.
    """
    from tiebreak import live
    from tiebreak.live.files import BlindFile, LogFile
    from tiebreak.live.text import summary
    from tiebreak.output.csv import as_csv

    if blind is None and output is not None:
        blind = output.with_name(f"{output.stem}-next.csv")
    if blind is None and person is not None:
        raise InputError("--for shapes the blind list. Say where it goes with --next or -o.")
    if output is not None and blind is not None and blind.resolve() == output.resolve():
        raise InputError("--next and -o name the same file. The blind list must stand alone.")
    protect(
        [*ratings.sources, *([expand(policy)] if policy else [])], filter(None, (output, blind))
    )

    log = None if output is None else LogFile.at(output)
    earlier = None if log is None else log.earlier
    decided = live.decide(ratings, earlier=earlier, policy=policy, **settings)
    if blind is not None:
        known = [decided, log.read()] if log and earlier and settings["overwrite"] else [decided]
        next_list = BlindFile(blind, known)
        next_list.check()
    note(summary(decided))
    if log is None:
        text = as_csv(decided)
        click.echo(printable(text.decode()) if sys.stdout.isatty() else text, nl=False)
    else:
        log.write(decided)
        note(f"Wrote the decisions on {len(decided):,} cases to {output}.")
    if blind is not None:
        waiting = live.next_cases(decided, ratings, person)
        next_list.write(waiting)
        note(f"Wrote the next human's blind list of {len(waiting):,} cases to {blind}.")
