"""Triage for typed-in values, if the scores of each class are normal with the same spread."""

import numpy as np
from scipy.special import ndtr

from tiebreak.advice.choices import DEFERRAL
from tiebreak.advice.prices import Prices
from tiebreak.arrays import Floats
from tiebreak.models import bivariate
from tiebreak.models.agents import Agents, covariance
from tiebreak.rules import UNSURE, Agent, Answer, walk

_SCORE_EDGES = np.r_[-np.inf, np.linspace(-8, 8, 1601), np.inf]


def best_band(
    positives: Agents, negatives: Agents, prevalence: float, prices: Prices
) -> tuple[float, float, float]:
    """The true and the false positive rate, and the looks a case, at the cheapest band."""
    # A positive case's scores mirror a negative one's, and a human who is right on it says yes.
    (negative, right), (positive, yes) = _score_cells(negatives), _score_cells(positives)[:, ::-1]
    chance, says_yes = np.stack([negative, positive]), np.stack([1 - right, yes])
    shares = np.array([[1 - prevalence], [prevalence]])

    def results(triage: Answer) -> Floats:
        """The chance of "positive" and the looks, as [which, truth, cell of scores]."""

        def source(agent: Agent, memory: None) -> list[tuple[Answer, Floats | int, None]]:
            if agent.is_human:
                return [(0, 1 - says_yes, None), (1, says_yes, None)]
            return [(triage, 1, None)]

        outcome = walk(DEFERRAL, source, None)
        return np.stack([chance * outcome.decisions.get(1, 0), chance * outcome.cost])

    zones = np.stack([results(answer) for answer in (0, UNSURE, 1)])
    price_of_yes = prices.errors[:, 1:] - prices.errors[:, :1]
    paid = (shares * (zones[:, 0] * price_of_yes + zones[:, 1] * prices.look)).sum(axis=1)
    lower, upper = np.pad(paid[:-1] - paid[1:], ((0, 0), (1, 0))).cumsum(axis=1)
    high = (np.minimum.accumulate(lower) + upper).argmin()
    low = lower[: high + 1].argmin()
    parts = zones[0, ..., :low], zones[1, ..., low:high], zones[2, ..., high:]
    (fpr, tpr), looks = np.concatenate(parts, axis=-1).sum(axis=-1)
    return tpr, fpr, float(looks @ shares[:, 0])


def _score_cells(agents: Agents) -> Floats:
    """On a negative case, the chance of each cell of scores, and that a human is right in it."""
    human, machine = (bivariate.cut(np.array([p])) for p in (agents.p_h, agents.p_m))
    wanted = np.array([covariance(agents.p_h, agents.p_m, agents.kappa_hm)])
    correlation, _ = bivariate.correlation(human, machine, wanted, 1.0)
    latent = _SCORE_EDGES + np.clip(machine, -7, 7)
    middle = np.clip((latent[1:] + latent[:-1]) / 2, -20, 20)
    right = ndtr((human - correlation * middle) / (np.sqrt(1 - correlation**2) + 1e-9))
    return np.stack([np.diff(ndtr(latent)), right])
