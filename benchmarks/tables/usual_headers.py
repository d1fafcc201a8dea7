"""The headers under which a hospital's sheet holds its images, patients and ids."""

import logging
import re
from collections.abc import Mapping, Sequence

from medgauge.benchmarks.tables.cells import key_of, plain_text
from medgauge.benchmarks.tables.pictures import is_picture
from medgauge.utils.types.rows import Row, headers_in

log = logging.getLogger(__name__)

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


def headers_of(rows: Sequence[Row]) -> dict[str, str]:
    """By their keys."""
    return {key_of(header): header for header in headers_in(rows)}


def free_headers(headers: Mapping[str, str], taken: Sequence[str]) -> dict[str, str]:
    used = set(map(key_of, taken))
    return {key: header for key, header in headers.items() if key and key not in used}


def usual_columns(
    file: str, rows: Sequence[Row], roles: Sequence[str], taken: Sequence[str]
) -> dict[str, str]:
    """The header of each role that has no column of its own name, where one plainly fits."""
    headers, found = headers_of(rows), dict[str, str]()
    for role in roles:
        free = free_headers(headers, [*taken, *found.values()])
        if role not in headers and (header := usual_header(role, free, rows)):
            found[role] = header
            log.info("%s: the %s is read from %r.", file, role, header)
    return found


def usual_header(role: str, free: Mapping[str, str], rows: Sequence[Row]) -> str | None:
    """The only column that plainly has the role."""
    found = [header for key, header in free.items() if USUAL_HEADERS[role].fullmatch(key)]
    if role == "image":
        found = [header for header in free.values() if is_picture(rows[0].get(header))] or found
    if role == "id":
        found = [header for header in found if are_distinct(rows, header)]
    if role == "group" and len(found) > 1 and _agree(rows, found):
        return found[0]
    return found[0] if len(found) == 1 else None


def are_distinct(rows: Sequence[Row], header: str) -> bool:
    texts = {cell.strip() for row in rows if type(cell := row.get(header)) is str}
    return len(texts - {""}) == len(rows)


def _agree(rows: Sequence[Row], headers: Sequence[str]) -> bool:
    """Whether the columns part the rows alike, as two numbers for each patient do."""
    together = {tuple(plain_text(row.get(header)) for header in headers) for row in rows}
    return all(len(set(column)) == len(together) for column in zip(*together, strict=True))
