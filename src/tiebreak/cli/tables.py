"""What the commands that read rating tables share: their options, notes and output."""

import csv
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tiebreak.output.files import expand
from tiebreak.output.terminal import note, printable

if TYPE_CHECKING:
    from tiebreak.output.report import Report
    from tiebreak.tables.ratings import Ratings

Command = Callable[..., None]
_DETAILS = "tiebreak.details"


def _split(_context: click.Context, _option: click.Parameter, lists: tuple[str, ...]) -> list[str]:
    """`--positive 4,5 --positive sure` is three labels. Quotes keep a comma inside one."""
    return [item for row in csv.reader(lists, skipinitialspace=True) for item in row if item]


def _column(text: str) -> dict[str, Any]:
    return {"metavar": "COLUMN", "help": text}


def _several(metavar: str, text: str) -> dict[str, Any]:
    return {"metavar": metavar, "help": text, "multiple": True, "callback": _split}


# Each is the argument of `read_ratings` with the same name.
_READING: dict[str, dict[str, Any]] = {
    "cases": {"metavar": "FILE", "help": "A table of cases with their truth and machine scores."},
    "case": _several("COLUMNS", "The column that identifies the case, or several together."),
    "rater": _column("The column that identifies the rater."),
    "decision": _column("The column of answers."),
    "probability": _column("The column of answers, if they are probabilities."),
    "truth": _column("The column of right answers."),
    "machine": _several("COLUMNS", "Machines: columns of scores or verdicts, or raters' names."),
    "order": _column("Numbers or times that give the order of the answers.  [default: row order]"),
    "weight": _column("How many cases each case stands for."),
    "keep": _several("COLUMNS", "Columns that hold no answers, and describe the cases or raters."),
    "rater_columns": _several("COLUMNS", "The columns of a wide table that are raters."),
    "roles": {"metavar": "FILE", "help": "A table of rater, role and optionally price."},
    "classes": _several("LABELS", "The labels, where there are more than two, or their number."),
    "positive": _several("LABELS", "Labels that mean positive, such as 'malignant' or '4,5'."),
    "negative": _several("LABELS", "Labels that mean negative."),
    "abstain": _several("LABELS", "Labels that mean neither, such as 'unsure'."),
    "flip_machine": {"is_flag": True, "help": "Negate scores that are high for negative cases."},
    "flip": _several("COLUMNS", "The same for only some of several machine columns."),
    "latest": {"is_flag": True, "help": "Of a rater's several answers to a case, the last counts."},
    "coin_toss": {"is_flag": True, "help": "Decide abstentions by a coin, as the papers do."},
    "layout": {
        "type": click.Choice(["long", "raters-in-columns", "raters-in-rows"]),
        "help": "The layout, where the header does not tell.",
    },
    "sheet": {"metavar": "NAME", "help": "The workbook's sheet of ratings."},
    "cases_sheet": {"metavar": "NAME", "help": "The workbook's sheet of cases."},
    "encoding": {"metavar": "NAME", "help": "For text that is not Unicode or Windows-1252."},
}


def reads_ratings(
    required: bool = True,
    without: tuple[str, ...] = (),
    typed: tuple[str, ...] = (),
    defaults: Callable[[dict[str, Any]], Mapping[str, Any]] = lambda _arguments: {},
) -> Callable[[Command], Command]:
    """Give a command RATINGS and the reading options, and call it with the table as `ratings`.

    From the command's own arguments, `defaults` gives reading options for those left unsaid.
    Those in `typed` also describe typed-in values: without a table, the command gets them.
    Put it directly above the function, so that `--help` lists the command's own options first.
    """
    names = [name for name in _READING if name not in without]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def reading(ratings: str | None, **arguments: Any) -> None:
            options = {name: arguments.pop(name) for name in names}
            if ratings is not None:
                options |= {k: v for k, v in defaults(arguments).items() if not options.get(k)}
                command(ratings=_read(ratings, options, arguments), **arguments)
            elif given := [name for name in names if options[name] and name not in typed]:
                raise click.UsageError(f"{_flag(given[0])} needs a RATINGS table.")
            else:
                command(ratings=None, **{name: options[name] for name in typed}, **arguments)

        for name in reversed(names):
            click.option(_flag(name), **_READING[name])(reading)
        return click.argument("ratings", required=required)(reading)

    return decorate


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _read(path: str, options: dict[str, Any], arguments: dict[str, Any]) -> "Ratings":
    from tiebreak.tables.reading import read_ratings

    groupings = (arguments.get(name) for name in ("by", "cluster"))
    named = (name for name in groupings if isinstance(name, str) and name.lower() != "none")
    options["keep"] = [*options["keep"], *named]
    ratings = read_ratings(path, **options, seed=arguments.get("seed") or 0)
    note("\n".join(ratings.notes))
    return ratings


def output_options(command: Command) -> Command:
    """Give a command `output` and `as_json`, for `deliver`."""
    click.option(
        "--details",
        is_flag=True,
        expose_value=False,
        callback=lambda context, _option, asked: context.meta.update({_DETAILS: asked}),
        help="Print the rest of the findings below the summary.",
    )(command)
    click.option("--json", "as_json", is_flag=True, help="Print JSON, not the summary.")(command)
    return click.option(
        "-o",
        "--output",
        metavar="DIR",
        type=click.Path(file_okay=False, path_type=Path),
        callback=lambda _context, _option, path: path and expand(path),
        help="Write report.html, CSV tables and netCDF here.",
    )(command)


def deliver(
    report: "Report", output: Path | None, as_json: bool, ratings: "Ratings | None" = None
) -> None:
    """Print the report, and write its files if a folder was given."""
    click.echo(report.json() if as_json else printable(report.summary))
    if click.get_current_context().meta.get(_DETAILS) and report.details and not as_json:
        click.echo("\n" + printable(report.details))
    if output is not None:
        page, *others = report.write(output, ratings.sources if ratings else ())
        note(f"Wrote {page}, with {', '.join(path.name for path in others)}.")
