"""From κ on decisions, which studies publish, to κ on being right, which the models take.

Two agents disagree on the same cases on either basis. What differs is how often they would by
chance, and with more than two classes, that two wrong agents can disagree too.
"""

import numpy as np

from tiebreak.models.agents import Values, chance_disagreement

Accuracies = tuple[Values, Values]
"""On positive and on negative cases."""

_PLACES = 12  # so that a κ of 0 or 1 comes out as exactly that


def on_being_right(
    kappa: Values,
    first: Accuracies,
    second: Accuracies,
    prevalence: Values = None,
    classes: Values = 2,
    same_error: Values = 1,
) -> Values:
    """The κ on being right, the same within each class, of two agents with this κ on decisions.

    Without a `prevalence` the classes are equally common. With one, all but the positive are.
    """
    share = 1 / classes if prevalence is None else prevalence
    yes, other_yes = (
        share * sens + (1 - share) * (1 - spec) / (classes - 1) for sens, spec in (first, second)
    )
    agree_by_chance = yes * other_yes + (1 - yes) * (1 - other_yes) / (classes - 1)
    disagree = (1 - kappa) * (1 - agree_by_chance)
    errors = 2 - first[0] - second[0]
    one_right = (2 * disagree - (1 - same_error) * errors) / (1 + same_error)
    on_positives, on_negatives = map(chance_disagreement, first, second)
    by_chance = on_negatives + share * (on_positives - on_negatives)
    converted = 1 - one_right / np.where(by_chance == 0, 1, by_chance)
    # Agents who are always or never right have no κ but 0.
    certain = np.where(np.abs(one_right) < 10.0**-_PLACES, 0, -1)  # and -1 is infeasible
    return np.where(by_chance == 0, certain, converted).round(_PLACES) + 0.0
