"""A user's own table of labels: a column of 0 and 1 for each finding, or a column of classes."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from medgauge.benchmarks.kinds.labels.classifier import number_of
from medgauge.benchmarks.kinds.labels.kind import Labels
from medgauge.benchmarks.kinds.labels.options import LabelOptions
from medgauge.benchmarks.tables.cells import (
    is_blank,
    key_of,
    loosely,
    plain_text,
    text_of,
    unpacked,
)
from medgauge.benchmarks.tables.columns import NAMED, Wanted
from medgauge.benchmarks.tables.pictures import is_picture
from medgauge.benchmarks.tables.table_file import ColumnOptions, TableFile
from medgauge.benchmarks.tables.usual_headers import (
    are_distinct,
    free_headers,
    headers_of,
    usual_columns,
    usual_header,
)
from medgauge.benchmarks.tables.yes_no import WORDS
from medgauge.utils.errors import DataError, SettingsError
from medgauge.utils.io.hashing import digest
from medgauge.utils.names import did_you_mean
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable

log = logging.getLogger(__name__)

FINDING = "Does this image show {label}?"
CLASS = "Which of these does the image show?"
UNCERTAIN = ("?", "u", "uncertain", "unsure", "unknown", "equivocal", "indeterminate")
NO_FINDING = ("none", "nofinding", "nofindings", "normal", "negative")
GOLDS: Mapping[float | None, int | None] = {1: 1, 0: 0, -1: None, None: None}
MOSTLY = 0.9
# This matches a header's key: see `key_of`.
OF_THE_PATIENT = re.compile(r"sex|gender|(?:is)?(?:fe)?male|age|site|smok\w+")


class LabelColumnOptions(ColumnOptions, LabelOptions):
    pass


class _WantedLabels(Wanted):
    def is_header(self, cells: Iterable[str]) -> bool:
        """A row of data may name a label too, as in a column of diagnoses."""
        cells = list(cells)
        is_data = any(cell.strip() in ("0", "1") or is_picture(cell) for cell in cells)
        return super().is_header(cells) and not is_data


class OwnLabels(TableFile, Labels):
    """Findings or classes from a table of the user's own."""

    options: LabelColumnOptions
    kinds = ("labels",)
    brief_rows = True

    @classmethod
    def is_meant(cls, given: Mapping[str, object]) -> bool:
        return super().is_meant(given) or bool(given.get("labels") and not given.get("kind"))

    def wanted(self) -> Wanted:
        golds = list(map(key_of, self.options.labels)) or ["answer", "image"]
        return _WantedLabels(self.options.columns, CLASS, golds=golds)

    def wanted_in(self, rows: Sequence[Row]) -> Wanted:
        headers, mapped = headers_of(rows), self.wanted().mapped
        taken = [*NAMED, *self.options.labels, *mapped.values()]
        roles = [role for role in ("image", "group", "id") if role not in mapped]
        mapped |= usual_columns(self.path.name, rows, roles, taken)
        free = free_headers(headers, [*taken, *mapped.values()])
        self._has_a_column_each = True
        if listing := self._listing_column(rows, headers, free, mapped):
            self.labels = self._labels_in(rows, listing, mapped)
        else:
            named = self._named_labels(headers, mapped)
            self.labels = named or self._found_labels(rows, headers, free, mapped)
        image = headers.get(key_of(mapped.get("image", "image")), "")
        self._named_by_image = "id" not in {*mapped, *headers} and are_distinct(rows, image)
        question = self.options.question
        own = mapped.get("question", headers.get("question"))
        self._asks_of_the_image = not (question or own)
        if self._asks_of_the_image:
            question = CLASS if self.exclusive else FINDING
            _mention_repeats(self.path.name, rows, image)
        if question and not self.exclusive:
            question = re.sub(r"(?<!\{)\{label\}", "{{label}}", question)
        golds = list(map(key_of, self.labels)) if self._has_a_column_each else ["answer"]
        return Wanted(mapped, question, golds=golds)

    def _listing_column(
        self,
        rows: Sequence[Row],
        headers: Mapping[str, str],
        free: Mapping[str, str],
        mapped: Mapping[str, str],
    ) -> str | None:
        """Where --labels names no column, the one whose cells list the findings."""
        asked = set(map(key_of, self.options.labels))
        if not asked or asked & {*headers, *mapped}:
            return None
        header = headers.get(key_of(mapped.get("answer", "answer")))
        header = header or usual_header("answer", free, rows)
        return header if header and any(_lists([row.get(header) for row in rows])) else None

    def _named_labels(self, headers: Mapping[str, str], mapped: Mapping[str, str]) -> list[str]:
        """As the table spells and orders them, so that runs pair however the flag was typed."""
        asked = {key_of(name): name for name in self.options.labels}
        for key, name in asked.items():
            if key not in headers and key not in mapped:
                columns = ", ".join(headers.values())
                hint = did_you_mean(name, headers.values()) or f" Its columns are {columns:.300}."
                raise DataError(f"{self.path.name} has no column {name!r} for --labels.{hint}")
        return [name for key, name in {**headers, **asked, **headers}.items() if key in asked]

    def _found_labels(
        self,
        rows: Sequence[Row],
        headers: Mapping[str, str],
        free: Mapping[str, str],
        mapped: dict[str, str],
    ) -> list[str]:
        answer = headers.get(key_of(mapped.get("answer", "answer")))
        if answer is None and mapped.get("answer"):
            raise DataError(f"{self.path.name} has no column {mapped['answer']!r} for --columns.")
        if answer is None:
            free = {key: h for key, h in free.items() if not OF_THE_PATIENT.fullmatch(key)}
            found = [header for header in free.values() if _holds_findings(rows, header)]
            answer = usual_header("answer", free, rows)
            if found and found != [answer]:
                said = f"{len(found)} column(s) of 0 and 1 are taken as findings"
                log.warning(Shareable(said, f": {', '.join(found)}. --labels chooses them."))
                return found
        if answer is None:
            raise DataError(
                f"{self.path.name} has no column of 0 and 1, and none of classes. Name the first "
                "kind with --labels, or the second with --columns answer=HEADER."
            )
        return self._labels_in(rows, answer, mapped)

    def _labels_in(self, rows: Sequence[Row], header: str, mapped: dict[str, str]) -> list[str]:
        """Classes, or findings if any cell lists several. Each has its commonest spelling."""
        mapped["answer"], self._has_a_column_each = header, False
        cells = [row.get(header) for row in rows]
        listed = _lists(cells)
        self._listed = {row.number: names for row, names in zip(rows, listed, strict=True)}
        self.exclusive = all(names is None for names in listed)
        texts = Counter(
            name
            for cell, names in zip(cells, listed, strict=True)
            for name in ([plain_text(cell)] if names is None else names)
            if name and (self.exclusive or key_of(name) not in NO_FINDING)
        )
        self._spellings = {loosely(text): text for text, _ in reversed(texts.most_common())}
        if len(self._spellings) < 1 + self.exclusive:
            raise DataError(f"{self.path.name} needs at least two classes in its answers.")
        return sorted(self._spellings.values())

    def chosen_labels(self) -> Sequence[str]:
        return self.labels if self._has_a_column_each else super().chosen_labels()

    def sample(self, row: Row) -> Sample:
        item, cell = self.item(row), self.cell(row, "answer")
        if self._has_a_column_each:
            gold = {label: _gold(self.cell(row, key), label) for label, key in self._keys.items()}
            sample = self.sample_of(row, item, gold=gold, answer="-")
        elif self.exclusive:
            if not (text := text_of(cell, "the class")):
                raise DataError("the class is blank")
            sample = self.sample_of(row, item, answer=self._spellings[loosely(text)])
        else:
            names = self._listed[row.number]
            named = set(map(loosely, [plain_text(cell)] if names is None else names))
            unknown = names is None and is_blank(cell)
            gold = {k: None if unknown else int(loosely(k) in named) for k in self.labels}
            sample = self.sample_of(row, item, gold=gold)
        if self._named_by_image:  # Saved replies then outlast a change of --labels or of a gold.
            sample.id = digest(plain_text(self.cell(row, "image")))[:12]
        return sample

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {label: key_of(label) for label in self.labels}

    def check_items(self, samples: Sequence[Sample]) -> None:
        super().check_items(samples)
        is_asked = self._asks_of_the_image and not self.options.one_request
        if is_asked and (bare := next((s for s in samples if not s.images), None)):
            raise SettingsError(
                f"Item {bare.id} of {self.name} has no image, and so nothing to show a model. Name "
                "the images with --columns image=HEADER, or a text with --question '{HEADER}'."
            )


