"""The raters as one rule sees them: whose answers count, and in which of its places."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tiebreak.arrays import Bools, Ints
from tiebreak.live.cells import EMPTY
from tiebreak.rules import Agent, Kind, Rule
from tiebreak.rules.agents import ADVISED, HUMAN
from tiebreak.tables.policy import Policy
from tiebreak.tables.ratings import Ratings, plain
from tiebreak.tables.role_names import as_role


def places_of(rule: Rule) -> list[Agent]:
    """Those for humans."""
    return [agent for agent in rule.agents if agent.is_human]


def role_asked(place: Agent) -> str:
    """As the rule writes it."""
    return ADVISED if place.kind is Kind.ADVISED else place.role


@dataclass(frozen=True)
class Staff:
    """The arrays are by rater."""

    rule: Rule
    names: pd.Index
    roles: pd.Index | None
    """NaN for a rater who has none, and None if nobody has."""
    not_human: Bools
    """The study's machines and truth, where an export has them among the raters."""
    chosen: Bools

    @classmethod
    def by_group(cls, ratings: Ratings, policy: Policy) -> dict[str, "Staff"]:
        """The table's raters, and then any others who have a role. The table's roles win."""
        declared = {} if ratings.roles is None else ratings.roles["role"].to_dict()
        role_of = policy.roles | {rater: role for rater, role in declared.items() if role}
        names, roles = ratings.raters, None
        if role_of:
            names = names.append(pd.Index(list(role_of), dtype="str").difference(names))
            roles = pd.Index([role_of.get(name) for name in names.tolist()], dtype="str")
        not_human, everyone = np.zeros(len(names), bool), np.ones(len(names), bool)
        if policy.not_raters:
            not_human = names.map(plain).isin(list(map(plain, policy.not_raters)))
        staffs = {}
        for group, procedure in policy.groups.items():
            rule = procedure.bound(classes=len(ratings.classes))
            chosen = everyone if procedure.raters is None else names.isin(procedure.raters)
            staffs[group] = cls(rule, names, roles, not_human, chosen)
        return staffs

    @cached_property
    def is_heard(self) -> Bools:
        """Whether each rater's answers may be used at all."""
        return self.chosen & ~self.not_human

    @property
    def has_place(self) -> Bools:
        for_anyone = any(place.role == HUMAN for place in self.places)
        return self.is_heard & (for_anyone | np.not_equal(self.post, EMPTY))

    @cached_property
    def places(self) -> list[Agent]:
        return places_of(self.rule)

    @cached_property
    def advised(self) -> Bools:
        """By place."""
        return np.array([place.kind is Kind.ADVISED for place in self.places], bool)

    @cached_property
    def post(self) -> Ints:
        """For each rater, the first place that names them, or else their role; or EMPTY."""
        post = np.full(len(self.names), EMPTY)
        if all(place.role == HUMAN for place in self.places):
            return post
        own_names = self.names.map(as_role)
        for described in [own_names] if self.roles is None else [self.roles, own_names]:
            for turn, place in reversed(list(enumerate(self.places))):
                if place.role != HUMAN:
                    post[_called(place.role, described)] = turn
        return post

    @cached_property
    def spare(self) -> Ints:
        """By post: how many of its raters a case can use as any human, and still fill it."""
        posts = self.post[self.is_heard & (self.post != EMPTY)]
        members = np.bincount(posts, minlength=len(self.places))
        needed = [sum(p.role == place.role for p in self.places) for place in self.places]
        return np.subtract(members, needed).astype(np.int64)

    def may_fill(self, post: int, as_any_human: bool) -> Bools:
        own = None if post == EMPTY else self.places[post].role
        return np.array(
            [as_any_human if p.role == HUMAN else p.role == own for p in self.places], bool
        )

    def open_to(self, name: str) -> set[str]:
        """The roles in which a rater may be asked."""
        (rater,) = self.names.get_indexer(pd.Index([name]))
        post = self.post[rater]
        allowed = self.may_fill(post, post == EMPTY or self.spare[post] > 0) & self.is_heard[rater]
        return {role_asked(place) for place, ok in zip(self.places, allowed, strict=True) if ok}


def _called(role: str, names: pd.Index) -> Bools:
    """A rule may spell a name in any letter case."""
    exactly = np.asarray(names == role)
    return exactly if exactly.any() else np.asarray(names.str.casefold() == role.casefold())
