"""The similarity paper's checks of blind scores against the truth.

`raters` correlates them with accuracy, `groups` does the same for random groups, and `selection`
chooses raters on some cases, scored by `training`, and tests them on the others.
"""
