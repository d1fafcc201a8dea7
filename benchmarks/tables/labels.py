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
NO_FINDING = ("none", "nofinding", "nofindings")
GOLDS: Mapping[float | None, int | None] = {1: 1, 0: 0, -1: None, None: None}
MOSTLY = 0.9
# These match a header's key: see `key_of`.
USUAL_HEADERS = {
    "image": re.compile(
        r"(?:image|img|film|series|study|scan|dicom|volume|file)?(?:path|file|folder|dir)"
        r"|series"
    ),
    "group": re.compile(r"(?:patient|subject|pat|pt)(?:id|no|nr|number)?|mrn"),
    "id": re.compile(r"(?:study|exam|image|film|case)id|accession(?:no|number)?"),
    "answer": re.compile(r"class|labels?|diagnosis|findings?(?:labels)?"),
}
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
        headers = {key_of(h): h for h in dict.fromkeys(header for row in rows for header in row)}
        mapped = self.wanted().mapped
        named = self._named_labels(headers, mapped)
        free = {k: h for k, h in headers.items() if h not in named and k not in NAMED}
        free = {k: h for k, h in free.items() if k and k not in map(key_of, mapped.values())}
        for role in ("image", "group", "id"):
            if role not in {*mapped, *headers} and (header := _usual(role, free, rows)):
                mapped[role] = free.pop(key_of(header))
                log.info("%s: the %s is read from %r.", self.path.name, role, header)
        self._has_a_column_each = True
        self.labels = named or self._found_labels(rows, headers, free, mapped)
        self._named_by_image = "id" not in {*mapped, *headers} and _are_distinct(
            rows, headers.get(key_of(mapped.get("image", "image")), "")
        )
        question = self.options.question
        own = mapped.get("question", headers.get("question"))
        self._asks_of_the_image = not (question or own)
        if self._asks_of_the_image:
            question = CLASS if self.exclusive else FINDING
        if question and not self.exclusive:
            question = re.sub(r"(?<!\{)\{label\}", "{{label}}", question)
        golds = list(map(key_of, self.labels)) if self._has_a_column_each else ["answer"]
        return Wanted(mapped, question, golds=golds)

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
            answer = _usual("answer", free, rows)
            if found and found != [answer]:
                said = f"{len(found)} column(s) of 0 and 1 are taken as findings"
                log.warning(Shareable(said, f": {', '.join(found)}. --labels chooses them."))
                return found
        if answer is None:
            raise DataError(
                f"{self.path.name} has no column of 0 and 1, and none of classes. Name the first "
                "kind with --labels, or the second with --columns answer=HEADER."
            )
        mapped["answer"], self._has_a_column_each = answer, False
        return self._labels_in([row.get(answer) for row in rows])

    def _labels_in(self, cells: Sequence[object]) -> list[str]:
        """Classes, or findings if any cell lists several. Each has its commonest spelling."""
        listed = [_listed(cell) for cell in cells]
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
            names = _listed(cell)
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


def _usual(role: str, free: Mapping[str, str], rows: Sequence[Row]) -> str | None:
    """The only column that plainly has the role."""
    found = [header for key, header in free.items() if USUAL_HEADERS[role].fullmatch(key)]
    if role == "image":
        found = [header for header in free.values() if is_picture(rows[0].get(header))] or found
    if role == "id":
        found = [header for header in found if _are_distinct(rows, header)]
    return found[0] if len(found) == 1 else None


def _are_distinct(rows: Sequence[Row], header: str) -> bool:
    texts = {cell.strip() for row in rows if type(cell := row.get(header)) is str}
    return len(texts - {""}) == len(rows)


def _gold(cell: object, label: str) -> int | None:
    if cell in ("0", "1"):
        return int(cell == "1")
    text = loosely(text_of(cell, label))
    if text in UNCERTAIN:
        return None
    with suppress(ValueError, KeyError):
        return GOLDS[number_of(WORDS.get(text, text))]
    raise DataError(f"{label} is {text[:40]!r}. Write 1, 0, or nothing or -1 if it is uncertain")


def _holds_findings(rows: Sequence[Row], header: str) -> bool:
    """A stray cell must get its error, and not make the column pass for something else."""
    read = 0
    texts = Counter(text for row in rows if (text := plain_text(row.get(header))))
    for text, count in texts.items():
        with suppress(DataError):
            _gold(text, header)
            read += count
    return read > MOSTLY * texts.total()


def _listed(cell: object) -> list[str] | None:
    if isinstance(value := unpacked(cell), list):
        return list(map(plain_text, value))
    parts = re.split("[|;]", plain_text(cell))
    return [part.strip() for part in parts] if len(parts) > 1 else None
