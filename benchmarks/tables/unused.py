"""What a user's table holds that the model does not get, and may need."""

import logging
import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path

from medgauge.benchmarks.tables.cells import is_blank, key_of, plain_text, texts_in, unpacked
from medgauge.benchmarks.tables.columns import LIKE_IMAGE, Columns
from medgauge.benchmarks.tables.items import Item, ItemReader
from medgauge.benchmarks.tables.pictures import names_a_series
from medgauge.utils.errors import DataError
from medgauge.utils.tables.excel import BESIDE
from medgauge.utils.tables.marked import Pictured
from medgauge.utils.types.rows import Row
from medgauge.utils.types.shareable import Shareable

log = logging.getLogger(__name__)

SEARCHED_ROWS = 20

Read = Sequence[tuple[Row, Item]]
Answered = Sequence[tuple[Row, str]]

LIKE_CONTEXT = re.compile(r"contexts?|passage|vignette|stem|history|input")
LIKE_AN_EXPLANATION = re.compile(
    r"^exp$|expl[ai]|rationale|reason|thinking|solution|answer|response|predict|解析|解説|해설"
)
"""These would give the answer away, so no message offers them for the prompt."""
LIKE_GROUP = re.compile(r"(?:patient|case)(?:id)?|mrn")
"""Narrower than a hospital's usual headers, since in an exam `subject` is no patient."""
LIKE_LABELS = re.compile(
    r"\(?[A-Ja-j]\)?\.?(?:[,;、/& ]+\(?[A-Ja-j]\)?)*|(?=[A-E]{2})A?B?C?D?E?"
    r"|\(?[A-J][.)] +[^a-z ].*|(?i:option|choice)[ _]?\w",
)
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
PROSE_WORDS = 8
PHRASE_WORDS = 5
"""Enough for prose in a column whose values are no categories."""
MOST = 0.8
AMBIGUOUS_SHARE = 0.1
SAMPLE_ROWS = 100
MANY_BLANK = 0.2
"""A few rows with no image are usual, as questions of text alone."""
BLANK_IN_SOME = (
    "%s: %r is blank in %d of %d rows, which take nothing from the rows above. A cell that was "
    "merged keeps its value only in its first row once it is saved as CSV."
)


def check_is_open(columns: Columns, rows: Sequence[Row], answers: Sequence[str]) -> None:
    """Options under headers of any name show in the answers."""
    read = list(zip(rows, answers, strict=True))
    first = rows[:SAMPLE_ROWS]
    lists = [k for k in columns.others if _most([_is_list(columns.value(x, k)) for x in first])]
    if _most(list(map(_is_like_labels, answers))):
        sign = "every answer is a letter, or nearly so"
    elif holders := _answer_holders(columns, read):
        sign = f"every answer is among the values of {', '.join(map(repr, holders))}"
    elif lists and _are_positions(columns, read, lists[0]):
        sign = f"every answer may count the values of {columns.header(lists[0])!r}"
    else:
        return
    fix = "--columns A=HEADER,B=HEADER or options=HEADER"
    if lists:
        fix = columns.flag({"options": columns.header(lists[0])})
    raise DataError(
        f"{columns.file}: {sign}, but no options were found. Name them with {fix}. Inside the "
        "question they need a line each, as in `A. Liver`. If there are none, say so with "
        f"{columns.flag({'options': ''})}"
    )


def _is_like_labels(answer: str) -> bool:
    """Three letters that are out of order are a ranking."""
    if not LIKE_LABELS.fullmatch(answer):
        return False
    letters = re.findall(r"\b[a-j]\b", answer.lower())
    return len(letters) < 3 or letters == sorted(letters)


def _most(truths: Sequence[bool]) -> bool:
    return sum(truths) >= max(MOST * len(truths), 1)


def _values(cell: object) -> list[object]:
    value = unpacked(cell)
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else [cell]


def _is_list(cell: object) -> bool:
    values = _values(cell)
    return len(values) > 1 and any(isinstance(value, str | dict) for value in values)


def _are_positions(columns: Columns, read: Answered, key: str) -> bool:
    return all(
        re.fullmatch(r"[0-9]{1,2}", answer) and int(answer) <= len(_values(columns.value(row, key)))
        for row, answer in read
    )


