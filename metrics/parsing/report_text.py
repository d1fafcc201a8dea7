"""The part of a radiology report that is scored: its text without labels and markup."""

import re

_SECTION = r"(?:findings?|impressions?)"
_NAME = rf"{_SECTION}(?:(?: ?[/&] ?| and | ){_SECTION})?"
_MARKS = r"""[*_"' \t]{0,8}"""
# "No acute findings." is no label. A label has a colon or a tag, or is a line of its own.
_LABEL = re.compile(
    rf"""{_MARKS}(?<![a-z]){_NAME}{_MARKS}[:：](?:[*_]{{1,3}}|[ ]?["'])?"""
    rf"|^[#\d.\-*_ \t]{{0,12}}{_NAME}[*_ \t\r]{{0,8}}$"
    rf"|^[ \t]{{0,8}}\*\*{_NAME}\*\*"
    rf"|<{_NAME}>",
    re.I | re.M,
)
_MARKUP = re.compile(rf"</?(?:answer|report)>|</{_NAME}>|\\(?:boxed|text)\b|```\w*|[*#{{}}]", re.I)


def has_label(text: str) -> bool:
    return _LABEL.search(text) is not None


def report_body(text: str, *, findings_only: bool = False) -> str:
    """The text on one line. With `findings_only`, what is labelled as impression is left out."""
    kept, start, wanted = [], 0, True
    for label in _LABEL.finditer(text):
        if wanted:
            kept.append(text[start : label.start()])
        wanted = not findings_only or "finding" in label[0].lower()
        start = label.end()
    if wanted:
        kept.append(text[start:])
    return " ".join(_MARKUP.sub(" ", " ".join(kept)).split())


def words(text: str) -> list[str]:
    """The one tokenisation of every text metric: lower-case runs of letters and digits."""
    from rouge_score.tokenize import tokenize

    return list(tokenize(text, None))
