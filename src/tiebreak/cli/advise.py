from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tiebreak.cli.study import study_options
from tiebreak.cli.tables import deliver, output_options, reads_ratings
from tiebreak.output.files import expand

if TYPE_CHECKING:
    from tiebreak.tables.ratings import Ratings


def _number_or_path(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> float | Path | None:
    if text is None:
        return None
    try:
        return float(text)
    except ValueError:
        return expand(text)


@click.command()
@output_options
@click.option("--look-cost", default=1.0, show_default=True, help="The cost of one human look.")
@click.option("--fp-cost", type=float, help="The cost of a false positive.  [default: 20 looks]")
@click.option("--fn-cost", type=float, help="The cost of a false negative.  [default: 20 looks]")
@click.option(
    "--error-cost",
    metavar="COST|FILE",
    callback=_number_or_path,
    help="The cost of any error, or a table of truth,decision,cost. For any number of classes.",
)
@click.option("--current", metavar="RULE", help="What you do now.  [default: majority]")
@click.option("--current-threshold", type=float, help="The threshold that you use now.")
@click.option("--max-humans", default=5, show_default=True, help="The most humans for one case.")
@click.option(
    "--allow-unbacked", is_flag=True, help="Let the machine decide with no human behind it."
)
@click.option("--by", metavar="COLUMN", help="Advise each group of cases, and compare them.")
@study_options
@click.option("--p-h", type=float, help="Without a table: a human's accuracy.")
@click.option("--p-m", type=float, help="Without a table: the machine's accuracy.")
@click.option("--sens-h", type=float, help="A human's sensitivity, in place of --p-h.")
@click.option("--spec-h", type=float, help="A human's specificity.")
@click.option("--sens-m", type=float, help="The machine's sensitivity, in place of --p-m.")
@click.option("--spec-m", type=float, help="The machine's specificity.")
@click.option("--kappa-hh", type=float, help="Cohen's kappa between two humans.")
@click.option("--kappa-hm", type=float, help="Cohen's kappa between a human and the machine.")
@click.option(
    "--kappa-basis",
    type=click.Choice(["decision", "correctness"]),
    help="Whether the kappas are on decisions, as usual, or on being right.",
)
@click.option(
    "--kappa-prevalence",
    type=float,
    help="The share of positive cases where the kappas were measured.  [default: --prevalence]",
)
@click.option(
    "--same-error-hh",
    type=float,
    help="With --classes, how often two wrong humans give the same answer.  [default: by chance]",
)
@click.option("--same-error-hm", type=float, help="The same for a human and the machine.")
@click.option(
    "--model",
    type=click.Choice(["shared-difficulty", "opinion-leader"]),
    help="How errors go together.  [default: shared-difficulty, where it allows the kappas]",
)
@reads_ratings(required=False, typed=("classes",))
def advise(ratings: "Ratings | None", output: Path | None, as_json: bool, **options: Any) -> None:
    """Find the rule with the lowest expected cost per case.

    Give RATINGS as for evaluate, or type in accuracies and kappas.
    """
    from tiebreak import advice
    from tiebreak.advice.report import advice_report

    ds = advice.advise(ratings, **options)
    deliver(advice_report(ds, ratings.notes if ratings else (), output), output, as_json, ratings)
