"""From a table to a `Study`: the rules that can be compared fairly, and the cases for that.

`preparation` leads. `staffing` puts the table's machines into a rule's places, `admission` takes
the rules that enough cases can decide, and `consensus` stands in where there is no truth.
"""
