"""Finding the good raters without the truth.

`evidence` and `pool` say which answers count, and `votes` lists them. `similarity`, or `fitting`,
`rates` and `case_mix`, score the raters; `intervals` and `limits` say how far to trust that, and
`audit` calibrates it. `validation` has the similarity paper's checks; `analysis` joins them.
"""

from tiebreak.ranking.analysis import blind_scores, rank
from tiebreak.ranking.groups import group_similarity

__all__ = ["blind_scores", "group_similarity", "rank"]
