"""The rules worth searching, and what can be said of a rule without any data."""

from collections.abc import Iterator, Sequence

from tiebreak.rules.agents import HUMAN, MACHINE, Agent, Kind
from tiebreak.rules.notation import Form
from tiebreak.rules.rule import UNSURE, Answer, Rule
from tiebreak.rules.walking import Outcome, walk


def arrangements(
    humans: Sequence[str], machines: Sequence[str] = (), classes: int = 2
) -> Iterator[Rule]:
    """For each quorum, the cheapest rule in which these roles all vote, the humans in this order.

    Who votes and the quorum fix the decision; the order changes only the cost. Asking a machine
    earlier never costs a human more, so the machines go in the last places that are always asked.
    With more than two classes the quorum is of any label, and the smallest that is of use is two.
    """
    size = len(humans) + len(machines)
    quorums = range(1, size + 1) if classes == 2 else range(min(2, size), size // 2 + 2)
    for quorum in quorums:
        always_asked = min(quorum, size + 1 - quorum) if classes == 2 else quorum
        before = max(always_asked - len(machines), 0)
        order = (*humans[:before], *machines, *humans[before:])
        text = Form(order, quorum, any_label=classes > 2, triage=False).usual_name
        yield Rule.parse(text).for_team(humans, machines, classes)


def rules_up_to(humans: int, machine: bool, unbacked: bool = False, classes: int = 2) -> list[Rule]:
    """The arrangements of interchangeable humans, with and without a machine, simplest first."""
    panels = [[], [MACHINE]] if machine else [[]]
    rules = [
        rule
        for size in range(1, humans + 1)
        for machines in panels
        for rule in arrangements([HUMAN] * size, machines, classes)
    ]
    return [rule for rule in rules if unbacked or is_backed(rule)]


def is_backed(rule: Rule) -> bool:
    """Whether every final decision agrees with at least one human who was asked."""
    if rule.has_triage:
        return False

    def overrules(label: int) -> bool:
        def source(agent: Agent, humans: int) -> list[tuple[Answer, int, int]]:
            # The machines' best chance is against humans who also disagree with each other.
            dissent = 1 - label if rule.classes == 2 else 2 + humans % (rule.classes - 1)
            return [(dissent, 1, humans + 1) if agent.is_human else (label, 1, humans)]

        return label in walk(rule, source, 0).decisions

    return not (overrules(0) or overrules(1))


def is_human_majority(rule: Rule) -> bool:
    """Whether it is the majority of an odd number of interchangeable humans, or one alone."""
    form = rule._form
    return form.is_bare_majority and set(form.order) == {HUMAN} and not form.triage


def fewest_humans(rule: Rule) -> int:
    """How many humans a case gets whatever anyone says."""
    if rule.has_triage:
        return 0
    return min(int(_unanimous(rule, h, m).cost) for h in (0, 1) for m in (0, 1))


def _unanimous(rule: Rule, humans_say: int, machines_say: int) -> Outcome:
    def source(agent: Agent, memory: None) -> list[tuple[Answer, int, None]]:
        label = humans_say if agent.is_human else machines_say
        return [(UNSURE if agent.kind is Kind.TRIAGE else label, 1, None)]

    return walk(rule, source, None)
