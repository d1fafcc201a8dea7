"""The pages of a PDF, as pictures and as text."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import PIL.Image
import pypdfium2

from medgauge.utils.media.formats import Source, open_source
from medgauge.utils.media.limits import checked_index, checked_size

DAMAGE = (pypdfium2.PdfiumError,)

DPI = 150
LONGEST_SIDE = 2400

# PDFium is not thread-safe even across documents, so each object is also closed under this lock.
_PDFIUM = threading.Lock()


def size(source: Source, index: int | None) -> tuple[int, int]:
    with _document(source) as document:
        page = _page(document, index)
        width, height = (math.ceil(side * _scale(page)) for side in page.get_size())
    return checked_size(width, height)


def load(source: Source, index: int | None) -> PIL.Image.Image:
    with _document(source) as document:
        page = _page(document, index)
        with closing(page.render(scale=_scale(page))) as bitmap:
            picture: PIL.Image.Image = bitmap.to_pil().convert("RGB")
    return picture


def texts(source: Source) -> list[str]:
    with _document(source) as document:
        return [_text(document[number]) for number in range(len(document))]


@contextmanager
def _document(source: Source) -> Iterator[Any]:
    with open_source(source) as file, _PDFIUM, closing(pypdfium2.PdfDocument(file)) as document:
        yield document


def _page(document: Any, index: int | None) -> Any:
    return document[checked_index(index or 0, len(document), "page")]


def _scale(page: Any) -> float:
    return min(DPI / 72, LONGEST_SIDE / float(max(*page.get_size(), 1)))


def _text(page: Any) -> str:
    with closing(page), closing(page.get_textpage()) as text:
        return str(text.get_text_bounded()).replace("\r\n", "\n").strip()