def _gold(cell: object, label: str) -> int | None:
    if cell in ("0", "1"):
        return int(cell == "1")
    text = loosely(text_of(cell, label))
    if text in UNCERTAIN:
        return None
    if text == "none":  # A reader's word for absent, and Python's for a blank.
        raise DataError(f"{label} is 'none'. Write 0 if it is absent, or nothing if it is unknown")
    with suppress(ValueError, KeyError):
        return GOLDS[number_of(WORDS.get(text, text))]
    raise DataError(f"{label} is {text[:40]!r}. Write 1, 0, or nothing or -1 if it is uncertain")


def _holds_findings(rows: Sequence[Row], header: str) -> bool:
    """A stray cell must get its error, and not make the column pass for something else."""
    read = 0
    texts = Counter(text for row in rows if (text := plain_text(row.get(header))))
    for text, count in texts.items():
        with suppress(DataError):
            _gold("" if loosely(text) == "none" else text, header)
            read += count
    return read > MOSTLY * texts.total()


def _mention_repeats(file: str, rows: Sequence[Row], header: str) -> None:
    counts = Counter(cell.strip() for row in rows if type(cell := row.get(header)) is str)
    if repeated := [image for image, count in counts.items() if image and count > 1]:
        said = f"{len(repeated):,} image(s) have several rows, and count once for each"
        log.warning(Shareable(said, f", such as {repeated[0]:.80} in {file}."))


def _lists(cells: Sequence[object]) -> list[list[str] | None]:
    """A comma may be part of a class's name, so it parts findings only if they also occur alone."""
    alone = {loosely(plain_text(cell)) for cell in cells}
    parts = ([loosely(part) for part in plain_text(cell).split(",")] for cell in cells)
    commas = any(len(names) > 1 and alone.issuperset(names) for names in parts)
    return [_listed(cell, "[|;,]" if commas else "[|;]") for cell in cells]


def _listed(cell: object, separator: str) -> list[str] | None:
    if isinstance(value := unpacked(cell), list):
        return list(map(plain_text, value))
    parts = re.split(separator, plain_text(cell))
    return [part.strip() for part in parts] if len(parts) > 1 else None
