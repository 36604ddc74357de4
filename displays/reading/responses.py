"""Tables of responses: one row a trial, with who answered, to which display, and what."""

import glob
import math
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gestaltzoo.displays.checks import InputError, one_of
from gestaltzoo.displays.dots import Display
from gestaltzoo.displays.reading import names
from gestaltzoo.displays.reading.answers import KINDS, answered, as_answers, find_task, response_column, values_of
from gestaltzoo.displays.reading.asking import Ambiguous, Options, listed, settle
from gestaltzoo.displays.reading.columns import cuts
from gestaltzoo.displays.reading.formats import TABLES, Workbook, load, sheet, suffix_of
from gestaltzoo.displays.reading.lists import items
from gestaltzoo.displays.reading.matching import match
from gestaltzoo.displays.reading.names import meaning, mentions
from gestaltzoo.displays.reading.nests import Nest
from gestaltzoo.displays.reading.table import TEXT, Table, as_text, has

OPTIONS = ("task", "participant", "display", "response", "answers", "sheet", "decimal")
FLAGS = {"display": "response-display", "decimal": "response-decimal"}


class Responses(NamedTuple):
    """Checked trials, in the table's order. A value is a count, labels (N,), or an orientation in degrees."""

    task: str
    participants: list[str]
    displays: list[str]
    values: list[Any]
    notes: tuple[str, ...] = ()


def read_responses(source: Any, displays: Mapping[str, Display], **options: Any) -> Responses:
    """Read a DataFrame, a file, or the files of a folder, a pattern or a list. The options are those of `fit`."""
    for name in options:
        one_of("An option", name, OPTIONS)
    for name, choices in (("task", KINDS), ("decimal", [".", ","])):
        if options.get(name) is not None:
            one_of(name, options[name], choices)
    given = source if isinstance(source, list | tuple) else [source]
    if given and all(isinstance(each, str | PathLike) for each in given):
        files, others = response_files(given, {each.source for each in displays.values()})
        is_one_file = len(given) == 1 and files == [Path(given[0])]
        people: list[str | None] = [None] if is_one_file else list(_people_of(files))
        sources = {str(path): (path, person) for path, person in zip(files, people, strict=True)}
    else:
        sources, others = {"The responses": (_as_frame(source), None)}, []
    loaded = cache(lambda title: load(sources[title][0]))

    def attempt(options: Options) -> list[Responses]:
        parts = []
        for title, (path, person) in sources.items():
            same_file = isinstance(path, Path) and {each.source for each in displays.values()} == {path.absolute()}
            try:
                parts.append(_read(_table(loaded(title), options), displays, options, person, same_file=same_file))
            except Ambiguous as error:
                error.file = title
                raise
            except InputError as error:
                raise InputError(f"{title}: {error}") from None
        return parts

    parts = settle(attempt, options, "gz.fit", flags=FLAGS)
    notes = [f"Files that are not tables are left out: {listed([path.name for path in others], 5)}."] if others else []
    return _joined(dict(zip(sources, parts, strict=True)), notes)


def response_files(given: Any, displays: set[Path | None]) -> tuple[list[Path], list[Path]]:
    """The files that some names, folders or patterns stand for, and the files in those folders that are not tables.

    A folder or a pattern leaves out hidden files, and those of the `displays`.
    """
    files, others, shown = {}, [], {os.path.realpath(path) for path in displays if path}
    for each in map(os.fspath, given):
        is_folder = os.path.isdir(each)
        if not is_folder and (os.path.lexists(each) or glob.escape(each) == each):
            files[os.path.realpath(each)] = Path(each)
            continue
        found = sorted(glob.glob(os.path.join(glob.escape(each), "*") if is_folder else each, recursive=True))
        paths = [Path(name) for name in found if os.path.realpath(name) not in shown]
        paths = [path for path in paths if not path.name.startswith("~$")]  # Excel's lock on an open workbook
        tables = [path for path in paths if not path.is_dir() and (not is_folder or suffix_of(path) in TABLES)]
        if not tables:
            raise InputError(f"{each} holds no tables of responses." if is_folder else f"No file matches {each}.")
        files |= {os.path.realpath(path): path for path in tables}
        others += [path for path in paths if path not in tables]
    return list(files.values()), others


def _people_of(files: list[Path]) -> list[str]:
    """The files' names, with as much of their folders and endings as tells them apart."""
    root = os.path.commonpath([os.path.abspath(path.parent) for path in files])
    whole = [Path(os.path.relpath(path, root)).as_posix() for path in files]
    stems = [os.path.splitext(name.removesuffix(".gz"))[0] for name in whole]
    if len(set(stems)) < len(stems):
        twice = next(stem for stem in stems if stems.count(stem) > 1)
        raise InputError(f"Two files are called {twice}, and may hold the same trials; pick one kind, as *.csv does.")
    return stems


def _as_frame(source: Any) -> Any:
    import pandas as pd

    if not isinstance(source, pd.DataFrame | Mapping | list):
        raise InputError(f"The responses must be a DataFrame or the name of a file, not a {type(source).__name__}.")
    try:
        return pd.DataFrame(source)
    except (ValueError, TypeError):
        raise InputError("The responses must be a table, whose columns all have one length.") from None


