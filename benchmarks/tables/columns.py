"""Which column of a user's table is which."""

import logging
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from medgauge.benchmarks.tables.cells import is_blank, key_of
from medgauge.benchmarks.tables.choices import option_letter
from medgauge.benchmarks.tables.distractors import LIKE_DISTRACTORS
from medgauge.benchmarks.tables.pictures import is_picture
from medgauge.benchmarks.tables.template import Template
from medgauge.benchmarks.tables.turns import holds_turns
from medgauge.utils.errors import DataError, SettingsError, list_problems
from medgauge.utils.names import did_you_mean
from medgauge.utils.tables.excel import BESIDE
from medgauge.utils.tables.files import format_of
from medgauge.utils.types.rows import Row, headers_in

log = logging.getLogger(__name__)

NAMED = ("question", "answer", "options", "id", "image", "group")
SHOWN_COLUMNS = 40

# These match a header's key: see `key_of`.
PLAINLY_THE_ANSWER = re.compile(
    r"(?:correct|right|gold)(?:answer|option|choice)s?|groundtruth(?:answer)?|answerkey|ideal"
)
LIKE = {
    "question": re.compile(r"(?:question|problem|q)text|problem|query|prompt|instruction|stem"),
    "answer": re.compile(
        r"answer(?:idx|index|label|letter)|.*answer|label|target|output|solution|correct|cop|gold"
        r"|expected|key"
    ),
}
LIKE_AN_OPTION = re.compile(
    r"(?:op|opt|option|choice|ans|answer|alternative|distractor|ending|选项)([a-j]|\d\d?)"
    r"|[a-j]选项|[1-9]"
)
WITH_A_REMARK = re.compile(
    r"((?:option|choice|选项)[ _]?(?:[a-j]|\d\d?))[\W_]"
    r"|(.{1,15}?)(?: ?[(（\[*?]|[ _,:-]+(?:optional|if)\b)",
    re.IGNORECASE,
)
LIKE_OPTIONS = re.compile(r"(?:answer)?(?:opts?|options?|choices?|candidates|alternatives)|选项")
LIKE_IMAGE = re.compile(
    r"(?:image|img|figure|picture|photo)s?(?:path|file|name|filename|url|id)?s?|图片|图像"
)
LIKE_A_SENTENCE = re.compile(r"(?:\S+ +){7}|.{8}[?？。]$")
FURTHER_IMAGE = re.compile(r"(?:image|img)(?:path)?\d+")


class Wanted:
    """What the flags say of the columns, by which the header and the sheet are found."""

    def __init__(
        self,
        mapped: Mapping[str, str],
        question: str | None,
        *,
        golds: Sequence[str] = (),
        optional: Sequence[str] = (),
        any_gold: bool = False,
        needs_question: bool = True,
    ) -> None:
        """A kind that reads its gold itself names the roles that hold it, and any further ones.

        Roles are spelled as `key_of` gives them. Such a table has no options.
        With `any_gold`, one of the `golds` is enough.
        """
        self.any_gold, self.needs_question = any_gold, needs_question
        self.reads_answer = not golds
        self.golds = list(golds) or ["answer"]
        self.named = list(dict.fromkeys([*NAMED, *golds, *optional]))
        self.mapped = {} if self.reads_answer else {"options": ""}
        self.mapped |= {_role(name, self.named): header for name, header in mapped.items()}
        self.template = Template(question) if question else None

    def is_header(self, cells: Iterable[str]) -> bool:
        keys = {key_of(cell) for cell in cells if len(cell) < 200}
        asks = bool(self.template) or self._has(keys, "question", [])
        return (asks or not self.needs_question) and self._has_gold(keys)

    def is_question(self, cells: Mapping[str, object]) -> bool:
        """Whether a JSON object is a row, rather than something that holds rows."""
        keys = {key_of(name) for name, cell in cells.items() if not isinstance(cell, dict)}
        if self._has_gold(keys):
            return True
        return self._has(keys, "question", [LIKE["question"]]) or any(
            map(holds_turns, cells.values())
        )

    def _has_gold(self, keys: set[str]) -> bool:
        return any(self._has(keys, r, [PLAINLY_THE_ANSWER] * (r == "answer")) for r in self.golds)

    def _has(self, keys: set[str], role: str, usual: Sequence[re.Pattern[str]]) -> bool:
        if header := self.mapped.get(role):
            return key_of(header) in keys
        return role in keys or any(pattern.fullmatch(key) for pattern in usual for key in keys)


