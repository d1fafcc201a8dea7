"""A row's options: in columns, in one cell, or at the end of the question."""

import re
from collections.abc import Iterator, Mapping, Sequence
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from medgauge.benchmarks.tables.cells import (
    MAX_LITERAL_CHARACTERS,
    key_of,
    plain_text,
    text_of,
    unpacked,
)
from medgauge.utils.errors import DataError

OPTION_HEADER = re.compile(r"(?:option|choice|选项)?\(?([a-z])[).]?")
NUMBERED_KEY = re.compile(r"(\D{0,12}?)(\d\d?)")
# A full stop before a small letter is no label: "B. cereus" is a species.
OWN_LABEL = re.compile(r"\(?([A-Z])(?:[):：、．]\s*|\.\s+(?![a-z\s]))(.+)", re.DOTALL)

LATIN = (ascii_uppercase, ascii_lowercase, "ＡＢＣＤＥＦＧＨＩＪ", "ａｂｃｄｅｆｇｈｉｊ")
CIRCLED = "①②③④⑤⑥⑦⑧⑨"
DIGITS = ("123456789", "１２３４５６７８９", CIRCLED)
# Letters come first, since numbered statements are often followed by lettered options.
ALPHABETS = (
    *LATIN,
    *("АБВГДЕ", "абвгде", "ΑΒΓΔΕ", "αβγδε", "אבגדהו", "أبجده", "कखगघङ"),
    *DIGITS,
    *("アイウエオ", "가나다라마", "甲乙丙丁戊"),
)
_LABEL = f"[{''.join(ALPHABETS)}]"
# A label and its punctuation, which is the same for all the options of a list.
_MARK = rf"(?P<open>[(（\[]?)(?P<label>{_LABEL})(?P<close>[)）\]][.:]?|[:：、．]|\.(?!\d)| [-–] "
AT_LINE_START = re.compile(rf"(?:^(?:[-*•] )?|\t|  ){_MARK}|(?=[^\S\n])|(?<=[{CIRCLED}]))", re.M)
IN_A_LINE = re.compile(
    rf"(?:(?<![^\s;,，；。？?：])|(?=[(（\[{CIRCLED}])){_MARK}|(?<=[{CIRCLED}]))"
)
ENDS_A_STEM = re.compile(r"(?:[?？؟:：.。!\n>…_]|[(（]\s*[)）])\s*$|^\s*$")
ASKS = re.compile("[?？؟]")
# Every list on one line has a second label. Looking for that first spares most rows the search.
SECOND_LABEL = re.compile(
    rf"[{''.join(alphabet[1] for alphabet in ALPHABETS)}](?:[)）\]:：、．.]| [-–] |(?<=②))"
)
CUE = re.compile(r"(?:^|\n)[^\n.?!]{0,20}[:：]$")
"""A last line such as `Answer:`, for which the prompt has its own words."""


class Choices(NamedTuple):
    texts: dict[str, str]
    """By letter."""
    names: Mapping[str, str]
    """The letter of each option that the table calls otherwise, as `option2` or `②`."""


NO_CHOICES = Choices({}, {})


class Listing(NamedTuple):
    """A text that holds labelled options."""

    stem: str
    choices: Choices
    by_digits: bool
    is_ahead: bool
    """Whether the question mark comes only after them."""


def option_letter(header: str) -> str | None:
    match = OPTION_HEADER.fullmatch(key_of(header))
    return match[1].upper() if match else None


def option_texts(cells: Mapping[str, object]) -> dict[str, str]:
    """Without blank options, and without the labels if each repeats its own: "A) Liver"."""
    texts = {
        letter: text for letter, v in cells.items() if (text := text_of(v, f"option {letter}"))
    }
    bare = {}
    for letter, text in texts.items():
        match = OWN_LABEL.fullmatch(text)
        if not match or match[1] != letter:
            return texts
        bare[letter] = match[2].strip()
    return bare


def choices_in(cell: object) -> Choices:
    """Of an `options` cell."""
    value = unpacked(cell)
    if isinstance(value, list) and not (value and isinstance(value[0], dict)):
        return Choices(option_texts(_lettered(value)), {})
    if isinstance(value, list | dict):
        if pairs := _labelled(value):
            return _named(pairs)
        return Choices(option_texts(_lettered(list(value))), {})
    if not (text := text_of(value, "options")):
        return NO_CHOICES
    if listing := next((x for x in _listings(text, whole=True) if not x.stem), None):
        return listing.choices
    lines = [line for line in text.split("\n") if line.strip()]
    if len(lines) > 1 and not text.startswith(("[", "{")) and not AT_LINE_START.match(text):
        return Choices(option_texts(_lettered(lines)), {})
    if len(text) > MAX_LITERAL_CHARACTERS:
        raise DataError(
            f"the options are no JSON, and have more than {MAX_LITERAL_CHARACTERS:,} characters"
        )
    raise DataError(
        f'the options {text[:60]!r} are no list. Write them as ["one", "two"], as the lines '
        "`A. one` and `B. two`, or in columns A, B and so on"
    )


def listing_in(question: str) -> Listing | None:
    """Whether these are the row's options, only its answer can tell."""
    if not (
        "\n" in question or "\t" in question or "  " in question or SECOND_LABEL.search(question)
    ):
        return None
    return next((x for x in _listings(question, whole=False) if x.stem), None)


