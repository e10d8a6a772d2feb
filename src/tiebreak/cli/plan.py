"""`tiebreak plan`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tiebreak.cli.tables import Command, deliver, output_options, reads_ratings

if TYPE_CHECKING:
    from tiebreak.tables.ratings import Ratings

_NUMBERS = re.compile(r"[\d\s,_]+")
_TEAM = {
    "p-h": "Without a pilot: a human's accuracy.",
    "p-m": "The machine's accuracy.",
    "sens-h": "A human's sensitivity, in place of --p-h.",
    "spec-h": "A human's specificity.",
    "sens-m": "The machine's sensitivity, in place of --p-m.",
    "spec-m": "The machine's specificity.",
    "auc-m": "The AUC of a machine that gives scores, in place of --p-m.",
    "kappa-hh": "Cohen's kappa between two humans.",
    "kappa-hm": "Cohen's kappa between a human and the machine.",
    "kappa-mm": "Cohen's kappa between two machines.",
    "kappa-prevalence": "The share of positive cases where a kappa on decisions was measured.",
    "same-error-hh": "With more classes, how often two wrong humans give the same answer.",
    "same-error-hm": "The same for a human and a machine.",
    "follow-right": "How often an advised human who disagrees takes a right machine's answer.",
    "follow-wrong": "The same for a wrong machine's.",
    "prevalence": "The share of positive cases in the study.  [default: 0.5, or the pilot's]",
    "threshold": "The machine says positive above this score.",
    "low": "Triage decides negative at or below this score.",
    "high": "Triage decides positive above this score.",
}


def _team_options(command: Command) -> Command:
    for name, text in reversed(_TEAM.items()):
        command = click.option(f"--{name}", type=float, help=text)(command)
    return command


def _counts(option: str, lists: tuple[str, ...]) -> list[int] | None:
    try:
        return [int(item) for text in lists for item in text.split(",")] or None
    except ValueError:
        raise click.BadParameter("give whole numbers, such as 3,5.", param_hint=option) from None


def _role(text: str) -> tuple[str, dict[str, float]]:
    name, _, numbers = text.partition(":")
    try:
        pairs = (item.split("=") for item in numbers.split(","))
        return name.strip(), {key.strip(): float(value) for key, value in pairs}
    except ValueError:
        message = f"{text!r} is not like senior:p=0.9,kappa=0.2."
        raise click.BadParameter(message, param_hint="--roles") from None


def _of_the_pilot(arguments: dict[str, Any]) -> dict[str, Any]:
    """With a pilot, three options also mean what they do in `evaluate`."""
    files = [text for text in arguments["cases"] if not _NUMBERS.fullmatch(text)]
    arguments["cases"] = tuple(text for text in arguments["cases"] if text not in files)
    roles, classes = arguments["roles"], arguments["classes"]
    arguments.update(roles=(), classes=None)
    return {
        "cases": files[-1] if files else None,
        "roles": roles[-1] if roles else None,
        "classes": classes and [label.strip() for label in classes.split(",")],
    }


class _Plan(click.Command):
    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        """`--compare` takes its two rules as two words, or with a comma as other lists do."""
        words: list[str] = []
        for word in args:
            if word.startswith("--compare="):
                words.append("--compare")
                word = word.removeprefix("--compare=")
            words += word.split(",") if words[-1:] == ["--compare"] else [word]
        return super().parse_args(context, words)


@click.command(cls=_Plan)
@output_options
@click.option(
    "--cases",
    multiple=True,
    metavar="SIZES|FILE",
    help="Sizes to give the power of, such as 100,400; or the pilot's table of cases. Repeatable.",
)
@click.option("--raters", multiple=True, metavar="SIZES", help="Raters a case, such as 3,5,10.")
@click.option(
    "--compare",
    nargs=2,
    default=("hct", "majority"),
    metavar="RULE,RULE",
    help="The rule to show better, and its baseline.  [default: hct,majority]",
)
@click.option("--power", default=0.8, show_default=True, help="The chance of showing the gain.")
@_team_options
@click.option(
    "--kappa-basis",
    type=click.Choice(["correctness", "decision"]),
    help="Whether the kappas are on being right, or on decisions.  [default: correctness]",
)
@click.option(
    "--roles",
    multiple=True,
    metavar="ROLE|FILE",
    help="A further kind of human, such as senior:p=0.9,kappa=0.2; or the pilot's table of roles.",
)
@click.option("--classes", metavar="N|LABELS", help="The number of classes, or the pilot's labels.")
@click.option("--studies", default=10_000, show_default=True, help="Simulated studies a size.")
@click.option("--seed", default=0, show_default=True, help="Draws them.")
@reads_ratings(required=False, without=("cases", "roles", "classes"), defaults=_of_the_pilot)
def plan(
    ratings: "Ratings | None",
    output: Path | None,
    as_json: bool,
    cases: tuple[str, ...],
    raters: tuple[str, ...],
    roles: tuple[str, ...],
    classes: str | None,
    **options: Any,
) -> None:
    """How many cases, and raters a case, does a study need to show the gain?

    Type in accuracies and kappas, or give a pilot's RATINGS as for evaluate.
    """
    from tiebreak import planning
    from tiebreak.planning.report import plan_report

    ds = planning.plan(
        ratings,
        cases=_counts("--cases", cases),
        raters=_counts("--raters", raters),
        roles=dict(map(_role, roles)) or None,
        classes=click.INT(classes),
        **options,
    )
    other_lines = len(ratings.notes if ratings else ()) + (output is not None)
    deliver(plan_report(ds, bool(cases), other_lines), output, as_json, ratings)