def _joined(parts: dict[str, Responses], notes: list[str]) -> Responses:
    tasks = {part.task: title for title, part in parts.items()}
    if len(tasks) > 1:
        raise InputError(f"The files hold different tasks: {', '.join(f'{a}s in {b}' for a, b in tasks.items())}.")
    notes += [
        f"{Path(title).name}: {note}" if len(parts) > 1 else note
        for title, part in parts.items()
        for note in part.notes
    ]
    n_files = Counter(person for part in parts.values() for person in set(part.participants))
    if shared := [person for person, n in n_files.items() if n > 1]:
        notes.append(f"Trials from several files count as one person's where the participant is {listed(shared, 5)}.")
    people, shown, values = ([each for part in parts.values() for each in part[i]] for i in (1, 2, 3))
    return Responses(next(iter(tasks)), people, shown, values, tuple(notes))


def _read(
    table: Table, displays: Mapping[str, Display], options: Options, person: str | None, *, same_file: bool
) -> Responses:
    """One table. Its trials are those of `person`, unless a column says whose they are."""
    column = response_column(table, options)
    cells = answered(table, column, None if options.get("answers") is None else as_answers(options["answers"]))
    if not any(cells):
        raise InputError(f"Column {table.names[column]!r} holds no responses.")
    notes = []
    if unanswered := table.lines[[not cell for cell in cells]].tolist():
        notes.append(
            f"Rows with no response are left out: {len(unanswered)}, on {table.unit} {listed(unanswered, 10)}."
        )
    table, cells = table.take([bool(cell) for cell in cells]), list(filter(None, cells))

    who = _participant_column(table, options)
    if who is None and person is not None:
        table, who = table.with_columns({"_participant": np.full(len(table), person, TEXT)}), len(table.names)
    shown, keys = match(table, displays, options.get("display"), who, same_file=same_file)
    if who is None and options.get("participant") is None:
        _refuse_pooling(table, shown, [column, *keys])
        notes.append("No column names the participant, so all trials count as one person's.")
    people = ["all"] * len(table) if who is None else table.naming(who, "whose response it is").tolist()
    sizes = [len(displays[name]) for name in shown]
    _refuse_a_row_a_dot(table, people, shown, sizes)

    task = find_task(table.names[column], cells, options)
    values = values_of(table, cells, task, sizes, options.get("decimal"))
    if task == "orientation" and len(values) >= 5 and np.abs(values).max() <= 2 * math.pi:
        notes.append("Orientations are read as degrees, but all are within 2π of 0; convert them if they are radians.")
    if task == "grouping" and any("-1" in cell and "-1" in items(cell) for cell in cells):
        notes.append("Dots labelled -1 count as one group; if they were left ungrouped, give each its own label.")
    return Responses(task.replace("slope", "orientation"), people, shown, values, tuple(notes))


def _table(content: Table | Nest | Workbook, options: Options) -> Table:
    if isinstance(content, Nest):
        raise InputError("Responses must be a table, in text or .xlsx, with a row a trial.")
    table = sheet(content, options, "sheet")
    if not len(table):
        raise InputError("It has no responses.")
    if table.names[0] == "1" and options.get("response") is None:
        raise InputError("No row heads the columns of the responses, such as participant, display, count.")
    return replace(table, columns=list(map(as_text, table.columns)))


def _participant_column(table: Table, options: Options) -> int | None:
    if options.get("participant") is not None:
        if len(found := table.find(options["participant"])) > 1:
            raise InputError("Name one column of participants.")
    elif len(found := [i for i, name in enumerate(table.names) if meaning(name) in names.PERSON]) > 1:
        cause = f"Cannot tell which of {listed([table.names[i] for i in found])} is the participant."
        raise Ambiguous(cause, ({"participant": table.label(i)} for i in found))
    return found[0] if found else None


def _refuse_pooling(table: Table, shown: list[str], used: list[int]) -> None:
    """Ask about an unknown column that cuts the trials into blocks, if the same displays come again in them."""
    for i, (name, cells) in enumerate(zip(table.names, table.columns, strict=True)):
        if i in used or mentions(name, names.DESIGN | names.ANSWERING | names.SCORING) or (cells == "").any():
            continue
        repeats = len(set(zip(cells.tolist(), shown, strict=True))) > len(set(shown))
        if repeats and cuts(cells, np.zeros(len(table), dtype=np.int64), scattered=False):
            cause = f"Column {table.label(i)!r} cuts the trials into blocks, which may be several participants."
            raise Ambiguous(cause, [{"participant": table.label(i)}, {"participant": "none"}])


def _refuse_a_row_a_dot(table: Table, people: list[str], shown: list[str], sizes: list[int]) -> None:
    rows = Counter(zip(people, shown, sizes, strict=True))
    has_dots = any(not has(table.columns[x], "[").any() for x, _ in names.twins(table.names))
    if has_dots and all(size > 1 and n % size == 0 for (_, _, size), n in rows.items()):
        raise InputError("It has a row for each dot, so every trial would count many times; keep one row a trial.")
