"""Which column of a user's table is which."""

import logging
import re
import shlex
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from medgauge.utils.errors import DataError, SettingsError, list_problems
from medgauge.utils.media import Image
from medgauge.utils.names import did_you_mean, fold
from medgauge.utils.types.rows import Row

log = logging.getLogger(__name__)

REQUIRED = ("question", "answer")
NAMED = (*REQUIRED, "options", "id", "image", "group")
SHOWN_COLUMNS = 40

# These match a header's key: see `key_of`.
OPTION = re.compile(r"(?:option|choice|选项)?\(?([a-z])[).]?")
LIKE_AN_OPTION = re.compile(
    r"(?:op|opt|option|choice|ans|answer|alternative|distractor|ending|选项)([a-j]|\d\d?)"
    r"|[a-j]选项|[1-9]"
)
LIKE_OPTIONS = re.compile(r"(?:answer)?(?:opts?|options?|choices?|candidates|alternatives)|选项")
LIKE_IMAGE = re.compile(
    r"(?:image|img|figure|picture|photo)s?(?:path|file|name|filename|url|id)?s?|图片|图像"
)
FURTHER_IMAGE = re.compile(r"(?:image|img)(?:path)?\d+")
IMAGE_FILE = re.compile(r"\.(?:png|jpe?g|tiff?|bmp|gif|webp|dcm|nii|nii\.gz)\s*$", re.IGNORECASE)
LIKE_CONTEXT = re.compile(r"contexts?|passage|vignette|stem|history")
LIKE_GROUP = re.compile(r"(?:patient|case)(?:id)?")


def key_of(header: str) -> str:
    """The header without case, spacing, full-width forms and a closing colon."""
    return fold(unicodedata.normalize("NFKC", header)).removesuffix(":")


def option_letter(header: str) -> str | None:
    match = OPTION.fullmatch(key_of(header))
    return match[1].upper() if match else None


