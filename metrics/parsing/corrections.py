"""Reads whether a reply finds an error in numbered sentences, in which, and its correction."""

import re
from typing import NamedTuple

from medgauge.metrics.parsing.json_objects import last_object
from medgauge.utils.names import fold


class Finding(NamedTuple):
    has_error: bool
    sentence: int | None = None
    """None where the reply names none."""
    correction: str | None = None


NO_ERROR = Finding(has_error=False, sentence=-1)

_START = r"^(?:[ \t#>`\"]|-[ ]){0,8}+(?:(?:final[ ])?(?:answer|output|verdict)[ ]?:[ ]*+)?"
_SOUND = re.compile(
    rf"""
      {_START} (?: (?:the[ ](?:text|note)|it)[ ](?:is|has|contains)[ ] | there[ ](?:is|are)[ ] )?
      (?: (?:medically[ ])?(?:correct|sound) | no[ ](?:medical[ ])?errors?(?:[ ](?:found|detected))?
        | (?:0[ ])?-1(?:[ ]N/?A)? ) ["`]*+ (?: [ ]*+$ | [.!] | [ ]?[-–—,;(] )
    """,
    re.I | re.X | re.M,
)
_NUMBERED = re.compile(
    rf"""
      {_START} (?:(?:the[ ])?error[ ](?:is[ ])?in[ ])?
      (?:(?:sentence|line)(?:[ ](?:id|number))?:?[ ])?
      \[? (\d{{1,3}}+) \]? (?: [ ]?[:.),|–—](?!\d) | [ ]?-[ ] | (?=\s) | $ ) \s*+
      (?:(?:correction|corrected[ ]sentence)[ ]?:\s*+)? (.*)
    """,
    re.I | re.X | re.M,
)
_ABOUT_A_SENTENCE = re.compile(rf"(?ix:{_START}(?:sentence|line)[ ]\d++[ ])[a-z]")
_AS_ASKED = re.compile(rf"(?ix:{_START})(?:\d{{1,3}}: .+|CORRECT[.!]?$)|\bis CORRECT[.!]?$", re.M)
_LABELLED = re.compile(r"^[ #>]{0,8}+(?:final )?(?:answer|output|verdict) ?:", re.I | re.M)
_CORRECTED = re.compile(r"^[ #-]{0,8}+correct(?:ion|ed(?: sentence)?) ?:\s*+(.+)", re.I | re.M)
_FIELD = re.compile(r"^[ #-]{0,8}+([a-z][a-z _]{3,25}+):\s*+(.+)", re.I | re.M)
_KEYS = {
    "flag": ("errorflag", "flag"),
    "sentence": (
        *("errorsentenceid", "sentenceid", "sentencenumber"),
        *("errorsentence", "faultysentence", "sentence"),
    ),
    "correction": ("correctedsentence", "correction", "corrected"),
}
_FLAGS = {"0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}


def read_finding(reply: str, sentences: str) -> Finding | None:
    """None for a reply that says neither, or both. `sentences` is what the model was shown."""
    text = re.sub(r"\*\*|</?answer>", "", reply)
    if finding := _from_fields(text):
        return finding
    labels, as_asked = list(_LABELLED.finditer(text)), _AS_ASKED.findall(text)
    finding = _from_lines(text[labels[-1].start() :], sentences) if labels else None
    # Reasoning has numbered lines too, but seldom one in just the form that was asked for.
    if not finding and len(as_asked) == 1:
        finding = _from_lines(as_asked[0].removeprefix("is "), sentences)
    finding = finding or _from_lines(text, sentences)
    if finding and finding.has_error and (corrected := _CORRECTED.findall(text)):
        return finding._replace(correction=_correction(corrected[-1]))
    return finding


def _from_lines(text: str, sentences: str) -> Finding | None:
    lines = [x for x in _NUMBERED.finditer(text) if not _ABOUT_A_SENTENCE.match(x[0])]
    # A reply may quote the text until it is cut off. A lone line is the answer even if unchanged.
    shown = {line[1]: line[2] for line in _NUMBERED.finditer(sentences)}
    is_sound = bool(_SOUND.search(text))
    if len(lines) > 1 or is_sound:
        lines = [x for x in lines if not shown.get(x[1], "").startswith(x[2].strip())]
    lines = [line for line in lines if not _SOUND.match(line[0])]
    findings = {_from_line(line, sentences) for line in lines} | ({NO_ERROR} if is_sound else set())
    return findings.pop() if len(findings) == 1 else None


def _from_line(line: re.Match[str], sentences: str) -> Finding:
    """The shared task's files put a flag first: `1 5 The cause is ...`."""
    flagged = re.fullmatch(r"1 (-?\d{1,3}) (.+)", line[0].strip())
    if flagged and not re.search(r"^1 \d+ ", sentences, re.M):
        return Finding(True, int(flagged[1]), _correction(flagged[2]))
    return Finding(True, int(line[1]), _correction(line[2]))


def _from_fields(text: str) -> Finding | None:
    """Of a JSON object, or of lines such as `Error flag: 1`."""
    pairs = (last_object(text) or {}).items() or _FIELD.findall(text)
    fields = {fold(key): "" if value is None else str(value).strip() for key, value in pairs}
    flag, sentence, correction = (
        next((fields[key] for key in keys if key in fields), "") for keys in _KEYS.values()
    )
    has_error = _FLAGS.get(flag.lower().rstrip("."))
    number = re.fullmatch(r"(-?\d{1,3})\.?", sentence)
    if has_error is False or (has_error is None and number and number[1] == "-1"):
        return NO_ERROR
    if has_error or number:
        return Finding(True, int(number[1]) if number else None, _correction(correction))
    return None


def _correction(text: str) -> str | None:
    text = text.strip().strip('"`')
    return None if text.upper() in ("", "NA", "N/A") else text
