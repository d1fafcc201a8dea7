"""Multiple choice whose files come in an archive, or under names that are not known."""

import ast
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from medgauge.benchmarks.kinds.questions.kind import MultipleChoice
from medgauge.utils.errors import DataUnavailable
from medgauge.utils.io.downloads import unpacked
from medgauge.utils.io.hashing import digest

TABLES = ("*.parquet", "*.jsonl", "*.json", "*.csv")
_SPLIT_WORD = re.compile(r"(?<![a-z])(train|test|dev|val|valid|validation)(?![a-z])")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def split_files(split: str) -> list[str]:
    """The names under which a hub repository keeps one split. None fits another split."""
    names = [f"{split}-*.parquet", *(split + pattern[1:] for pattern in TABLES)]
    return [folder + name for folder in ("data/", "") for name in names]


def by_letter(options: Any, letter: str, text: str) -> Mapping[str, Any]:
    """Options that are an object already, or a list of objects with these two keys."""
    return options if isinstance(options, Mapping) else {o[letter]: o[text] for o in options}


def group_of(text: str) -> str:
    """A short name for the items that share this text."""
    return digest(text.strip())[:12]


def paragraphs(cell: str | Sequence[str]) -> Sequence[str]:
    """A CSV export prints a list without commas, which Python would read as one text."""
    if not isinstance(cell, str):
        return cell
    quoted = _QUOTED.findall(cell) if cell.startswith("[") else []
    return list(map(ast.literal_eval, quoted)) or [cell]


class Exam(MultipleChoice):
    archives: Sequence[str] = ()
    """Glob patterns of archives in which to look for the `layouts`, if no file fits."""
    lone_table_split: str = ""
    """Takes a folder's only table as a last resort, unless it names a split other than this."""

    def data_files(self) -> list[Path]:
        try:
            return super().data_files()
        except DataUnavailable:
            if files := self._in_archives() or self._lone_table():
                return files
            raise

    def _in_archives(self) -> list[Path]:
        for archive in (file for name in self.archives for file in sorted(self.folder.glob(name))):
            folder = unpacked(archive)
            for layout in self.layouts:
                if files := sorted(folder.glob(layout)):
                    return files
        return []

    def _lone_table(self) -> list[Path]:
        patterns = [f"{folder}[!.]{table}" for folder in ("", "data/") for table in TABLES]
        found = [file for pattern in patterns for file in self.folder.glob(pattern)]
        tables = [file for file in found if not file.name.startswith("dataset_info")]
        if self.reads_examples or not self.lone_table_split or len(tables) != 1:
            return []
        named = set(_SPLIT_WORD.findall(tables[0].name.lower()))
        return tables if named <= {self.lone_table_split} else []
