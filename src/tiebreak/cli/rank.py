"""`tiebreak rank`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tiebreak.cli.tables import deliver, output_options, reads_ratings

if TYPE_CHECKING:
    from tiebreak.tables.ratings import Ratings


@click.command()
@output_options
@click.option(
    "--method",
    type=click.Choice(["clarity", "similarity"]),
    help="A model of skill and hard cases, or the paper's mean agreement.  [default: clarity]",
)
@click.option(
    "--use-truth/--no-use-truth",
    default=True,
    help="Let the known truth calibrate scores and labels, or only check them.  [default: use it]",
)
@click.option("--by", metavar="COLUMN", help="Rank each group of cases on its own.")
@click.option("--group-size", type=int, help="Raters in the best and worst group.  [default: 3]")
@click.option(
    "--threshold", type=float, help="Rank machines' scores too, as positive above this one."
)
@click.option(
    "--machines/--no-machines",
    default=True,
    help="Rank machines' verdicts among the raters, or leave them out.  [default: rank them]",
)
@click.option(
    "--design",
    type=click.Choice(["study", "arbitration", "log"]),
    help="How the answers were collected.  [default: as the table shows]",
)
@click.option(
    "--truth-source",
    type=click.Choice(["independent"]),
    help="State that the truth does not come from these raters.",
)
@click.option(
    "--cluster",
    metavar="COLUMN",
    help="Cases that belong together, or 'none'.  [default: a patient, study or prompt column]",
)
@click.option(
    "--repeats",
    type=int,
    help="Train/test splits when there is truth to validate on; 0 skips them.  [default: 1000]",
)
@click.option("--seed", default=0, show_default=True, help="For the validation's random draws.")
@reads_ratings()
def rank(ratings: "Ratings", output: Path | None, as_json: bool, **options: Any) -> None:
    """Find the good raters and the final labels.

    RATINGS is a table of who decided what on which case. No truth is needed. Without it the scores
    measure agreement, and with the truth of some cases, accuracy.
    """
    from tiebreak import ranking
    from tiebreak.ranking.report import report

    ds = ranking.rank(ratings, **options)
    deliver(report(ds, ratings.findings, output), output, as_json, ratings)
