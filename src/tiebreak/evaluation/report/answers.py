"""An evaluation's plain answer: yes, no, or what stands in the way of either."""

from typing import NamedTuple

import xarray as xr

from tiebreak.evaluation.counts import changes
from tiebreak.evaluation.report import prose

_KINDS = {"missed": "missed cases", "false alarms": "false alarms"}


class Answer(NamedTuple):
    """To the page's question."""

    word: str
    """For a table of groups."""
    sentence: str


KEPT = Answer("yes", "Yes. The policy does not fall short of what it promised.")
BROKEN = Answer("no", "No. The policy falls short of what it promised.")
YES = Answer("yes", "Yes. The rule below makes fewer errors.")
TRADE_OFF = Answer(
    "a trade-off",
    "Yes, if you accept a trade-off. The rule below makes fewer errors in all, but more {kind}.",
)
LESS_WORK = Answer(
    "less work",
    "Yes for workload, not proven for errors. The rule below needs fewer human looks, and its "
    "difference in errors is within noise.",
)
UNCLEAR = Answer("not proven", "Not proven. The difference in errors is within noise.")
SHIFT = Answer(
    "a trade-off",
    "Only if you accept a trade-off. The rule below has more {kind}, and its "
    "difference in all errors is within noise.",
)
NO = Answer("no", "No. The rule below makes more errors.")
USELESS = Answer("no", "No. These cases give no reason to ask the machine.")
UNTOLD = Answer("cannot tell", "These cases cannot tell whether the machine would help.")
ALONE = Answer(
    "none better", "These cases show no better rule of up to three humans than the one below."
)
SAFEST = Answer(
    "none better",
    "Of the rules of up to three humans that find as many of the rarer cases, "
    "the one below makes the fewest errors.",
)
ONLY = Answer("no rival", "There is no other rule here to compare this one with.")


def answer(ds: xr.Dataset) -> Answer:
    if promises := prose.found(ds, "promises"):
        return BROKEN if promises.numbers["short"] else KEPT
    if prose.found(ds, "machine_adds_nothing"):
        return USELESS
    if prose.found(ds, "tree_missing"):
        return UNTOLD
    if not prose.compares(ds):
        best = SAFEST if ds["objective"] == "keep_detection" else ALONE
        return best if prose.found(ds, "best_human_rule") else ONLY
    more = changes(ds)
    worse = [words for kind, words in _KINDS.items() if kind in more and more[kind].low > 0]
    if more["wrong"].high < 0:
        word, sentence = TRADE_OFF if worse else YES
    elif more["wrong"].low > 0:
        word, sentence = NO
    else:
        word, sentence = SHIFT if worse else LESS_WORK if more["looks"].high < 0 else UNCLEAR
    if prose.found(ds, "simpler_is_better"):
        sentence += " A simpler rule does better still."
    return Answer(word, sentence.format(kind=" and ".join(worse)))


def was_run(ds: xr.Dataset) -> bool:
    """Whether the headline's rule is the one in use, and so no proposal."""
    return bool(ds["design"] == "log") or prose.found(ds, "promises") is not None
