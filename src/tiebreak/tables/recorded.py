"""Running a rule on recorded answers and scores, as `decide` does and as a log is replayed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats
from tiebreak.rules import Rule
from tiebreak.rules.replaying import IN_BAND, NO_ANSWER, Replay, replay

Labels = NDArray[np.int16]
_MIDWAY = 0.5  # between the verdicts 0 and 1


def verdicts_from(scores: Floats, threshold: float | None, classes: int) -> Labels:
    """What a machine says of each case. Without a threshold, its scores are verdicts."""
    labels = scores if classes > 2 else scores > (_MIDWAY if threshold is None else threshold)
    return np.where(np.isnan(scores), NO_ANSWER, labels).astype(np.int16)


def triage_from(scores: Floats, low: float | None, high: float | None) -> Labels:
    """A machine's verdict where it is sure, and IN_BAND elsewhere.

    With more than two classes, `scores` are its probabilities as [case, class].
    """
    label: Labels | int = 1
    if scores.ndim == 2:
        scores, label = scores.max(axis=1), scores.argmax(axis=1)
    above = scores > (np.inf if high is None else high)
    below = scores <= (-np.inf if low is None else low)
    answers = np.select([np.isnan(scores), above, below], [NO_ANSWER, label, 0], IN_BAND)
    return answers.astype(np.int16)


def run(
    rule: Rule, answers: Labels, verdicts: Sequence[Labels] | Labels, triage: Labels | None = None
) -> Replay:
    """`answers` are as [place for a human, case], and `verdicts` as [machine, case].

    Whoever is left over, such as a machine that only advised, gives no answer.
    """
    humans = (agent for agent in rule.agents if agent.is_human)
    said = dict(zip(humans, answers, strict=False))
    said.update(zip(rule.machines, verdicts, strict=False))
    if triage is not None:
        said[rule.start.agent] = triage
    silent = np.full(answers.shape[1], NO_ANSWER, np.int16)
    return replay(rule, lambda agent: said.get(agent, silent))