def _answer_holders(columns: Columns, read: Answered) -> list[str]:
    """The other columns among which each answer is found, unless one is just its copy."""
    holders: set[str] = set()
    copies = set(columns.others)
    for row, answer in read:
        values = {k: list(map(plain_text, _values(columns.value(row, k)))) for k in columns.others}
        found = {key for key, texts in values.items() if answer in texts}
        if not found:
            return []
        holders |= found
        copies = {key for key in copies if values[key] == [answer]}
    return [] if copies else sorted(map(columns.header, holders))


def check_prose(reader: ItemReader, read: Read, categories: Collection[str]) -> None:
    """Stops where the questions cannot be answered without a column, and else names it."""
    columns = reader.columns
    own = columns.key("question")
    unused = [k for k in [*columns.others, "", own] if k is not None and k not in reader.sent]
    prose = [k for k in unused if _is_prose(columns, read, k, is_category=k in categories)]
    needed = [key for key in prose if key and not LIKE_AN_EXPLANATION.search(key)]
    needed.sort(key=lambda key: _likeness_to_a_case(columns, read, key), reverse=True)
    rivals = _rivals(columns, read) if unused else []
    if rivals and not columns.template:
        count = sum(map(len, rivals))
        said = f"{count:,} rows ask the same as another row, but have another answer"
        telling = [key for key in unused if key and _tells_apart(columns, rivals, key)]
        if cases := [key for key in needed if key in telling]:
            if count >= AMBIGUOUS_SHARE * len(read):
                raise DataError(f"{columns.file}: {said}.{_advice(columns, cases, cases)}")
        elif telling:
            names = ", ".join(repr(columns.header(key)) for key in telling)
            advice = f" They differ in {names}. --question can put such a column in the prompt."
            log.warning(Shareable(f"{said}.", advice))
    if prose and columns.template and own not in prose:
        log.info("%s:%s", columns.file, _advice(columns, prose, []))
    elif prose:
        said = f"{columns.file} has an unused column of prose."
        log.warning(Shareable(said, _advice(columns, prose, needed)))


def _likeness_to_a_case(columns: Columns, read: Read, key: str) -> tuple[bool, int]:
    texts = (text for row, _ in read[:SAMPLE_ROWS] for text in texts_in(columns.value(row, key)))
    return bool(LIKE_CONTEXT.fullmatch(key)), sum(map(len, texts))


def _advice(columns: Columns, keys: Sequence[str], needed: Sequence[str]) -> str:
    """Only the likeliest column is offered: another may be a digest of it, or hint at the gold."""
    names = ", ".join(repr(columns.header(k)) if k else "that has no name" for k in keys)
    told = f" The model does not get the column {names}."
    if columns.template:
        return f"{told} --question does not take it."
    if not (key := columns.key("question")):
        return f"{told} --question can put it in the prompt, as {{Header}}."
    own = f"{{{columns.header(key)}}}"
    joined = shlex.quote(f"{{{columns.header(needed[0]) if needed else 'HEADER'}}}\\n\\n{own}")
    return (
        f"{told} If {'it' if len(keys) == 1 else 'one'} belongs to the question, "
        f"add --question {joined}. "
        f"If not, say so with --question {shlex.quote(own)}."
    )


def _is_prose(columns: Columns, read: Read, key: str, *, is_category: bool) -> bool:
    if not columns.has(key) or LIKE_IMAGE.fullmatch(key):
        return False
    fewest = PROSE_WORDS if is_category else PHRASE_WORDS
    if LIKE_CONTEXT.fullmatch(key) or key == columns.key("question"):
        fewest = 1
    for row, item in read:
        cell = columns.value(row, key)
        for text in [cell] if isinstance(cell, str) else texts_in(cell):
            if len(text) >= 2 * fewest - 1 and _words(text) >= fewest and _is_new(text, item):
                return True
    return False


def _words(text: str) -> float:
    """Two characters count as a word in the scripts that have no spaces."""
    start = text[:500]
    return len(start.split()) + (0 if start.isascii() else len(UNSPACED.findall(start)) / 2)


def _is_new(text: str, item: Item) -> bool:
    text = text.strip()
    return text not in item.question and text not in (item.answer, *item.options.values())


