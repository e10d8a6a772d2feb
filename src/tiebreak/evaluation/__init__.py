"""How each rule would have done on a table of ratings.

It stands on `tables.study`. For a `question`, `comparison` says which part each rule plays.
`curves`, `assignments`, `promises`, `kappas` and `fits` (from `moments`) supply the variables that
`results` and `groups` assemble. `headline` picks the `findings`, which `report` and `figures` show.
"""

from tiebreak.evaluation.analysis import evaluate

__all__ = ["evaluate"]