class Columns:
    """The role of each column: one of `Wanted.named`, or an option's letter.

    A role that the user has mapped to nothing stays unused.
    """

    def __init__(self, file: str, rows: Sequence[Row], wanted: Wanted) -> None:
        self.file, self.mapped, self.template = file, wanted.mapped, wanted.template
        self.wanted, self._rows = wanted, rows
        self._headers = headers_in(rows)
        self._spellings: dict[str, list[str]] = {}
        for header in self._headers:
            self._spellings.setdefault(key_of(header), []).append(header)
        self.fields = list(self.template.fields) if self.template else []
        self._keys = self._assign()
        self.is_vlmevalkit = self.has("index") and (self.has("image") or self.has("imagepath"))
        self.is_workbook = format_of(Path(file)) == ".xlsx"
        self.is_chat = self._find_chat()
        self._find_answer()
        self._role_headers = {role: self._spellings[key] for role, key in self._keys.items()}
        self.image_keys = self._find_images()
        self.letters = [letter for letter in ascii_uppercase if letter in self._keys]
        self.distractor_keys = self._find_distractors()
        used = {*self._keys.values(), *self.image_keys, *self.distractor_keys, key_of(BESIDE)}
        self.others = [key for key in self._spellings if key and key not in used]
        self._fixes: dict[str, str] = {}
        self._check()
        del self._rows

    def _check(self) -> None:
        if self._lacks_a_header():
            raise DataError(
                f"{self.file} seems to have no header, since its first row has "
                f"{max(self._headers, key=len)[:60]!r}. Add a first row that names the columns, "
                "as in question,A,B,C,D,answer."
            )
        if problems := [*self._missing(), *self._clashes(), *self._near_misses()]:
            found = ", ".join(repr(header[:60]) for header in self._headers[:SHOWN_COLUMNS])
            raise DataError(
                f"{list_problems(self.file, problems)}\nIts columns are {found}.{self._all_fixes()}"
            )

    def _lacks_a_header(self) -> bool:
        if self.mapped or self.template or self._keys.keys() & {"question", "answer"}:
            return False
        is_grid = format_of(Path(self.file)) in (".csv", ".tsv", ".xlsx")
        return is_grid and any(LIKE_A_SENTENCE.search(header[:200]) for header in self._headers)

    def has(self, key: str) -> bool:
        return key in self._spellings

    def key(self, role: str) -> str | None:
        return self._keys.get(role)

    def declined(self, role: str) -> bool:
        return self.mapped.get(role) == ""

    def cell(self, row: Row, role: str) -> Any:
        for header in self._role_headers.get(role, ()):
            if header in row:
                return row[header]
        return None

    def value(self, row: Row, key: str) -> Any:
        for header in self._spellings.get(key, ()):
            if header in row:
                return row[header]
        return None

    def header(self, key: str) -> str:
        return self._spellings[key][0]

    def like(self, pattern: re.Pattern[str]) -> list[str]:
        """The headers of the unused columns whose keys match."""
        keys = (key for key in self.others if key not in self.fields)
        return [self.header(key) for key in keys if pattern.fullmatch(key)]

    def with_images(self, rows: Sequence[Row]) -> list[str]:
        # Beside an `image`, VLMEvalKit's `image_path` only names it.
        names = {"imagepath"} if self.is_vlmevalkit else set()
        keys = [key for key in self.others if key not in {*self.fields, *names}]
        return [self.header(k) for k in keys if any(map(is_picture, self.distinct(rows, k)))]

    def distinct(self, rows: Sequence[Row], key: str) -> list[object]:
        """A column's cells, with each plain text only once."""
        cells = [self.value(row, key) for row in rows]
        texts = {cell for cell in cells if type(cell) is str}
        return [*texts, *(cell for cell in cells if type(cell) is not str)]

    def flag(self, mapping: Mapping[str, str]) -> str:
        """With what --columns holds already, since a second such flag would replace the first."""
        given = {r: h for r, h in self.mapped.items() if self.wanted.reads_answer or r != "options"}
        return _flag({**given, **mapping})

    def _assign(self) -> dict[str, str]:
        keys = {role: key_of(header) for role, header in self.mapped.items() if header}
        free = [key for key in self._spellings if key not in keys.values()]
        keys |= {r: r for r in self.wanted.named if r in free and r not in self.mapped}
        if "options" not in self.mapped:
            lettered = {option_letter(key): key for key in free if key not in self.fields}
            for letter in ascii_uppercase:
                if letter in lettered and letter not in self.mapped:
                    keys[letter] = lettered[letter]
                elif letter not in keys:
                    break
        return {role: key for role, key in keys.items() if key in self._spellings}

    def _first(self, key: str) -> object:
        cells = (self.value(row, key) for row in self._rows)
        return next((cell for cell in cells if not is_blank(cell)), None)

    def _find_chat(self) -> bool:
        own = self._keys.get("question")
        candidates = [own] if own else [] if self.mapped.get("question") else self._spellings
        if key := next((key for key in candidates if holds_turns(self._first(key))), None):
            self._keys["question"] = key
        return key is not None

    def _find_answer(self) -> None:
        if "answer" in self.mapped or self._first("answer") is not None:
            return
        if "answer" not in self.wanted.golds:
            return
        keys = [key for key in self._spellings if PLAINLY_THE_ANSWER.fullmatch(key)]
        if len(keys) == 1 and keys[0] not in self._keys.values():
            self._keys["answer"] = keys[0]
            log.info("%s: the answers are read from %r.", self.file, self.header(keys[0]))

    def _find_images(self) -> list[str]:
        if joined := "image" not in self._keys and self.mapped.get("image"):
            keys = [key_of(header) for header in joined.split("+")]
            return keys if all(map(self.has, keys)) else []
        if "image" not in {*self._keys, *self.mapped}:
            usual = ["imagepath"] * self.is_vlmevalkit + ["images"] * self.is_chat
            return list(filter(self.has, usual))[:1]
        return [self._keys["image"]] if "image" in self._keys else []

    def _find_distractors(self) -> list[str]:
        if self.letters or "options" in {*self._keys, *self.mapped}:
            return []
        used = {*self._keys.values(), *self.fields}
        return [k for k in self._spellings if k not in used and LIKE_DISTRACTORS.fullmatch(k)]

    def _missing(self) -> Iterator[str]:
        for role, header in self.mapped.items():
            if header and role not in self._keys and not (role == "image" and self.image_keys):
                hint = did_you_mean(header, self._headers)
                yield f"there is no column {header!r}, which --columns gives for {role}.{hint}"
        for key, name in self.template.fields.items() if self.template else ():
            if not self.has(key):
                hint = did_you_mean(name, self._headers) or " Write {{ and }} for plain braces."
                yield f"there is no column {name!r}, which --question takes.{hint}"
            elif key in map(self._keys.get, self.wanted.golds):
                yield f"--question takes {name!r}, which would show the model the answer."
            elif key in self.image_keys:
                yield f"--question takes the images in {name!r}. Write <image> for their place."
        is_in_the_chat = self.is_chat and self.wanted.golds == ["answer"]
        golds = self.wanted.golds
        if self.wanted.any_gold:
            golds = [role for role in golds if role in self._keys] or golds[:1]
        needed = ["question"] * (self.wanted.needs_question and not self.template)
        needed += golds * (not is_in_the_chat)
        if missing := [r for r in needed if r not in self._keys and not self.mapped.get(r)]:
            guesses = {
                r: [*(self.like(LIKE[r]) if r in LIKE else ()), "HEADER"][0] for r in missing
            }
            self._fixes |= guesses
            yield f"there is no column {' or '.join(missing)}. Name yours with {_flag(guesses)}" + (
                ", or give every row one question with --question" * ("question" in missing)
            )

    def _clashes(self) -> Iterator[str]:
        for headers in self._spellings.values():
            if len(headers) > 1 and any(sum(h in row for h in headers) > 1 for row in self._rows):
                yield f"the columns {' and '.join(map(repr, headers))} have one name. Rename one."

    def _near_misses(self) -> Iterator[str]:
        """Unused columns without which a model would be asked another question."""
        if "options" not in self.mapped:
            yield from self._unused_options()
        if self.image_keys:
            if further := self.like(FURTHER_IMAGE):
                self._fixes["image"] = "+".join([*map(self.header, self.image_keys), *further])
                fix = _flag({"image": self._fixes["image"]})
                yield f"{further[0]!r} looks like a further image. Send all with {fix}"
        elif "image" not in self.mapped:
            images = self.with_images(self._rows)
            if images := images or self.like(LIKE_IMAGE)[:1] or self.like(FURTHER_IMAGE):
                yield self._ask(images, "images", {"image": "+".join(images)}, "image")

    def _unused_options(self) -> Iterator[str]:
        stray = self.like(LIKE_AN_OPTION)
        stray += [x for x in self.like(re.compile(".+")) if (option_letter(x) or "Z") <= "J"]
        stray += [x for x in self.like(re.compile(".+")) if x not in stray and self._is_remarked(x)]
        if stray:
            free = (letter for letter in ascii_uppercase if letter not in self.letters)
            ordered = sorted(stray, key=lambda header: (len(key_of(header)), key_of(header)))
            yield self._ask(stray, "options", dict(zip(free, ordered, strict=False)), "options")
        elif (
            not self.letters and "options" not in self._keys and (lists := self.like(LIKE_OPTIONS))
        ):
            yield self._ask(lists[:1], "options", {"options": lists[0]}, "options")

    def _is_remarked(self, header: str) -> bool:
        """Whether it heads a further option, with a remark: `Option E (if any)`."""
        if not (match := WITH_A_REMARK.match(header)):
            return False
        name = match[1] or match[2]
        if letter := option_letter(name):
            return letter == ascii_uppercase[len(self.letters) :][:1] and not self.key("options")
        return bool(LIKE_AN_OPTION.fullmatch(key_of(name))) and not self.has(key_of(name))

    def _ask(self, headers: Sequence[str], what: str, fix: Mapping[str, str], role: str) -> str:
        self._fixes |= fix
        # Declining the options would also drop those that have been found.
        found = role == "options" and (self.letters or "options" in self._keys)
        otherwise = "rename or delete them" if found else f"say so with {_flag({role: ''})}"
        return (
            f"{what} seem to be in {', '.join(map(repr, headers))}, which the model would not get. "
            f"Use them with {_flag(fix)} or, if they are none, {otherwise}"
        )

    def _all_fixes(self) -> str:
        known = self._fixes and "HEADER" not in self._fixes.values()
        return f"\nIn one flag: {self.flag(self._fixes)}" if known else ""


def _role(name: str, named: Sequence[str]) -> str:
    if role := key_of(name) if key_of(name) in named else option_letter(name):
        return role
    raise SettingsError(
        f"--columns has {name!r}, which is none of {', '.join(named)} or an option's letter. "
        f"Ours goes first, as in question=Frage.{did_you_mean(name, named)}"
    )


def _flag(mapping: Mapping[str, str]) -> str:
    return "--columns " + shlex.quote(",".join(f"{role}={name}" for role, name in mapping.items()))
