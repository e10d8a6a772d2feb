"""What the name of a wide table's column, or a word in it, says about it."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum, auto

from tiebreak.tables.ratings import plain
from tiebreak.tables.reading.columns import USUAL_NAMES, with_ids

# Nobody's answers, even where they look like answers.
_NOT_RATERS = {
    *("total", "sum", "mean", "average", "count", "majority", "consensus", "agreement", "final"),
    *("note", "notes", "comment", "comments", "sex", "gender", "model", "ai", "prediction", "age"),
    *USUAL_NAMES["decision"],
    *USUAL_NAMES["case"],
    *with_ids("patient", "study", "prompt", "site", "group", "batch", "fold", "split"),
}
_ABOUT_AN_ANSWER = {
    *("conf", "confidence", "certainty", "comment", "comments", "note", "notes", "reason"),
    *("reasoning", "rationale", "explanation", "time", "seconds", "secs", "duration", "date"),
    *("remark", "remarks", "feedback", "justification"),
}
# Words for what is computed, known or measured. Few raters are called so.
_UNLIKE_A_RATER = {
    *("majority", "plurality", "consensus", "final", "winner", "overall", "combined", "merged"),
    *("agreed", "agree", "agreement", "disagreement", "unanimous"),
    *("adjudicated", "aggregate", "aggregated", "resolved", "mode", "median", "mean", "avg", "sum"),
    *("average", "total", "count", "num", "votes", "gold", "golden", "truth", "true", "correct"),
    *("expected", "actual", "reference", "target", "outcome", "class", "pred", "predicted"),
    *("prediction", "model", "flag", "flagged", "score", "prob", "probability", "length", "index"),
    *("difficulty", "round", "turn", "fold", "batch", "condition", "version", "priority", "status"),
    *("category", "source", "type", "language", "text", "sentence", "year", "mv", "gt", "control"),
    *("match", "same", "conflict", "disagree", "skipped", "excluded", "valid", "checked", "done"),
    *("split", "machine", "ai", "llm", "algorithm", "classifier", "urgent", "duplicate"),
    *("male", "female", "smoker", "smoking", "diabetes", "diabetic", "pregnant", "treatment"),
}
_UNLIKE_A_CASE = {"consent", "age", "gender", "sex", "experience", "expert", "expertise", "score"}
_UNLIKE_A_CASE |= {"total", "sum", "mean", "average", "accuracy", "years"}
_OF_RESPONDENTS = {
    *("timestamp", "startdate", "enddate", "status", "ipaddress", "progress", "finished"),
    *("duration_(in_seconds)", "recordeddate", "responseid", "externalreference", "userlanguage"),
    *("recipientlastname", "recipientfirstname", "recipientemail", "distributionchannel"),
    *("locationlatitude", "locationlongitude", "q_recaptchascore", "total_score"),
}
_OF_A_RESPONSE = (
    *("_first_click", "_last_click", "_page_submit", "_click_count"),
    *("[score]", "[feedback]"),
)
ANSWER_WORDS = {
    *("-1", "ja", "nein", "oui", "si", "sí", "да", "present", "absent", "correct", "incorrect"),
    *("include", "exclude", "accept", "reject", "pass", "fail", "normal", "abnormal", "benign"),
    *("malignant", "spam", "agree", "disagree", "unsure"),
}
"""A column of a few words such as these may be a rater's, however it relates to the others."""
_PERSON = {*with_ids("participant", "subject", "user", "person", "student", "expert", "evaluator")}
_WORD, _DIGITS = re.compile(r"[^\W\d_]+"), re.compile(r"\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_NUMBERED_CASE = re.compile(r"(q|question|item|case|task|image|img|trial|stimulus)_?#")
TIMESTAMP = {"timestamp", "zeitstempel", "horodateur", "marca_temporal", "carimbo_de_data/hora"}
"""The first column of Google Forms, in some of its languages."""
RESPONDENT = ("email_address", "username", "responseid", "respondent_id", "respondent")
"""The columns in which Google Forms, Qualtrics and their kin name who answered."""


class Name(IntEnum):
    PLAIN = auto()
    SUSPECT = auto()
    """Such as `final_label` among raters, or `consent` among cases."""
    PERSONAL = auto()
    """A question with "you" in it."""
    REMARK = auto()
    """Such as `ann_confidence`."""
    OTHER = auto()
    """Known to be something else, such as `total` or `IPAddress`."""


def as_rater(name: str) -> Name:
    words, spelt = _words(name), plain(name)
    if spelt in _NOT_RATERS:
        return Name.OTHER
    if _is_about(words, _ABOUT_AN_ANSWER):
        return Name.REMARK
    if spelt.startswith(("is_", "has_", "n_")) or not _UNLIKE_A_RATER.isdisjoint(words):
        return Name.SUSPECT
    return Name.PLAIN


def as_case(name: str) -> Name:
    words, spelt = _words(name), plain(name)
    if spelt in _OF_RESPONDENTS or spelt.endswith(_OF_A_RESPONSE):
        return Name.OTHER
    if _is_about(words, _ABOUT_AN_ANSWER):
        return Name.REMARK
    is_flag = name.casefold().startswith(("is_", "has_"))
    if is_flag or "consent" in words or _is_about(words, _UNLIKE_A_CASE):
        return Name.SUSPECT
    return Name.PERSONAL if "you" in words or "your" in words else Name.PLAIN


def _words(name: str) -> list[str]:
    return _WORD.findall(_HUMP.sub(" ", name).casefold())


def _is_about(words: list[str], subjects: set[str]) -> bool:
    """A longer name is a sentence, in which any word may occur."""
    return len(words) <= 4 and not subjects.isdisjoint(words)


def family(name: str) -> str:
    """What `r1`, `r2` and `r10` have in common, or "" for a name without a number."""
    stem, numbers = _DIGITS.subn("#", plain(name))
    return stem if numbers else ""


class Naming:
    """What the names of a panel have in common."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = set(map(plain, names)) - {""}
        self._families = Counter(filter(None, map(family, names)))
        self._marks = _of_most([_marks(name) for name in names])
        self._have_capitals = 2 * sum(not name.islower() for name in names) > len(names)

    def is_alike(self, name: str) -> bool:
        """As `r3` is beside `r1`, `Dr Li` beside `Dr Ott`, and one worker's code beside others."""
        shared = self._marks & _marks(name)
        is_one_family = 2 * max(self._families.values(), default=0) > len(self._names)
        if shared == {"#"} and is_one_family:  # `covid19` is not like `r1`, `r2` and `r3`
            return self._families[family(name)] > 1
        return bool(shared)

    def is_unlike(self, name: str) -> bool:
        """As `obese` is beside those or beside `Ann` and `Bob`, and `ann_ok` beside `ann`."""
        if plain(name).rpartition("_")[0] in self._names:
            return True
        lacks_a_capital = self._have_capitals and name.islower()
        return not self.is_alike(name) and (bool(self._marks) or lacks_a_capital)


def _marks(name: str) -> set[str]:
    """Its words, and whether it has a number or is an address."""
    return {*_words(name), *re.findall("[#@]", _DIGITS.sub("#", name))}


def _of_most(traits: Sequence[set[str]]) -> set[str]:
    counts = Counter(trait for each in traits for trait in each)
    return {trait for trait, count in counts.items() if 2 * count > len(traits)}


def is_person(name: str) -> bool:
    """Such as `participant`, who may as well be rated as rate."""
    return plain(name) in _PERSON


def is_like_a_case(name: str) -> bool:
    """A question, or a name such as `item_12`."""
    return name.endswith("?") or bool(_NUMBERED_CASE.fullmatch(family(name)))


def is_numbered_rater(name: str) -> bool:
    """Such as `r1` or `Coder 2`."""
    return family(name).rstrip("_#") in ("r", *USUAL_NAMES["rater"])
