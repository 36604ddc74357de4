"""Which display each row of responses answers. Columns meet the displays' keys by name, not by what fits."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import permutations

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import Display
from gestaltzoo.displays.reading.asking import Ambiguous, listed
from gestaltzoo.displays.reading.displays import LINE
from gestaltzoo.displays.reading.names import KEYS, PERSON, STIMULUS, meaning
from gestaltzoo.displays.reading.table import Names, Table, as_text, varies

MOST_ORDERED = 4  # keys: the orders of more are not tried


def match(
    table: Table, displays: Mapping[str, Display], given: Names | None, person: int | None, *, same_file: bool
) -> tuple[list[str], list[int]]:
    """The name of each row's display, and the columns that gave it. `person` is the participant's column."""
    shared = {tuple(each.named_by) if each.name == name else () for name, each in displays.items()}
    keys = list(shared.pop()) if len(shared) == 1 else []
    if keys == [LINE]:
        by_line = {int(each.named_by[LINE]): name for name, each in displays.items()}
        if same_file and given is None and by_line.keys() >= set(table.lines.tolist()):
            return [by_line[line] for line in table.lines.tolist()], []
        keys = []
    plain = {_plain(name): name for name in displays}
    known = (plain if len(plain) == len(displays) else {}) | {name: name for name in displays}

    def found(columns: list[int]) -> list[str]:
        rows = map("/".join, zip(*(as_text(table.columns[i]).tolist() for i in columns), strict=True))
        return [known.get(name) or known.get(_plain(name), "") for name in rows]

    def is_stimulus(columns: list[int]) -> bool:
        return all(meaning(table.names[i]) in STIMULUS for i in columns)

    namesakes = [_namesake(table, key, person) for key in keys]
    n_parts = min(name.count("/") for name in displays) + 1
    readings = _readings(table, keys, namesakes, n_parts) if given is None else [_ordered(table, given, namesakes)]
    if not keys or None in namesakes:  # nothing says which column it is, so one that names no display at all is out
        readings = [each for each in readings if any(found(each))] or readings
    if not readings or (len(keys) > 1 and len(readings[0]) != len(keys) and not all(found(readings[0]))):
        cause = f"Cannot tell which of the columns {listed(table.names)} names the display"
        cause += f"; the displays are told apart by {listed(keys)}." if keys else "."
        filled_in = [[i if own is None else own for own in namesakes or [None]] for i in range(len(table.names))]
        fitting = (each for each in filled_in if len(set(each)) == len(each) and each != [person] and all(found(each)))
        raise Ambiguous(cause, ({"display": table.labels(each)} for each in fitting))

    columns, names = readings[0], found(readings[0])
    # A rival names a display in every row; or in some, if its heading says that it is the stimulus.
    rivals = [each for each in readings[1:] if (any if is_stimulus(each) else all)(found(each))]
    rivals = [each for each in rivals if found(each) != names and any(varies(table.columns[i]) for i in each)]
    # An unknown stimulus is an error, and no reason to try the trial's number.
    if rivals and (all(names) or not is_stimulus(columns)):
        choices = [table.labels(each) for each in (columns, *rivals)]
        cause = f"Cannot tell which of {listed(choices)} names the display."
        raise Ambiguous(cause, ({"display": each} for each in choices))
    parts = [table.naming(i, "which display it answers") for i in columns]
    if not all(names):
        row = names.index("")
        asked = " and ".join(f"{table.names[i]} {part[row]!r}" for i, part in zip(columns, parts, strict=True))
        raise InputError(
            f"{table.place(row).capitalize()} answers {asked}, which is not among the {len(displays)} displays "
            f"({listed(list(displays), 5)})."
        )
    return names, columns


def _namesake(table: Table, key: str, person: int | None) -> int | None:
    exact = [i for i, name in enumerate(table.names) if name.lower() == key.lower()]
    alike = exact or [i for i, name in enumerate(table.names) if meaning(name) == meaning(key)]
    return alike[0] if len(alike) == 1 else person if meaning(key) in PERSON else None


def _ordered(table: Table, given: Names, namesakes: list[int | None]) -> list[int]:
    """A key's namesake takes its place, and the other columns fill in, in the order given."""
    if not (columns := table.find(given)):
        raise InputError("Name at least one column that says which display was answered.")
    if not len(set(columns)) == len(columns) == len(namesakes):
        return columns
    free = [i for i in columns if i not in namesakes]
    return [own if own is not None and own in columns else free.pop(0) for own in namesakes]


def _readings(table: Table, keys: list[str], namesakes: list[int | None], n_parts: int) -> list[list[int]]:
    """The columns that, by their headings, name the displays; and then their rivals."""

    def called(*vocabulary: str) -> list[list[int]]:
        return [[i] for i, name in enumerate(table.names) if meaning(name) in vocabulary]

    meanings, whole = set(map(meaning, keys)), called("display")
    if keys and None not in namesakes:
        return [[i for i in namesakes if i is not None], *([] if meanings & STIMULUS else called(*STIMULUS))]
    if len(whole) == 1 or len(keys) > 1:
        return whole + (called("stimulus", "image") if len(keys) < 2 else [])
    if not meanings <= {"display"}:
        return called(*STIMULUS) if meanings <= STIMULUS else []
    # Names such as "anna/3" may come from several columns, in an order that nothing states.
    orders = permutations((i for (i,) in called(*KEYS)), n_parts) if 1 < n_parts <= MOST_ORDERED else ()
    return [*map(list, orders), *(called(*STIMULUS) + called("trial", "frame") or called("session", "block"))]


def _plain(name: str) -> str:
    """A column of numbers that has a gap in it is written as 1.0, 2.0, ..., and macOS may write ë as two characters."""
    return re.sub(r"(?<![^/])(\d+)\.0+(?![^/])", r"\1", unicodedata.normalize("NFC", name))
