"""MTS-Dialog's kind: a section's header, and then its text."""

import re
from collections.abc import Mapping

from medgauge.benchmarks.kinds.written.base import cut_short, written
from medgauge.benchmarks.kinds.written.reference_text import ReferenceText
from medgauge.metrics.parsing.json_objects import last_object
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.scoring.rouge import ROUGE, words_of_any_script
from medgauge.utils.errors import DataError
from medgauge.utils.names import fold
from medgauge.utils.types import Chat, Outcome, Replies, status_of
from medgauge.utils.types.samples import Sample

HEADERS = {
    "ALLERGY": "allergies",
    "ASSESSMENT": "assessment",
    "CC": "chief complaint",
    "DIAGNOSIS": "diagnosis",
    "DISPOSITION": "disposition",
    "EDCOURSE": "emergency department course",
    "EXAM": "physical examination",
    "FAM/SOCHX": "family and social history",
    "GENHX": "history of present illness",
    "GYNHX": "gynecologic history",
    "IMAGING": "imaging",
    "IMMUNIZATIONS": "immunizations",
    "LABS": "laboratory results",
    "MEDICATIONS": "medications",
    "OTHER_HISTORY": "other history",
    "PASTMEDICALHX": "past medical history",
    "PASTSURGICAL": "past surgical history",
    "PLAN": "plan",
    "PROCEDURES": "procedures",
    "ROS": "review of systems",
}
_LISTED = ", ".join(c if c.lower() == name else f"{c} ({name})" for c, name in HEADERS.items())
PROMPT = f"""Below is part of a conversation between a doctor and a patient.

{{question}}

Write the one section of a clinical note that it supports. The sections' codes are {_LISTED}.
On the first line, write "Section:" and the code. Below it, write only the section's text."""

_CODES = {fold(name): code for code in HEADERS for name in (code, HEADERS[code])}
_NAMES = "|".join([*HEADERS, *HEADERS.values()])
_LABEL = r"(?:section[ _]?(?:header|code|name)?|header|code)[* ]*+:"
_HEADER = re.compile(
    rf"""
      (?: ^[\#* ]*+ {_LABEL} [\s*"]*+ | \A[\#*\s\[]*+ )
      (?: (?P<named>{_NAMES.replace(" ", "[ ]")}) (?:[ ]\([^()\n]*+\))? [*\]" ]*+
          (?: [.,;]?[ ]*+$ | [:|\t] | [-–—][ ] | [.,;]?[ ]*+(?=(?:section[ _])?text:) )
        | (?-i: (?P<code>{"|".join(HEADERS)}) [.,;]?[ ] (?!AND[ ]|OF[ ]) ) )
    """,
    re.I | re.X | re.M,
)
_TEXT_LABEL = re.compile(r"\A[\s*#]*+(?:section[ _]?)?(?:text|content)[* ]*+:\**", re.I)


def read_section(reply: str) -> tuple[str | None, str]:
    """The header's code, and the text. A reply that names no header is all text."""
    fields = {fold(key): value for key, value in (last_object(reply) or {}).items()}
    header = next((fields[k] for k in ("sectionheader", "header", "section") if k in fields), None)
    text = fields.get("sectiontext", fields.get("text"))
    if isinstance(text, str):
        return _CODES.get(fold(str(header))), text.strip()
    code = None
    if match := _HEADER.search(reply):
        code = _CODES[fold(match["named"] or match["code"])]
        reply = reply[match.end() :].strip() or reply[: match.start()]
    else:
        reply = re.sub(rf"\A[#* ]*+{_LABEL}[^\n]{{0,60}}$", "", reply, flags=re.I | re.M)
    return code, _TEXT_LABEL.sub("", reply).strip()


class NoteSection(ReferenceText):
    """A sample's `gold` has the `header` and the `text`."""

    templates = {"note_section": PROMPT}
    brief_rows = True

    def checked(self, sample: Sample) -> Sample:
        if sample.gold["header"] not in HEADERS:
            raise DataError(f"the header {sample.gold['header']!r} is none of the twenty")
        return super().checked(sample)

    def reference(self, sample: Sample) -> str:
        return str(sample.gold["text"])

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        reply = replies[-1]
        header, text = read_section(written(reply))
        answered = bool(header or words_of_any_script(text))
        is_right = header == sample.gold["header"]
        outcome = Outcome(
            status_of(reply, answered=answered),
            prediction=text if answered else None,
            scores=self.overlap(text, sample) | {"header_accuracy": float(is_right)},
            details={"header": header} | cut_short(reply, answered=answered),
        )
        return await self.with_ratings(outcome, sample, judge)

    def metrics(self) -> Mapping[str, Metric]:
        description = "The share of sections whose header is right."
        return ROUGE | {"header_accuracy": Mean("header_accuracy", description=description)}
