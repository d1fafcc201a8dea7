"""A data file's bytes, and its text."""

import gzip
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from pathlib import Path

from medgauge.utils.errors import DataError

log = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 2 * 2**30
TABLE_LIMIT = "2 GiB. Split it, or save it as Parquet."
MAX_ROW_CHARACTERS = 50_000_000

LFS_POINTER = b"version https://git-lfs.github.com/spec/"
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Only what Windows saves: DOS and Mac pages would win on short Western files, and wrongly.
CODE_PAGES = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("gb18030", "big5", "cp932", "cp949"),
)
SAVE_AS_UTF8 = 'Save the file as UTF-8 (in Excel, "CSV UTF-8").'


def format_of(path: Path) -> str:
    """The suffix in lower case, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def opened(path: Path) -> Iterator[BufferedIOBase]:
    """The file's bytes, unpacked if it is a `.gz`."""
    try:
        with path.open("rb") as file:
            if file.peek(len(LFS_POINTER)).startswith(LFS_POINTER):
                raise DataError(
                    f"{path} is a Git LFS pointer, not the data. Run `git lfs pull` in its folder."
                )
            yield gzip.GzipFile(fileobj=file) if path.suffix.lower() == ".gz" else file
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise DataError(f"{path} cannot be read: {cause}") from error


def too_large(path: Path, limit: str = TABLE_LIMIT) -> DataError:
    return DataError(f"{path.name} holds more than {limit}")


def read_text(path: Path) -> str:
    """The file's text, with every line ending in a plain newline."""
    return read_limited_text(path, MAX_UNPACKED_BYTES, TABLE_LIMIT)


def read_limited_text(path: Path, max_bytes: int, limit: str) -> str:
    """limit: how the refusal of a larger file ends."""
    data = _read_bytes(path, max_bytes, limit)
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise DataError(
            f"{path.name}, line {line}: the encoding cannot be told, since this line is not "
            f"{encoding} text. {SAVE_AS_UTF8}"
        ) from error
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if encoding not in UNICODE:
        _show_guess(path, encoding, text)
    return text


def _encoding(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data, include_encodings=UNICODE + CODE_PAGES, max_bytes=len(data) + 1, compat_names=False
    )
    # chardet names no encoding for text with many control characters.
    return found["encoding"] or "utf-8"


def _read_bytes(path: Path, max_bytes: int, limit: str) -> bytes:
    data = BytesIO()
    with opened(path) as file:
        # Seeking unpacks a .gz without keeping it. A pipe can be measured only as it is read.
        if path.is_file():
            file.seek(max_bytes)
            if file.read(1):
                raise too_large(path, limit)
            file.seek(0)
        while chunk := file.read(2**20):
            data.write(chunk)
            if data.tell() > max_bytes:
                raise too_large(path, limit)
    return data.getvalue()


def _show_guess(path: Path, encoding: str, text: str) -> None:
    """No file states its code page, and a reader sees a wrong guess at a glance."""
    if first := re.search(r"[^\x00-\x7f]", text):
        at = first.start()
        log.warning(
            "%s is not UTF-8, and was read as %s: line %d has %r. Is that garbled? %s",
            path.name,
            encoding,
            text.count("\n", 0, at) + 1,
            text[max(at - 15, text.rfind("\n", 0, at) + 1) : at + 25].partition("\n")[0],
            SAVE_AS_UTF8,
        )