def _lettered(items: Sequence[object]) -> dict[str, object]:
    if len(items) > len(ascii_uppercase):
        raise DataError(f"there are {len(items)} options, and only 26 letters")
    return dict(zip(ascii_uppercase, items, strict=False))


def _labelled(value: list[object] | dict[object, object]) -> list[tuple[str, object]]:
    """The labels and texts of an object, of objects with two keys, or of two parallel lists."""
    if isinstance(value, dict):
        columns = [part for part in value.values() if isinstance(part, list)]
        if len(columns) != 2 or len(value) != 2 or len(columns[0]) != len(columns[1]):
            return [(str(key), text) for key, text in value.items()]
    else:
        objects = [item for item in value if isinstance(item, dict) and len(item) == 2]
        if not objects or len(objects) < len(value):
            return []
        columns = [[item.get(key) for item in objects] for key in objects[0]]
    for labels, texts in (columns, columns[::-1]):
        names = [plain_text(label) for label in labels]
        if _letters_of(names) and not any(isinstance(text, bool) for text in texts):
            return list(zip(names, texts, strict=True))
    raise DataError('each option must be a text, or a label and a text: {"A": "one", "B": "two"}')


def _letters_of(names: Sequence[str]) -> list[str]:
    """For labels that are letters, or that count from 0 or 1. Otherwise there are none."""
    letters = [letter for name in names if (letter := option_letter(name))]
    if len(set(letters)) == len(names):
        return letters
    numbers = [int(match[2]) for name in names if (match := NUMBERED_KEY.fullmatch(key_of(name)))]
    first = min(numbers, default=0)
    if first > 1 or sorted(numbers) != list(range(first, first + len(names))):
        return []
    letters = list(_lettered(names))
    return [letters[number - first] for number in numbers]


def _named(pairs: Sequence[tuple[str, object]]) -> Choices:
    names = [name for name, _ in pairs]
    if not (letters := _letters_of(names)):
        raise DataError(f"each option needs a letter or a number of its own, not {names[:26]}")
    texts = option_texts(dict(sorted(zip(letters, (text for _, text in pairs), strict=True))))
    own = zip(map(key_of, names), letters, strict=True)
    return Choices(texts, {name: letter for name, letter in own if len(name) > 1 or name.isdigit()})


def _listings(text: str, *, whole: bool) -> Iterator[Listing]:
    """whole: the text is nothing but options, so the last one runs to its end."""
    for pattern in (AT_LINE_START, IN_A_LINE):
        styles: dict[tuple[str, str, str], list[re.Match[str]]] = {}
        for mark in pattern.finditer(text):
            alphabet = next(each for each in ALPHABETS if mark["label"] in each)
            styles.setdefault((alphabet, mark["open"], mark["close"]), []).append(mark)
        for style in sorted(styles, key=lambda style: (ALPHABETS.index(style[0]), not style[2])):
            marks = styles[style] if pattern is AT_LINE_START else _without_species(styles[style])
            run = _last_run(marks, style[0])
            if run and (listing := _listing(text, run, style[0], whole=whole)):
                yield listing


def _without_species(marks: Sequence[re.Match[str]]) -> list[re.Match[str]]:
    """Among options that start with capitals, the `E.` of `E. coli` is no label."""
    small = [m["close"] == "." and m.string[m.end() : m.end() + 2].strip().islower() for m in marks]
    if 2 * sum(small) >= len(marks):
        return list(marks)
    return [mark for mark, is_small in zip(marks, small, strict=True) if not is_small]


def _last_run(marks: Sequence[re.Match[str]], alphabet: str) -> Sequence[re.Match[str]]:
    """The marks from the last first label on, if none is missing or repeated."""
    labels = "".join(mark["label"] for mark in marks)
    start = labels.rfind(alphabet[0])
    is_run = start >= 0 and len(labels) - start > 1 and alphabet.startswith(labels[start:])
    return marks[start:] if is_run else []


def _listing(
    text: str, marks: Sequence[re.Match[str]], alphabet: str, *, whole: bool
) -> Listing | None:
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    items = [text[mark.end() : end].strip() for mark, end in zip(marks, ends, strict=True)]
    stem, after = text[: marks[0].start()], ""
    wraps = any("\n" in item for item in items[:-1])
    last, _, rest = items[-1].partition("\n")
    if not whole and rest and not rest[0].islower() and (not wraps or rest[0] == "\n"):
        items[-1], after = last.strip(), CUE.sub("", rest.strip())
    if marks[0].re is IN_A_LINE:
        items = [re.sub(r"[,;，；]$", "", item) for item in items]
        # As in "Compare (A) and (B). Which shows a fracture?"
        in_prose = any(item in ("and", "or") or re.search(r"^[.,;]|[?？]", item) for item in items)
        if in_prose or not ENDS_A_STEM.search(stem[-20:]):
            return None
    if not all(items):
        return None
    texts = dict(zip(ascii_uppercase, items, strict=False))
    labels = "" if alphabet in LATIN else alphabet
    names = dict(zip(map(key_of, labels), texts, strict=False))
    is_ahead = bool(ASKS.search(after)) and not ASKS.search(stem.rstrip()[-1:])
    stem = f"{stem.strip()}\n{after}".strip()
    return Listing(stem, Choices(texts, names), alphabet in DIGITS, is_ahead)
