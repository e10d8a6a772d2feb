"""Choosing a rule, its machines and its cuts on some cases, and scoring that choice on the others.

`search` leads. For each of the `folds`, `training` picks the best of the candidates' `totals`.
"""
