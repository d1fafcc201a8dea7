"""Which options the answer in a user's table means. Nothing is guessed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from medgauge.benchmarks.tables.cells import loosely
from medgauge.utils.errors import DataError

# These match text that `loosely` has folded.
LABELS = re.compile(r"(?:options? ?)?[(\[]?[a-z][)\]]?(?:(?: and |[,;、/&+| ]+)\(?[a-z]\)?)*")
LABEL_AND_TEXT = re.compile(r"\(?([a-z])(?: ?[.):、-] ?| )(.+)")
NUMBER = re.compile(r"\d\d?(?:\.0)?")


@dataclass(frozen=True, slots=True)
class Gold:
    """Every way in which one answer can be read."""

    written: str
    as_labels: str
    as_text: str
    """The letters of the options whose text it is."""
    is_word: bool
    """Letters run together, as in `AD`, may be an abbreviation."""
    is_position: bool
    """A small number may count the options, from 0 or from 1."""


@dataclass(frozen=True, slots=True)
class Habits:
    """How the table writes those answers that can be read in one way only."""

    labels: bool
    several: bool
    text: bool


def read_gold(written: str, options: Mapping[str, str]) -> Gold:
    loose = loosely(written)
    as_text = "".join(letter for letter, text in options.items() if text == written)
    as_text = as_text or "".join(k for k, text in options.items() if loosely(text) == loose)
    is_word = len(loose) > 1 and loose.isascii() and loose.isalpha()
    letters = _labels(loose, options, is_word=is_word)
    # "CAD" beside an option of that name is that option: a list of labels would be in order.
    if not set(letters) <= set(options) or (as_text and letters != sorted(letters)):
        letters = []
    is_position = bool(NUMBER.fullmatch(loose)) and float(loose) <= len(options)
    return Gold(written, "".join(sorted(letters)), as_text, is_word and bool(letters), is_position)


def _labels(loose: str, options: Mapping[str, str], *, is_word: bool) -> list[str]:
    if is_word:
        letters = list(loose.upper())
    elif LABELS.fullmatch(loose):
        letters = re.findall(r"[A-Z]", re.sub(r"^options?| and ", "", loose).upper())
    elif match := LABEL_AND_TEXT.fullmatch(loose):
        letter = match[1].upper()
        letters = [letter] if loosely(options.get(letter, "")) == match[2] else []
    else:
        letters = []
    return letters if len(set(letters)) == len(letters) else []


def habits_of(golds: Iterable[Gold]) -> Habits:
    labels = several = text = False
    for gold in golds:
        if gold.as_labels and not gold.as_text:
            labels |= not gold.is_word
            several |= len(gold.as_labels) > 1
        elif gold.as_text and not gold.as_labels:
            text |= not gold.is_position
    return Habits(labels or (several and not text), several, text)


def settled(gold: Gold, habits: Habits) -> str:
    """The letters of the right options."""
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
    if gold.is_position and not (gold.as_text and (habits.labels or habits.text)):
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
