"""Which display each row of responses answers. Columns meet the displays' keys by name, not by what fits."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import permutations

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.dots import Display
from gestaltzoo.displays.reading.asking import Ambiguous, listed
from gestaltzoo.displays.reading.cells import LINE
from gestaltzoo.displays.reading.columns import varies
from gestaltzoo.displays.reading.names import KEYS, PERSON, SHOWING, STIMULUS, meaning
from gestaltzoo.displays.reading.table import Names, Table, as_text

MOST_ORDERED = 4  # keys: the orders of more are not tried


def match(
    table: Table, displays: Mapping[str, Display], given: Names | None, person: int | None, *, same_file: bool
) -> tuple[list[str], list[int]]:
    """The name of each row's display, and the columns that gave it. `person` is the participant's column."""
    keys = _shared_keys(displays)
    if keys == [LINE]:
        by_line = {int(each.named_by[LINE]): name for name, each in displays.items()}
        if same_file and given is None and by_line.keys() >= set(table.lines.tolist()):
            return [by_line[line] for line in table.lines.tolist()], []
        keys = []
    lookup = _Lookup(table, displays)
    namesakes = [_namesakes(table, key, person) for key in keys]
    if given is not None:
        columns = table.find(given)
        if not columns:
            raise InputError("Name at least one column that says which display was answered.")
        if len(columns) == len(keys):  # a key's namesake takes its place, and the others fill in, in the order given
            places = {i: at for at, found in enumerate(namesakes) for i in found if i in columns}
            free = (at for at in range(len(keys)) if at not in places.values())
            columns.sort(key=lambda i: places[i] if i in places else next(free))
        if 1 < len(keys) != len(columns) and not lookup.fits(columns):
            raise _incomplete(table, keys)
    elif keys and all(len(found) == 1 for found in namesakes):
        columns = [found[0] for found in namesakes]
        if not any(meaning(key) in STIMULUS for key in keys):
            lookup.refuse_rivals(columns, [[i] for i in _called(table, STIMULUS)])
    else:
        columns = _without_namesakes(table, keys, lookup, person)
    return lookup.names(columns), columns


def _shared_keys(displays: Mapping[str, Display]) -> list[str]:
    """The columns that named the displays in their file, if they all still have those names."""
    found = {tuple(each.named_by) if each.name == name else () for name, each in displays.items()}
    return list(found.pop()) if len(found) == 1 else []


def _namesakes(table: Table, key: str, person: int | None) -> list[int]:
    exact = [i for i, name in enumerate(table.names) if name.lower() == key.lower()]
    alike = [i for i, name in enumerate(table.names) if meaning(name) == meaning(key)]
    return exact or alike or ([person] if person is not None and meaning(key) in PERSON else [])


def _called(table: Table, vocabulary: frozenset[str]) -> list[int]:
    return [i for i, name in enumerate(table.names) if meaning(name) in vocabulary]


def _incomplete(table: Table, keys: list[str]) -> Ambiguous:
    return Ambiguous(
        f"The displays are told apart by {listed(keys)}, and the responses need a column for each, but have "
        f"{listed(table.names)}."
    )


def _without_namesakes(table: Table, keys: list[str], lookup: "_Lookup", person: int | None) -> list[int]:
    """A column `display` holds whole names. So does the one other column that could, unless the keys say otherwise."""
    whole = _called(table, frozenset({"display"}))
    if len(whole) == 1 and (len(keys) < 2 or lookup.fits(whole)):
        return whole
    others = [i for i in range(len(table.names)) if i != person]
    if len(keys) > 1:
        found = [_namesakes(table, key, person) for key in keys]
        missing = [at for at, own in enumerate(found) if len(own) != 1]
        trials = (
            [own[0] if len(own) == 1 else i for own in found] for i in range(len(table.names)) if len(missing) == 1
        )
        raise Ambiguous(
            str(_incomplete(table, keys)),
            ({"display": table.labels(each)} for each in trials if len(set(each)) == len(keys)),
        )

    possible = _called(table, STIMULUS) + _called(table, SHOWING - STIMULUS) or _called(table, KEYS - PERSON)
    readings = [[i] for i in possible]
    if (n_parts := lookup.n_parts()) > 1 and not keys:  # names such as "anna/3", whose order nothing states
        readings += [list(each) for each in permutations(_called(table, KEYS), n_parts) if n_parts <= MOST_ORDERED]
        readings.sort(key=lambda columns: not lookup.fits(columns))
    readings = [each for each in readings if lookup.touches(each)] or readings
    if readings and (
        not keys
        or meaning(keys[0]) == "display"
        or {meaning(keys[0]), meaning(table.names[readings[0][0]])} <= STIMULUS
    ):
        lookup.refuse_rivals(readings[0], readings[1:])
        return readings[0]
    by = f", which their file calls {keys[0]!r}" if keys else ""
    raise Ambiguous(
        f"Cannot tell which of the columns {listed(table.names)} names the display{by}.",
        ({"display": table.label(i)} for i in dict.fromkeys(possible + others) if lookup.fits([i])),
    )


class _Lookup:
    """The displays that some columns of a table name."""

    def __init__(self, table: Table, displays: Mapping[str, Display]) -> None:
        self.table, self.displays = table, displays
        plain = {_plain(name): name for name in displays}
        self.known = (plain if len(plain) == len(displays) else {}) | {name: name for name in displays}

    def n_parts(self) -> int:
        return min(name.count("/") for name in self.displays) + 1

    def _found(self, columns: list[int]) -> list[str | None]:
        rows = map("/".join, zip(*(as_text(self.table.columns[i]).tolist() for i in columns), strict=True))
        return [self.known.get(name) or self.known.get(_plain(name)) for name in rows]

    def fits(self, columns: list[int]) -> bool:
        return all(self._found(columns))

    def touches(self, columns: list[int]) -> bool:
        return any(self._found(columns))

    def names(self, columns: list[int]) -> list[str]:
        parts = [self.table.naming(i, "which display it answers") for i in columns]
        found = self._found(columns)
        if None in found:
            row = found.index(None)
            asked = " and ".join(f"{self.table.names[i]} {part[row]!r}" for i, part in zip(columns, parts, strict=True))
            raise InputError(
                f"{self.table.place(row).capitalize()} answers {asked}, which is not among the "
                f"{len(self.displays)} displays ({listed(list(self.displays), 5)})."
            )
        return list(filter(None, found))

    def refuse_rivals(self, columns: list[int], rivals: list[list[int]]) -> None:
        """Ask if other columns would name a display for every row too, but not the same ones."""
        rivals = [each for each in rivals if self.fits(each) and any(varies(self.table.columns[i]) for i in each)]
        if rivals and (differing := [each for each in rivals if self._found(each) != self._found(columns)]):
            if all(meaning(self.table.names[i]) in STIMULUS for i in columns):
                self.names(columns)  # an unknown stimulus is an error, and no reason to try the trial's number
            choices = [self.table.labels(each) for each in (columns, *differing)]
            cause = f"Cannot tell which of {listed(choices)} names the display."
            raise Ambiguous(cause, ({"display": each} for each in choices))


def _plain(name: str) -> str:
    """A column of numbers that has a gap in it is written as 1.0, 2.0, ..., and macOS may write ë as two characters."""
    return re.sub(r"(?<![^/])(\d+)\.0+(?![^/])", r"\1", unicodedata.normalize("NFC", name))
