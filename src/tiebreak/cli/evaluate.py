import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tiebreak.cli.study import study_options
from tiebreak.cli.tables import deliver, output_options, reads_ratings

if TYPE_CHECKING:
    from tiebreak.tables.ratings import Ratings

_OWN = ("rules", "baseline", "objective", "threshold", "low", "high", "policy")
"""The options that would mean something else to `advise`, or nothing."""


def _from_policy(arguments: dict[str, Any]) -> dict[str, Any]:
    """What a log or a new study needs of its policy in order to be read."""
    if arguments["policy"] is None:
        return {}
    from tiebreak.tables.policy import Policy

    policy = Policy.read(arguments["policy"])
    classes = {"classes": list(policy.classes)} if len(policy.classes) > 2 else {}
    return classes | {"keep": [] if policy.by is None else [policy.by]}


@click.command()
@output_options
@click.option(
    "--rule",
    "--rules",
    "rules",
    multiple=True,
    metavar="RULES",
    help="Such as hct,majority,HMHHH:3.  [default: the named rules that the table supports]",
)
@click.option(
    "--baseline", metavar="RULE", help="What to compare the tree with.  [default: majority]"
)
@click.option(
    "--objective",
    metavar="NAME",
    help="Choose the threshold by accuracy, balanced_accuracy, cost, auc or keep_detection.  "
    "[default: accuracy, or keep_detection where one class is under a third]",
)
@click.option("--threshold", type=float, help="Evaluate this threshold, in place of choosing one.")
@click.option("--by", metavar="COLUMN", help="Evaluate each group of cases, and compare them.")
@click.option("--policy", metavar="FILE", help="Set what this policy promised beside the results.")
@study_options
@reads_ratings(defaults=_from_policy)
def evaluate(
    ratings: "Ratings", output: Path | None, as_json: bool, rules: tuple[str, ...], **options: Any
) -> None:
    """Would the confirmation tree help? How accurate and costly each rule would have been.

    RATINGS holds the raters' answers. The truth and a model's scores are further columns of it,
    or of a second table given with --cases.
    """
    from tiebreak import evaluation
    from tiebreak.evaluation.report import evaluation_report
    from tiebreak.evaluation.report.summary import NextSteps

    names = [name.strip() for listed in rules for name in listed.split(",")]
    ds = evaluation.evaluate(ratings, names or None, **options)
    steps = NextSteps(
        _as_typed(lambda name: name not in _OWN), _as_typed(_OWN.__contains__), output
    )
    deliver(evaluation_report(ds, ratings.notes, steps), output, as_json, ratings)


def _as_typed(wanted: Callable[[str], bool]) -> str:
    """Some of the arguments that this command was given, ready to be typed again."""
    context, words = click.get_current_context(), []
    for parameter in context.command.params:
        name = parameter.name or ""
        given = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if given and name not in ("output", "as_json", "details") and wanted(name):
            value = context.params[name]
            words += parameter.opts[:1] if isinstance(parameter, click.Option) else []
            if isinstance(value, list):  # a comma inside an item needs the quotes that it came with
                value = [f'"{item}"' if "," in item else item for item in value]
            words += (
                [] if value is True else [",".join(value) if parameter.multiple else str(value)]
            )
    return shlex.join(words)
