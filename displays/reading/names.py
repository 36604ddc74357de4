"""What a column's heading says about it. Headings are compared word by word, whatever their case and punctuation."""

import re
from collections.abc import Sequence
from functools import lru_cache


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STIMULUS = _set("display stimulus image")
"""Name what was shown."""
KEYS = STIMULUS | _set("trial frame participant session block")
"""Tell displays apart without being asked to."""
PERSON = _set("participant observer person pid")
DESIGN = KEYS | PERSON | _set("displays stimuli trials blocks this condition cond")
"""A heading with any of these words is about the trial. PsychoPy counts the trials of a loop in `thisN`."""

OF_A_DOT = _set(
    "cluster group grouping label labels consensus class component source membership assignment colour color hue rgb "
    "rgba hex luminance brightness contrast intensity opacity size radius diameter area weight orientation angle "
    "heading direction polarity marker symbol dot point vertex"
)
"""Describe a dot, however the rows are sorted."""
OF_EITHER = _set("shape type kind category object part contour index note notes comment")
"""Describe a dot in some files and a display in others."""
_QUALIFIERS = _set("true ground truth predicted assigned perceived fill face edge deg degrees px")

DOTS = _set("dots points xy positions coordinates coords locations outline vertices")
"""Name the dots themselves, among other variables."""

ANSWERING = _set(
    "response responses resp answer ans choice key keys keypress button rating estimate reported guess "
    "k groups clusters"
)
"""May head the responses, or a part of the design."""
SCORING = _set("rt time times t started stopped duration latency onset correct corr true expected accuracy acc")
"""Time or mark a response."""

_SYNONYMS = {"stim": "stimulus", "subject": "participant", "subj": "participant"}
_NUMBERING = "id|no|nr|n|num|number|name|index|idx|code"
_RUN_TOGETHER = re.compile(rf"({'|'.join(sorted(KEYS | PERSON | OF_A_DOT | set(_SYNONYMS)))})(?:{_NUMBERING})")


@lru_cache(4096)
def words(heading: str) -> tuple[str, ...]:
    """Its words, less a last one that only says that they are numbered: "SubjectID" gives ("participant",)."""
    found = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    if len(found) > 1 and re.fullmatch(_NUMBERING, found[-1]):
        found.pop()
    found = [joined[1] if (joined := _RUN_TOGETHER.fullmatch(word)) else word for word in found]
    return tuple(_SYNONYMS.get(word, word) for word in found)


def meaning(heading: str) -> str:
    return " ".join(words(heading))


def mentions(heading: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(heading))


def only_says(heading: str, vocabulary: frozenset[str]) -> bool:
    """True of "dot colour" and "true_label" for the words of a dot, but not of "set size"."""
    return mentions(heading, vocabulary) and set(words(heading)) <= vocabulary | _QUALIFIERS


def is_index(heading: str) -> bool:
    """What pandas, R and spreadsheets call a column of row numbers."""
    return re.fullmatch(r"|unnamed \d+|index|id|row|dot|point", meaning(heading)) is not None or heading == "...1"


def twins(headings: Sequence[str], axes: str = "xy") -> list[tuple[int, int]]:
    """The pairs of headings in which one x has become a y, such as mouse.x and mouse.y."""
    plain = [heading.lower() for heading in headings]
    return [
        (i, j)
        for i, name in enumerate(plain)
        for at in range(len(name))
        if name[at] == axes[0] and (twin := f"{name[:at]}{axes[1]}{name[at + 1 :]}") in plain
        for j, other in enumerate(plain)
        if other == twin
    ]


TASKS = {
    "count": "count",
    "labels": "grouping",
    "grouping": "grouping",
    "orientation": "orientation",
    "angle": "orientation",
    "slope": "slope",
    "slope drawn": "slope",
}
"""The headings that say what kind of response a column holds."""


def is_response(heading: str) -> bool:
    return meaning(heading) in (*TASKS, "response", "resp", "answer")
