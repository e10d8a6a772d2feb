"""From each group's findings to those about the groups together."""

from collections.abc import Mapping

from tiebreak.advice.findings import costs_assumed, listed
from tiebreak.advice.headline import CHEAPER
from tiebreak.output.findings import Finding, Severity, finding

_OF_ONE_RULE = ("settings", "break_even", "price_range", "close_call")
"""They mean nothing apart from their group's rule."""
_RARE = "in each group the detection of a rare class"


@finding(Severity.WARNING)
def in_groups(code: str, groups: list[str], of: int, example: str) -> str:
    """The groups in which a finding with this code stands."""
    what = {
        "constant_is_cheaper": "giving every case the same answer is cheaper than the advised rule",
        "ineligible_is_cheaper": "a rule that is not eligible is cheaper than the advised one",
        "within_noise": "the saving is within noise, so there is no reason to switch",
        "current_is_cheaper": "what you do now is cheaper",
        "humans_are_cheaper": "humans alone are cheaper on cases that the search has not seen",
        "machine_adds_nothing": "the machine adds nothing that this table can show",
    }
    where = "every group" if len(groups) == of else listed(groups)
    if code in what:
        return f"In {where}, {what[code]}."
    return f"In {where}, there is a warning such as that for {groups[0]}: {example}"


def across_groups(by_group: Mapping[str, list[Finding]]) -> list[Finding]:
    """What all groups' findings say alike, and the groups that each other warning is about."""
    first, *others = by_group.values()
    texts = [{each.text for each in found} for found in others]
    alike = [each for each in first if all(each.text in theirs for theirs in texts)]
    shared = [each for each in alike if each.code not in _OF_ONE_RULE]
    assumed = [each for each in first if each.code == "costs_assumed" and each not in shared]
    shared += [
        costs_assumed(each.numbers["error"], each.numbers["look"], _RARE) for each in assumed
    ]
    warned: dict[str, list[str]] = {}
    examples: dict[str, str] = {}
    for group, found in by_group.items():
        for each in found:
            if each.severity == Severity.WARNING and each not in shared:
                warned.setdefault(each.code, []).append(group)
                examples.setdefault(each.code, each.text)
    cheaper_first = dict.fromkeys([*(code for code in CHEAPER if code in warned), *warned])
    return [
        *(in_groups(code, warned[code], len(by_group), examples[code]) for code in cheaper_first),
        *shared,
    ]
