"""Figures of the result of `evaluate`. `tiebreak.plot.evaluation` lists them."""