class Columns:
    """The role of each column: one of NAMED, or an option's letter.

    `mapped` gives roles to other headers. A role that is mapped to nothing stays unused.
    """

    def __init__(self, file: str, rows: Sequence[Row], mapped: Mapping[str, str]) -> None:
        self.file = file
        self._headers = list(dict.fromkeys(header for row in rows for header in row))
        self._spellings: dict[str, list[str]] = {}
        for header in self._headers:
            self._spellings.setdefault(key_of(header), []).append(header)
        self.mapped = {_role(name): header for name, header in mapped.items()}
        self._keys = self._assign()
        self.letters = [letter for letter in ascii_uppercase if letter in self._keys]
        self.others = [key for key in self._spellings if key and key not in self._keys.values()]
        if problems := [*self._missing(), *self._clashes(rows), *self._near_misses(rows)]:
            found = ", ".join(repr(header[:60]) for header in self._headers[:SHOWN_COLUMNS])
            raise DataError(f"{list_problems(file, problems)}\nIts columns are {found}.")
        self._mention_unused(rows)

    def cell(self, row: Row, role: str) -> Any:
        return self.value(row, self._keys[role]) if role in self._keys else None

    def value(self, row: Row, key: str) -> Any:
        for header in self._spellings[key]:
            if header in row:
                return row[header]
        return None

    def header(self, key: str) -> str:
        return self._spellings[key][0]

    def _assign(self) -> dict[str, str]:
        keys = {role: key_of(header) for role, header in self.mapped.items() if header}
        free = [key for key in self._spellings if key not in keys.values()]
        keys |= {role: role for role in NAMED if role in free and role not in self.mapped}
        if "options" not in self.mapped:
            lettered = {option_letter(key): key for key in free}
            for letter in ascii_uppercase:
                if letter in lettered and letter not in self.mapped:
                    keys[letter] = lettered[letter]
                elif letter not in keys:
                    break
        return {role: key for role, key in keys.items() if key in self._spellings}

    def _missing(self) -> Iterator[str]:
        for role, header in self.mapped.items():
            if header and role not in self._keys:
                hint = did_you_mean(header, self._headers)
                yield f"there is no column {header!r}, which --columns gives for {role}.{hint}"
        if missing := [r for r in REQUIRED if r not in self._keys and not self.mapped.get(r)]:
            example = ",".join(f"{role}=HEADER" for role in missing)
            yield f"there is no column {' or '.join(missing)}. Name yours with --columns {example}"

    def _clashes(self, rows: Sequence[Row]) -> Iterator[str]:
        for headers in self._spellings.values():
            if len(headers) > 1 and any(sum(h in row for h in headers) > 1 for row in rows):
                yield f"the columns {' and '.join(map(repr, headers))} have one name. Rename one."

    def _near_misses(self, rows: Sequence[Row]) -> Iterator[str]:
        """Unused columns without which a model would be asked another question."""
        if "options" not in self.mapped:
            yield from self._unused_options()
        if "image" in self._keys:
            if further := self._like(FURTHER_IMAGE):
                yield f"{further[0]!r} looks like a further image. Join a row's paths with ;"
        elif "image" not in self.mapped:
            images = self._with_images(rows) or self._like(LIKE_IMAGE) or self._like(FURTHER_IMAGE)
            if images:
                yield _ask(images[:1], "images", {"image": images[0]}, "image")

    def _unused_options(self) -> Iterator[str]:
        stray = self._like(LIKE_AN_OPTION)
        stray += [self.header(key) for key in self.others if (option_letter(key) or "Z") <= "J"]
        if stray:
            free = (letter for letter in ascii_uppercase if letter not in self.letters)
            ordered = sorted(stray, key=lambda header: (len(key_of(header)), key_of(header)))
            yield _ask(stray, "options", dict(zip(free, ordered, strict=False)), "")
        elif (
            not self.letters and "options" not in self._keys and (lists := self._like(LIKE_OPTIONS))
        ):
            yield _ask(lists[:1], "options", {"options": lists[0]}, "options")

    def _mention_unused(self, rows: Sequence[Row]) -> None:
        images = self._with_images(rows) if "image" in self._keys else []
        for header in [*self._like(LIKE_CONTEXT), *images]:
            log.warning("%s: the model does not get the column %r.", self.file, header)
        if "group" not in {*self._keys, *self.mapped} and (groups := self._like(LIKE_GROUP)):
            log.warning(
                "%s: intervals take every row as independent. If rows share a %r, add %s",
                self.file,
                groups[0],
                _flag({"group": groups[0]}),
            )

    def _with_images(self, rows: Sequence[Row]) -> list[str]:
        keys = (key for key in self.others if any(_is_image(self.value(row, key)) for row in rows))
        return [self.header(key) for key in keys]

    def _like(self, pattern: re.Pattern[str]) -> list[str]:
        return [self.header(key) for key in self.others if pattern.fullmatch(key)]


def _role(name: str) -> str:
    if role := key_of(name) if key_of(name) in NAMED else option_letter(name):
        return role
    raise SettingsError(
        f"--columns has {name!r}, which is none of {', '.join(NAMED)} or an option's letter. "
        f"Ours goes first, as in question=Frage.{did_you_mean(name, NAMED)}"
    )


def _is_image(value: object) -> bool:
    if isinstance(value, list):
        value = value[0] if value else None
    if isinstance(value, str):
        return bool(IMAGE_FILE.search(value[-20:]))
    return isinstance(value, bytes | Image) or (isinstance(value, dict) and "bytes" in value)


def _flag(mapping: Mapping[str, str]) -> str:
    return "--columns " + shlex.quote(",".join(f"{role}={name}" for role, name in mapping.items()))


def _ask(headers: Sequence[str], what: str, mapping: Mapping[str, str], role: str) -> str:
    otherwise = f"say so with {_flag({role: ''})}" if role else "rename or delete them"
    return (
        f"{what} seem to be in {', '.join(map(repr, headers))}, which the model would not get. "
        f"Use them with {_flag(mapping)} or, if they are none, {otherwise}"
    )
