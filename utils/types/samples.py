"""A benchmark's item."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any

from medgauge.utils.errors import DataError
from medgauge.utils.io.hashing import digest
from medgauge.utils.media import Image, ImageLike, as_image
from medgauge.utils.types.values import JsonValue


@dataclass(init=False, slots=True)
class Sample:
    """Only `question`, `options` and `images` ever reach a model.

    options: by letter, or a list that is lettered from A.
    answer: the gold, as one letter, several ("ACD"), or text.
    gold: a gold that is no text, as any JSON value: labels, a range, boxes. `answer` is then only
        how it is shown, and defaults to its JSON.
    id: the source's own. Without one, the sample is named by a hash of its content.
    group: what related items share (patient, image, video); intervals count a group as one.
    tags: each becomes a breakdown.
    form: how the question is asked and read. A kind fills it in when it is left out.
    language: of the prompt, such as "en" or "zh".
    data: JSON values that a kind needs to solve or score, such as steps or rubrics.
    former_ids: other ids under which its replies may be saved.
    untrimmed: texts of the source that have spaces around them, for --keep_spaces.
    """

    question: str
    options: dict[str, str]
    answer: str
    images: tuple[Image, ...]
    id: str
    group: str
    tags: Mapping[str, str]
    form: str
    language: str
    data: Mapping[str, Any]
    gold: Any
    former_ids: tuple[str, ...]
    untrimmed: tuple[str, ...]
    _hash: str = field(init=False, repr=False, compare=False)

    def __init__(
        self,
        question: str,
        *,
        options: Mapping[str, Any] | Sequence[Any] = (),
        answer: object = "",
        images: Iterable[ImageLike] = (),
        id: object = "",
        group: object = "",
        tags: Mapping[str, object] | None = None,
        form: str = "",
        language: str = "en",
        data: Mapping[str, Any] | None = None,
        gold: JsonValue = None,
        former_ids: Iterable[str] = (),
        untrimmed: Iterable[object] = (),
    ) -> None:
        self.question = _text(question)
        self.options = _lettered(options)
        self.answer = _text(answer) or _written(gold)
        self.images = tuple(map(as_image, images))
        self.id = _text(id)
        self.group = _text(group)
        self.tags = {name: text for name, value in (tags or {}).items() if (text := _text(value))}
        self.form = form
        self.language = language
        self.data = data or {}
        self.gold = gold
        self.former_ids = tuple(former_ids)
        self.untrimmed = tuple([t for t in untrimmed if isinstance(t, str) and t != t.strip()])
        self._hash = ""

    def settle(self, form: str, answer: str) -> None:
        """For a kind's `checked`. `dataclasses.replace` would tidy every field a second time."""
        self.form, self.answer, self._hash = form, answer, ""

    def content_hash(self) -> str:
        """Of what is asked and what is right. Images count by name, so that none is read.

        It is first asked for when the sample has been loaded and checked, and then stays.
        """
        if not self._hash:
            names = [image.name for image in self.images]
            content = [self.question, self.options, self.answer, names, self.data]
            self._hash = digest(content if self.gold is None else [*content, self.gold])
        return self._hash


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()


def _written(gold: JsonValue) -> str:
    try:
        return "" if gold is None else json.dumps(gold, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise DataError(f"the gold {gold!r:.60} is no JSON value ({error})") from error


def _lettered(options: Mapping[str, Any] | Sequence[Any]) -> dict[str, str]:
    """Blank options are dropped and the others keep their letters, which the gold refers to."""
    if isinstance(options, str):
        raise DataError(f"the options must be a list or an object, not the text {options[:60]!r}")
    if not isinstance(options, Mapping):
        if len(options) > len(ascii_uppercase):
            raise DataError(f"there are {len(options)} options, and only 26 letters")
        options = dict(zip(ascii_uppercase, options, strict=False))
    lettered = {_text(letter).upper(): _text(text) for letter, text in options.items()}
    return {letter: text for letter, text in sorted(lettered.items()) if text}
