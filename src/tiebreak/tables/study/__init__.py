"""How rules do on a table: what `evaluate`, `advise` and `plan` share.

The three steps are packages, and the modules beside them are what passes between the steps.

- `preparing` takes a table's `Design` and the `settings`. It makes a `study`, whose `cases` hold
  the `answers` and the scores' `ranks`, and whose `candidates` are the rules with their machines.
- `walking` gives a candidate's outcome on each case, whatever its cuts are.
- `searching` chooses among candidates and cuts by one of the `objectives`, and gives `decisions`.

`contrasts` sets one rule's decisions against another's, and `groups` one group's against another's.
"""
