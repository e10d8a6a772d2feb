"""The rule with the lowest expected cost: from a table (`measured`), or from values (`typed`).

Both go through the same `choices` of rule at the same `prices`: a table by its `search`, and a
`typed_team` by the formulas. Both fill the same `results`, and `headline` picks the `findings`.
"""

from tiebreak.advice.analysis import advise

__all__ = ["advise"]
