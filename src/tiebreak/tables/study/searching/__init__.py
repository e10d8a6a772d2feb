"""Choosing a rule, its machines and its cuts on some cases, and scoring that choice on the others.

`search` leads. For each of the `folds`, `training` picks the best candidate. Each is at its best
`cuts`, which are found from its `totals`.
"""