def _rivals(columns: Columns, read: Read) -> list[list[Row]]:
    """The sets of rows whose prompts are the same, and whose answers are not."""
    counts = Counter(item.question for _, item in read)
    asked: dict[int, list[tuple[Row, str]]] = {}
    for row, item in read:
        if counts[item.question] > 1 and not _has_pasted(row):
            images = [columns.value(row, key) for key in columns.image_keys]
            prompt = repr([item.question, item.options, item.history, item.pictures, images])
            gold = item.answer or repr([columns.cell(row, role) for role in columns.wanted.golds])
            asked.setdefault(hash(prompt), []).append((row, gold.casefold()))
    return [[row for row, _ in rows] for rows in asked.values() if len({a for _, a in rows}) > 1]


def _tells_apart(columns: Columns, rivals: Sequence[Sequence[Row]], key: str) -> bool:
    return _most([len({repr(columns.value(row, key)) for row in rows}) > 1 for rows in rivals])


def _has_pasted(row: Row) -> bool:
    return any(isinstance(cell, Pictured) for cell in row.values())


def mention_gaps(columns: Columns, rows: Sequence[Row]) -> None:
    """Images that are not sent, and cells that seem to have been lost."""
    file = columns.file
    if not columns.declined("image"):
        _mention_images(columns, rows)
    if "group" not in columns.mapped and columns.like(LIKE_GROUP):
        header = columns.like(LIKE_GROUP)[0]
        advice = f" If rows share a {header!r}, add {columns.flag({'group': header})}"
        each = "each `group` as one patient" if columns.key("group") else "every row as independent"
        log.warning(Shareable(f"{file}: intervals take {each}.", advice))
    for key in filter(None, [columns.key("group"), *columns.fields]):
        if 0 < (blank := sum(is_blank(columns.value(row, key)) for row in rows)) < len(rows):
            log.warning(BLANK_IN_SOME, file, columns.header(key), blank, len(rows))


def check_series(columns: Columns, rows: Sequence[Row], folder: Path) -> None:
    """A column of DICOM folders that is not sent would leave the model to answer blind."""
    if columns.image_keys or "image" in columns.mapped:
        return
    for key in columns.others:
        cells = (columns.value(row, key) for row in rows[:SEARCHED_ROWS])
        if any(names_a_series(cell, folder) for cell in cells):
            header = columns.header(key)
            raise DataError(
                f"{columns.file}: DICOM series seem to be in {header!r}, which the model would "
                f"not get. Use them with {columns.flag({'image': header})} or, if they are not "
                f"meant for it, say so with {columns.flag({'image': ''})}"
            )


def _mention_images(columns: Columns, rows: Sequence[Row]) -> None:
    file, sent = columns.file, [columns.header(key) for key in columns.image_keys]
    for header in columns.with_images(rows) if sent else ():
        fix = columns.flag({"image": "+".join([*sent, header])})
        log.warning("%s: the model does not get the column %r. Send it with %s", file, header, fix)
    pasted = sum(map(_has_pasted, rows)) if columns.is_workbook else 0
    cells = (columns.value(row, key) for key in columns.image_keys for row in rows)
    if 0 < pasted < len(rows) or (pasted and any(BESIDE in row for row in rows)):
        log.warning(
            "%s: %d of %d rows have pasted pictures. Each goes only with the row that holds its "
            "top left corner. --columns image= leaves them out.",
            *(file, pasted, len(rows)),
        )
    elif sent and not pasted and all(map(is_blank, cells)):
        log.warning(Shareable(f"{file}: the column of images is empty, so the model gets none."))
    elif sent and not pasted and not columns.is_chat:
        blank = [all(is_blank(columns.value(x, k)) for k in columns.image_keys) for x in rows]
        if sum(blank) >= MANY_BLANK * len(rows) or _case_loses_its_image(columns, rows, blank):
            log.warning(BLANK_IN_SOME, file, sent[0], sum(blank), len(rows))


def _case_loses_its_image(columns: Columns, rows: Sequence[Row], blank: Sequence[bool]) -> bool:
    """Whether a row with no image goes on with the case of a row that has one."""
    keys = [columns.key("group"), *map(key_of, columns.like(LIKE_GROUP)), *columns.fields]
    return any(
        plain_text(columns.value(row, key)) in ("", case)
        for (above, was_blank), (row, has_none) in pairwise(zip(rows, blank, strict=True))
        if has_none and not was_blank
        for key in filter(None, keys)
        if (case := plain_text(columns.value(above, key)))
    )
