"""--question: one text for every row, in which {Header} stands for a cell."""

import re
from collections.abc import Callable

from medgauge.benchmarks.tables.cells import key_of, text_of, under_pictures
from medgauge.utils.errors import DataError

# Braces that are empty or hold JSON are plain text. A shell passes \n on as two characters.
PIECE = re.compile(r'\{\{|\}\}|\\n|\{([^{}"\n]*[^{}"\s][^{}"\n]*)\}')
ESCAPES = {"{{": "{", "}}": "}", "\\n": "\n"}
MAX_DEPTH = 5


class Template:
    def __init__(self, text: str) -> None:
        self.text = text
        self.fields = {key_of(name): name for name in PIECE.findall(text) if name}
        """As they are typed, by the key of their column."""

    def filled(self, cell: Callable[[str], object]) -> str:
        """cell: gives the cell under a header's key."""
        cells = {
            key: _written(under_pictures(cell(key)), name, 0) for key, name in self.fields.items()
        }
        if cells and not any(cells.values()):
            raise DataError("every cell that --question takes is blank")
        return PIECE.sub(
            lambda x: cells[key_of(x[1])] if x[1] else ESCAPES[x[0]], self.text
        ).strip()


def _written(value: object, header: str, depth: int) -> str:
    """A list gives a line for each item, and an object one for each key."""
    if not isinstance(value, list | dict) or depth == MAX_DEPTH:
        return text_of(value, header)
    pairs = value.items() if isinstance(value, dict) else [("", item) for item in value]
    lines = ((key, _written(item, header, depth + 1)) for key, item in pairs)
    return "\n".join(f"{key}: {text}" if key != "" else text for key, text in lines if text)
