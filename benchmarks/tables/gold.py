"""Which options the answer in a user's table means. Nothing is guessed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from medgauge.benchmarks.tables.cells import key_of, loosely
from medgauge.benchmarks.tables.choices import Choices
from medgauge.utils.errors import DataError

# These match text that `loosely` has folded.
LABELS = re.compile(r"(?:options? ?)?[(\[]?[a-z][)\]]?(?:(?: and |[,;、/&+| ]+)\(?[a-z]\)?)*")
LABEL_AND_TEXT = re.compile(r"\(?(\w)(?: ?[.):、-] ?| )(.+)")
STATEMENT = re.compile(
    r"(?:the )?(?:correct |right )?(?:answers?|答案|正确答案)(?: is| are|是)?:? ?"
)
STARTS_AS_A_WORD = re.compile(r"[^\W_]{2}")
SEPARATOR = re.compile(r" and |[,;、/&+|]")
NUMBERS = re.compile(r"[0-9]{1,2}(?:\.0)?|[0-9]{1,2}(?:[,;] ?[0-9]{1,2}){1,25}")
MARKS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}


@dataclass(frozen=True, slots=True)
class Gold:
    """Every way in which one answer can be read."""

    written: str
    as_labels: str
    in_order: bool
    """Whether it gives those labels in the order of the alphabet."""
    as_text: str
    """The letters of the options whose text it is."""
    is_word: bool
    """Letters run together, as in `AD`, may be an abbreviation."""
    positions: tuple[int, ...]
    """Small numbers may count the options, from 0 or from 1."""
    last_position: int
    """That of the row's last option, counted from 1."""


@dataclass(frozen=True, slots=True)
class Habits:
    """How the table writes those answers that can be read in one way only."""

    labels: bool
    several: bool
    text: bool
    first_number: int | None = None
    """Option A's number, where all the answers count the options."""


def read_gold(written: str, choices: Choices) -> Gold:
    options, loose = choices.texts, loosely(written)
    last = ascii_uppercase.index(max(options)) + 1
    # Most golds are a bare letter, and no option that starts with two letters can equal it.
    if (
        written in options
        and not choices.names
        and all(map(STARTS_AS_A_WORD.match, options.values()))
    ):
        return Gold(written, written, True, "", False, (), last)
    as_text = "".join(letter for letter, text in options.items() if text == written)
    as_text = as_text or "".join(k for k, text in options.items() if loosely(text) == loose)
    if not as_text and (opening := STATEMENT.match(loose)) and loose[opening.end() :]:
        loose = loose[opening.end() :]
        as_text = "".join(k for k, text in options.items() if loosely(text) == loose)
    if not as_text and (marked := _marked(loose, last)) and options.keys() >= set(marked):
        return Gold(written, marked, True, "", False, (), last)
    named = _named(loose, choices.names)
    is_word = not named and len(loose) > 1 and loose.isascii() and loose.isalpha()
    letters = named or _labels(loose, choices, is_word=is_word)
    in_order = letters == sorted(letters)
    # "CAD" beside an option of that name is that option: a list of labels would be in order.
    if len(options.keys() & letters) < len(letters) or (as_text and not in_order):
        letters = []
    numbers = re.findall(r"(?<!\.)[0-9]+", loose) if NUMBERS.fullmatch(loose) else []
    positions = tuple(map(int, numbers))
    if max(positions, default=0) > last or len(set(positions)) < len(positions):
        positions = ()
    as_labels = "".join(sorted(letters))
    return Gold(written, as_labels, in_order, as_text, is_word and bool(letters), positions, last)


def _marked(loose: str, options: int) -> str:
    """The letters that a 1 or a 0 for each option marks, as in 0,0,1,0."""
    marks = re.split(r"[,;| ]+", loose.strip("[]() "))
    if not max(options, 2) <= len(marks) <= len(ascii_uppercase) or not MARKS.keys() >= set(marks):
        return ""
    return "".join(ascii_uppercase[place] for place, mark in enumerate(marks) if MARKS[mark])


def _named(loose: str, names: Mapping[str, str]) -> list[str]:
    keys = [key_of(name.strip(" ().")) for name in SEPARATOR.split(loose)] if names else []
    return [names[key] for key in keys] if all(key in names for key in keys) else []


def _labels(loose: str, choices: Choices, *, is_word: bool) -> list[str]:
    # Beside options that the table itself numbers, a letter names nothing.
    lettered = not any(len(name) == 1 for name in choices.names)
    if lettered and is_word:
        return list(loose.upper())
    if lettered and LABELS.fullmatch(loose):
        return re.findall(r"[A-Z]", re.sub(r"^options?| and ", "", loose).upper())
    if match := LABEL_AND_TEXT.fullmatch(loose):
        letter = choices.names.get(match[1], match[1].upper())
        return [letter] if loosely(choices.texts.get(letter, "")) == match[2] else []
    return []


def habits_of(golds: Sequence[Gold], first_header: int | None) -> Habits:
    """first_header: the number in the header of option A, as in `Option 1`."""
    if (first := _first_number(golds, first_header)) is not None:
        return Habits(True, any(len(gold.positions) > 1 for gold in golds), False, first)
    labels = several = text = False
    for gold in golds:
        if gold.as_labels and not gold.as_text:
            labels |= not gold.is_word
            several |= len(gold.as_labels) > 1
        elif gold.as_text and not gold.as_labels:
            text |= not gold.positions
    return Habits(labels or (several and not text), several, text)


def _first_number(golds: Sequence[Gold], first_header: int | None) -> int | None:
    """Only a count from 0 has a 0, and only one from 1 has the number of the options."""
    if any(gold.as_labels or not gold.positions for gold in golds):
        return None
    if all(gold.as_text for gold in golds):
        return None
    from_0 = any(0 in gold.positions for gold in golds)
    from_1 = any(gold.last_position in gold.positions for gold in golds)
    if from_0 == from_1:
        return None if from_0 else first_header
    return int(from_1)


def settled(gold: Gold, habits: Habits) -> str:
    """The letters of the right options."""
    if (first := habits.first_number) is not None:
        return "".join(sorted({ascii_uppercase[number - first] for number in gold.positions}))
    answer = f"the answer {gold.written[:60]!r}"
    if gold.as_labels and gold.as_text not in ("", gold.as_labels):
        if habits.labels and not habits.text and (habits.several or len(gold.as_labels) == 1):
            return gold.as_labels
        if habits.labels or not habits.text:
            raise DataError(
                f"{answer} is ambiguous: it is the text of option {gold.as_text[0]}, and also "
                f"names {' and '.join(gold.as_labels)}. Write '{gold.as_text[0]}. {gold.written}' "
                f"for the one, or '{', '.join(f'({x})' for x in gold.as_labels)}' for the other"
            )
    elif gold.as_labels:
        if gold.is_word and not habits.labels:
            raise DataError(
                f"{answer} is no option's text, as the other answers are. "
                f"If it names several options, write {','.join(gold.as_labels)}"
            )
        return gold.as_labels
    if gold.positions and not (gold.as_text and (habits.labels or habits.text)):
        also = f", or the text of option {gold.as_text[0]}" if gold.as_text else ""
        raise DataError(
            f"{answer} is ambiguous: it may count the options from 0 or from 1{also}. "
            "Write the option's letter"
        )
    if len(gold.as_text) > 1:
        raise DataError(f"{answer} is the text of {' and '.join(gold.as_text)}. Write its letter")
    if not gold.as_text:
        raise DataError(f"{answer} is neither the letter nor the text of one of the row's options")
    return gold.as_text
