"""Running a rule on live cases.

For each of the `groups`, `instructions` say what to run, `staff` and `places` who answers where,
and `settling` what follows. `columns` turn that into the log, which `logbook` reads back and
`carrying` joins to the next run's table.
"""

from tiebreak.live.blind import next_cases
from tiebreak.live.decisions import decide

__all__ = ["decide", "next_cases"]
