"""The parameters and options of a sweep of rules, and their limits."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator

from tiebreak.errors import InputError, suggest
from tiebreak.models.regions import Region
from tiebreak.models.registry import MODELS
from tiebreak.models.requirements import check_rules, check_team
from tiebreak.models.roster import Roster, has_machine
from tiebreak.output.variables import Variable
from tiebreak.rules import NAMED
from tiebreak.sweeps.grid import KAPPA, PROBABILITY, Domain
from tiebreak.sweeps.options import Folded, Whole
from tiebreak.sweeps.simulators.scored_rules import ScoredRules
from tiebreak.sweeps.variables import RULES

MAX_TRIALS = 10**15  # counts stay exact in a double

_OF_A_ROLE = {
    "p": (PROBABILITY, "Accuracy of a {}"),
    "sens": (PROBABILITY, "Sensitivity of a {}"),
    "spec": (PROBABILITY, "Specificity of a {}"),
    "kappa": (KAPPA, "Kappa on being right between a {} and an H"),
    "price": (Domain(0, 1e15), "Price of asking a {}"),
}


class RuleOptions(ScoredRules):
    SIMULATOR = "tiebreak.sweeps.simulators.rules:RuleSimulator"
    VARIABLES = RULES
    DOMAINS = dict.fromkeys(("p_h", "sens_h", "spec_h", "p_m", "sens_m", "spec_m"), PROBABILITY) | {
        "auc_m": Domain(0.5, 1),
        "kappa_hh": KAPPA,
        "kappa_hm": KAPPA,
        "kappa_mm": KAPPA,
        "prevalence": PROBABILITY,
        "classes": Domain(2, 1000, whole=True),
        "same_error_hh": PROBABILITY,
        "same_error_hm": PROBABILITY,
        "follow_right": PROBABILITY,
        "follow_wrong": PROBABILITY,
        "threshold": PROBABILITY,
        "low": PROBABILITY,
        "high": PROBABILITY,
    }
    DRAWS, USUAL_DRAWS = "trials", 100_000
    AXIS = "model"

    trials: Annotated[Whole, Field(ge=1, le=MAX_TRIALS)] | None = None
    model: Annotated[str, Folded] = "opinion-leader"
    sampler: Annotated[Literal["decisions", "counts"], Folded] = "decisions"
    roles: tuple[str, ...] | None = None
    kappa_basis: Annotated[Literal["correctness", "decision", "decisions"], Folded] | None = None

    @classmethod
    def flattened(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """`roles={"senior": {"p": 0.9}}` becomes `roles=["senior"]` and `p_senior=0.9`."""
        flat = dict(settings)
        if "auc_m" in flat:
            flat.setdefault("model", "shared-difficulty")
        if isinstance(roles := flat.get("roles"), Mapping):
            flat["roles"] = list(roles) or None
            for role, numbers in roles.items():
                if not isinstance(numbers, Mapping):
                    raise InputError(f'Give the role {role!r} a table, such as {{"p": 0.9}}.')
                for key, value in numbers.items():
                    if key not in _OF_A_ROLE:
                        raise InputError(f"A role has no {key!r}. {suggest(key, _OF_A_ROLE)}")
                    if f"{key}_{role}" in flat:
                        raise InputError(f"{key}_{role} is given twice. Remove one.")
                    if value is not None:
                        flat[f"{key}_{role}"] = value
        elif roles is None:  # a table of points may bring a role's accuracy, and a rule its name
            words = re.findall(r"\w+", f"{flat.get('rules')} {flat.get('compare')}")
            spelt = (_as_in_keys(word, flat.keys() - cls.DOMAINS.keys()) for word in words)
            if named := list(dict.fromkeys(filter(None, spelt))):
                flat["roles"] = named
        elif isinstance(roles, list | tuple):
            flat["roles"] = [_as_in_keys(str(role), flat) or role for role in roles]
        return flat

    @field_validator("model")
    @classmethod
    def _known(cls, model: str) -> str:
        if model not in MODELS:
            raise ValueError(suggest(model, MODELS))
        return model

    @field_validator("kappa_basis")
    @classmethod
    def _in_one_spelling(cls, basis: str | None) -> str | None:
        """The default is not recorded, so that naming it changes no stored result."""
        return None if basis in (None, "correctness") else "decision"

    @field_validator("roles")
    @classmethod
    def _usable_as_names(cls, roles: tuple[str, ...] | None) -> tuple[str, ...] | None:
        pairs = "|".join(map(re.escape, ("hh", "hm", "mm", *(roles or ()))))
        # Agents' letters, and what would give a role's κ the name of an option or a variable.
        reserved = rf"(?i:[hma]+\d*|basis)|({pairs})_observed(_se|_exact)?"
        for role in roles or ():
            taken = re.fullmatch(reserved, role) or role.lower() in NAMED
            if taken or not re.fullmatch(r"[^\W\d]\w*", role):
                raise ValueError(f"A role cannot be called {role!r}. Use a word such as senior")
        return roles

    @property
    def domains(self) -> dict[str, Domain]:
        return self.DOMAINS | {
            f"{key}_{role}": domain
            for role in self.roles or ()
            for key, (domain, _) in _OF_A_ROLE.items()
        }

    @property
    def descriptions(self) -> Mapping[str, Variable]:
        table = dict(RULES)
        for role in self.roles or ():
            table |= {
                f"{k}_{role}": Variable(text.format(role)) for k, (_, text) in _OF_A_ROLE.items()
            }
            table[f"kappa_{role}_observed"] = Variable(
                f"Kappa of the first human's and {role}'s draws"
            )
        for name in {*self.domains} if self.on_decisions else ():
            table[name] = Variable(table[name].description.replace("being right", "decisions"))
        return table

    def attributes(self, name: str) -> dict[str, Any]:
        if name not in ("region", "region_exact"):
            return super().attributes(name)
        simulated = name == "region" and self.seed is not None
        regions = [region for region in Region if simulated or region != Region.UNRESOLVED]
        return super().attributes(name) | {
            "flag_values": np.array(regions, np.int8),
            "flag_meanings": " ".join(region.name.lower() for region in regions),
        }

    @property
    def on_decisions(self) -> bool:
        return self.kappa_basis == "decision"

    def defaults(self, given: Collection[str]) -> dict[str, Any]:
        """A κ that is not given stands for independent errors, which on decisions is not κ = 0."""
        kappas = ["kappa_hh", "kappa_hm"] if has_machine(given) else ["kappa_hh"]
        of_a_score = {"threshold": 0.5, "low": 0.0, "high": 1.0} if "auc_m" in given else {}
        return dict.fromkeys(() if self.on_decisions else kappas, 0.0) | of_a_score

    def check(self, parameters: Mapping[str, Any]) -> None:
        roster = Roster.of(parameters, self.roles or ())
        check_team(roster, parameters, self.model)
        check_rules(map(roster.bind, self.lineup().rules), roster, parameters)


def _as_in_keys(role: str, keys: Collection[str]) -> str | None:
    """The role as the key of its accuracy spells it, if there is one. A config's are lower case."""
    return next((x for x in (role, role.lower()) if f"p_{x}" in keys or f"sens_{x}" in keys), None)
