"""What one row of a user's table asks, before the other rows have settled its answer."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from medgauge.benchmarks.tables.cells import key_of, loosely, text_of, under_pictures, unpacked
from medgauge.benchmarks.tables.choices import (
    NO_CHOICES,
    Choices,
    choices_in,
    listing_in,
    option_texts,
)
from medgauge.benchmarks.tables.columns import Columns
from medgauge.benchmarks.tables.distractors import mixed
from medgauge.benchmarks.tables.gold import Gold, read_gold
from medgauge.benchmarks.tables.pictures import images_in, is_picture, pasted_over, with_places
from medgauge.benchmarks.tables.turns import Dialogue, Turn, read_dialogue
from medgauge.utils.errors import DataError
from medgauge.utils.media import Image
from medgauge.utils.tables.excel import BESIDE
from medgauge.utils.tables.marked import Merged
from medgauge.utils.types.rows import Row

FEWEST_SURE_OPTIONS = 3


class Item(NamedTuple):
    question: str
    options: dict[str, str]
    answer: str
    gold: Gold | None
    """Of a row with options."""
    history: Sequence[Turn]
    pictures: Sequence[object]
    """Those that its chat turns hold."""


class ItemReader:
    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self.takes_hint = columns.is_vlmevalkit and columns.has("hint") and not columns.template
        self.takes_system = columns.is_chat and columns.has("system")
        own = [] if columns.template else [columns.key("question") or ""]
        self.sent = [*own, *columns.fields, *["hint"] * self.takes_hint]
        """The keys of the columns whose text the model gets, apart from the options."""
        self.sent += ["system"] * self.takes_system
        keys = {columns.key(letter) or "": letter for letter in columns.letters}
        may_have_images = columns.image_keys or columns.is_chat or columns.is_workbook
        self._has_images = bool(may_have_images) and not columns.declined("image")
        self._names = {key: letter for key, letter in keys.items() if len(key) > 1 or key.isdigit()}

    def item(self, row: Row) -> Item:
        dialogue = self._dialogue(row)
        question, choices = self._question(row, dialogue.question), self._choices(row)
        answer = self._answer(row, bool(choices.texts)) or dialogue.reply
        if answer.endswith("</answer>") and "<answer>" in answer:  # As files for training have it.
            answer = answer.rpartition("<answer>")[2].removesuffix("</answer>").strip()
        if not choices.texts and answer and not self.columns.declined("options"):
            question, choices = _split(question, answer)
        gold = read_gold(answer, choices) if choices.texts and answer else None
        options = choices.texts
        if answer and not options and (keys := self.columns.distractor_keys):
            options, gold = mixed(question, answer, [self.columns.value(row, key) for key in keys])
        if not self.columns.declined("image"):
            _refuse_pictures(options)
        return Item(question, options, answer, gold, dialogue.history, dialogue.pictures)

    def images(self, row: Row, item: Item, folder: Path) -> list[Image]:
        columns = self.columns
        if not self._has_images:
            return []
        cells = item.pictures or [columns.value(row, key) for key in columns.image_keys]
        images = [image for cell in cells for image in images_in(cell, folder)]
        for cell in [*(columns.value(row, key) for key in self.sent), row.get(BESIDE)]:
            images += pasted_over(cell)
        return images

    def with_image_places(self, item: Item, images: int) -> Item:
        texts = [item.question, *item.options.values()]
        whole = "".join(texts)
        if not (item.history or "<" in whole or "[" in whole):
            return item
        turns = len(item.history)
        texts = [*(turn.text for turn in item.history), *texts]
        texts = with_places(texts, images, declined=self.columns.declined("image"))
        return item._replace(
            history=[Turn(x.speaker, y) for x, y in zip(item.history, texts[:turns], strict=True)],
            question=texts[turns],
            options=dict(zip(item.options, texts[turns + 1 :], strict=True)),
        )

    def repeats_the_row_above(self, row: Row) -> bool:
        """Whether all that it asks is the lower part of merged cells."""
        columns = self.columns
        if not isinstance(columns.cell(row, "answer"), Merged) or BESIDE in row:
            return False
        keys = [*self.sent, *columns.image_keys, *map(columns.key, [*columns.letters, "options"])]
        cells = [columns.value(row, key) for key in keys if key]
        return all(isinstance(cell, Merged) or (type(cell) is str and not cell) for cell in cells)

    def _dialogue(self, row: Row) -> Dialogue:
        cell = under_pictures(self.columns.cell(row, "question"))
        if not self.columns.is_chat:
            return Dialogue((), "" if self.columns.template else text_of(cell, "question"), "", ())
        dialogue = read_dialogue(cell)
        system = self.takes_system and text_of(self.columns.value(row, "system"), "system")
        if system and all(turn.speaker != "system" for turn in dialogue.history):
            return dialogue._replace(history=[Turn("system", system), *dialogue.history])
        return dialogue

    def _question(self, row: Row, own: str) -> str:
        columns = self.columns
        if columns.template:
            chat = columns.key("question") if columns.is_chat else None
            return columns.template.filled(lambda k: own if k == chat else columns.value(row, k))
        hint = self.takes_hint and text_of(under_pictures(columns.value(row, "hint")), "hint")
        return f"{hint}\n{own}" if hint and own else own

    def _choices(self, row: Row) -> Choices:
        cell, letters = self.columns.cell, self.columns.letters
        apart = option_texts({letter: cell(row, letter) for letter in letters}) if letters else {}
        together = choices_in(cell(row, "options")) if self.columns.key("options") else NO_CHOICES
        if apart and together.texts and apart != together.texts:
            raise DataError("the row has options both in `options` and in lettered columns")
        return Choices(apart, self._names) if apart else together

    def _answer(self, row: Row, has_options: bool) -> str:
        if not self.columns.wanted.reads_answer:
            return ""
        cell = self.columns.cell(row, "answer")
        items = unpacked(cell)
        if not isinstance(items, list):
            return text_of(cell, "answer")
        texts = [text_of(item, "answer") for item in items]
        if all(map(is_letter, texts)) or (has_options and all(len(x) < 10 for x in texts)):
            return ",".join(texts)
        if len(set(map(key_of, texts))) > 1 and all(isinstance(item, str) for item in items):
            raise DataError(
                "the answer is a list. Give one text, or the letters of the right options"
            )
        return (
            texts[0] if isinstance(cell, list) and len(set(texts)) == 1 else text_of(cell, "answer")
        )


def is_letter(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch("[A-Ja-j]", value.strip()))


def _refuse_pictures(options: dict[str, str]) -> None:
    for letter, text in options.items():
        # An ending alone, as in "saved as .dcm", names no file.
        if is_picture(text) and not re.search(r"(?:^|\s)\.[\w.]+$", text[-20:]):
            raise DataError(
                f"option {letter} is a picture ({text[:40]!r}), and the model would get only that "
                "text. List the pictures under `image`, and write the options as <image 1>, "
                "<image 2> and so on. If the text is meant, say so with --columns image="
            )


def _split(question: str, answer: str) -> tuple[str, Choices]:
    """Labelled lines are a question's options if its answer is one of them."""
    if not (listing := listing_in(question)):
        return question, NO_CHOICES
    texts = listing.choices.texts
    # A number may count the listed statements, and a model can give it as it stands.
    if listing.by_digits and not re.search(r"[^\W\d]", loosely(answer)):
        return question, NO_CHOICES
    gold = read_gold(answer, listing.choices)
    # Findings or drugs that are listed ahead of what is asked belong to the case.
    if listing.is_ahead and not gold.as_labels:
        return question, NO_CHOICES
    is_ranking = len(gold.as_labels) == len(texts) > 2 and not gold.in_order
    if (gold.as_labels or gold.as_text) and not is_ranking:
        return listing.stem, listing.choices
    has_parts = any(re.search("[?？]", text) for text in texts.values())
    if len(texts) < FEWEST_SURE_OPTIONS or listing.choices.names or has_parts or is_ranking:
        return question, NO_CHOICES
    raise DataError(
        f"options seem to be inside the question, but the answer {answer[:60]!r} is neither the "
        "letter nor the text of one. Write its letter or, if the table has no options, say so "
        "with --columns options="
    )
