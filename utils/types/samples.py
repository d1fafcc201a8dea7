"""A benchmark's item."""

import pickle
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

from medgauge.utils.errors import DataError
from medgauge.utils.io.hashing import digest
from medgauge.utils.io.spool import Shelf, shared
from medgauge.utils.media import Image, ImageLike, as_image

_BULKY = ("question", "options", "data")


@dataclass(init=False, slots=True)
class Sample:
    """Only `question`, `options` and `images` ever reach a model.

    options: by letter, or a list that is lettered from A.
    answer: the gold, as one letter, several ("ACD"), or text.
    id: the source's own. Without one, the sample is named by a hash of its content.
    group: what related items share (patient, image, video); intervals count a group as one.
    tags: each becomes a breakdown.
    form: how the question is asked and read. A kind fills it in when it is left out.
    language: of the prompt, "en" or "zh".
    data: JSON values that a kind needs to solve or score, such as steps or rubrics.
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
    _hash: bytes = field(init=False, repr=False, compare=False)
    _shelf: Shelf | None = field(init=False, repr=False, compare=False)
    _place: int = field(init=False, repr=False, compare=False)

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
    ) -> None:
        self.question = _text(question)
        self.options = _lettered(options)
        self.answer = _text(answer)
        self.images = tuple(map(as_image, images))
        self.id = _text(id)
        self.group = _text(group)
        self.tags = {name: text for name, value in (tags or {}).items() if (text := _text(value))}
        self.form = form
        self.language = language
        self.data = data or {}
        self._hash, self._shelf, self._place = b"", None, 0

    def content_hash(self) -> str:
        """Of what is asked and what is right. Images count by name, so that none is read."""
        if self._hash:
            return self._hash.hex()
        names = [image.name for image in self.images]
        return digest([self.question, self.options, self.answer, names, self.data])

    def shelve(self, shelf: Shelf) -> str:
        """Move what is bulky out of memory, once the sample is final. Returns its content hash."""
        content = self.content_hash()
        # A subclass may hold more than `in_memory` copies.
        if self._shelf or type(self) is not Sample:
            return content
        try:
            bulk = pickle.dumps((self.question, self.options, self.data))
        except (pickle.PicklingError, AttributeError, TypeError):
            return content  # Such as `data` in a defaultdict with a lambda.
        self._hash, self._shelf, self._place = bytes.fromhex(content), shelf, shelf.put(bulk)
        del self.question, self.options, self.data
        self.tags, self.group = shared(self.tags), sys.intern(self.group)
        for image in self.images:
            image.shelve(shelf)
        return content

    def in_memory(self) -> "Sample":
        """A shelved sample reads its shelf at every use, and this copy of it does not."""
        if self._shelf is None:
            return self
        copy = object.__new__(Sample)
        copy.question, copy.options, copy.data = self._bulk()
        copy.answer, copy.images, copy.id = self.answer, self.images, self.id
        copy.group, copy.tags = self.group, dict(self.tags)
        copy.form, copy.language = self.form, self.language
        copy._hash, copy._shelf, copy._place = self._hash, None, 0
        return copy

    def _bulk(self) -> Any:
        return self._shelf and pickle.loads(self._shelf.get(self._place))

    if not TYPE_CHECKING:  # Or no misspelt attribute would be found.

        def __getattr__(self, name: str) -> Any:
            """Python comes here only for an attribute that is not set."""
            if name in _BULKY and self._shelf:
                return self._bulk()[_BULKY.index(name)]
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()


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
