"""methods.bib, from the citations that the results hold.

A citation has a first author, a year and an identifier. Nothing more is made up.
"""

import re
from collections.abc import Iterable

from medgauge.render.paper.latex import latex_text
from medgauge.results.types import Result

CITATION = re.compile(
    r"(?P<author>.+?)(?P<others> et al\.)?,? (?P<year>(?:19|20)\d\d)\b[,.]? ?(?P<rest>.*)"
)
IDENTIFIERS = {
    "eprint": re.compile(r"arXiv:(\d{4}\.\d{4,5})"),
    "doi": re.compile(r"doi:(10\.[^\s{}]+)"),
}
HEADING = "% Each entry names a source. Take its title and all its authors from the identifier.\n"


def bibliography(results: Iterable[Result]) -> str:
    cited: dict[str, dict[str, None]] = {}
    for result in results:
        about = result.run["benchmark"]
        if result.run["data"]["source"] != "demo":
            for citation in filter(None, about["citation"].split("; ")):
                cited.setdefault(citation, {})[about["name"]] = None
    entries: dict[str, str] = {}
    for citation, names in cited.items():
        key = re.sub(r"[^a-z0-9]", "", next(iter(names)).lower()) or "benchmark"
        key += str(len(entries)) * (key in entries)
        fields = _fields(citation) | {"note": latex_text(f"Source of {', '.join(names)}")}
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
        entries[key] = f"@misc{{{key},\n{lines}}}\n"
    return "\n".join([HEADING, *entries.values()])


def _fields(citation: str) -> dict[str, str]:
    match = CITATION.fullmatch(citation)
    if not match:
        return {"key": latex_text(citation), "howpublished": latex_text(citation)}
    fields = {
        "author": f"{{{latex_text(match['author'])}}}" + " and others" * bool(match["others"]),
        "year": match["year"],
        "howpublished": latex_text(match["rest"]),
    }
    for name, pattern in IDENTIFIERS.items():
        if found := pattern.search(citation):
            fields[name] = found[1]
    return fields | ({"archivePrefix": "arXiv"} if "eprint" in fields else {})
