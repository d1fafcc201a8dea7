"""Moving a question's options to other letters without changing what any of them means.

No option is reworded. So a mistaken guess that an option points to others costs only a move.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from unicodedata import normalize

_LETTER = re.compile(r"(?<![A-Za-z0-9'])[A-Z](?![A-Za-z0-9'])")
_ABOUT_THE_REST = re.compile(
    r"""
      \b(?:all|none|both|neither|any|either|one|two|no)\b .* \b(?:above|below|these|those|them
        |options?|choices?|answers?|following|preceding|previous|foregoing|listed|mentioned|correct
        |true)\b
    | \b(?:the\ (?:above|preceding|former|latter)|(?:as|see)\ above)\b(?!-)
    | ^\W*(?:all|none|both|neither|others?)(?:\W*$|\ (?:is|are)\b)
    | ^\W*(?:以上|以下|上述|前述|下列|上面|前[两二三四]|[两二三四]者
        |[均都全皆]部?[不是对正可有无错非])
    """,
    re.I | re.X,
)
_EVEN_HANDED = re.compile(
    r"\b(?:both|and|or|either|neither|nor|only|all|of|options?|choices?|answers?|are|is|correct"
    r"|true)\b|[\s,.&+/()、。]|选项|答案|正确|[和与及或均都项是对仅]",
    re.I,
)
_POINTING = re.compile(
    r"""
      (?i:\b(?:options?|choices?|answers?|same\ as)|选项|同) \ ?\(? [A-Z](?![A-Za-z0-9])
    | (?<![A-Za-z0-9]) [A-Z] \)? \ ?
      (?:[,&+/、<>=→–和与及或至到-]|and|n?or|but\ not|then|to|through) \ ?\(? [A-Z](?![A-Za-z0-9])
    """,
    re.X,
)
_RANGE = re.compile(r"([A-Z]) ?(?:[–至到-]|to|through) ?([A-Z])")
_QUESTION_POINTS = re.compile(r"(?i:\b(?:option|choice)s?|选项) ?\(?[A-Z](?![A-Za-z0-9])")


def rotation(question: str, options: Mapping[str, str]) -> dict[str, str]:
    """The new letter of each option. Each moves one place on, among those it can trade with."""
    texts = {letter: normalize("NFKC", text) for letter, text in options.items()}
    moves = {letter: letter for letter in options}
    if _letters_carry_meaning(normalize("NFKC", question), texts):
        return moves
    sets = [kept for letter in texts for kept in _kept_together(letter, texts)]
    rings: dict[tuple[bool, ...], list[str]] = defaultdict(list)
    for letter in texts:
        rings[tuple(letter in kept for kept in sets)].append(letter)
    for ring in rings.values():
        moves |= zip(ring, [*ring[1:], ring[0]], strict=True)
    return moves


def _letters_carry_meaning(question: str, texts: Mapping[str, str]) -> bool:
    """An option such as "A. Label A" names a letter in the picture. A question may cite them."""
    own = sum(
        letter in _LETTER.findall(text) or text.strip("(). ").upper() == letter
        for letter, text in texts.items()
    )
    listed = sum(
        bool(re.search(rf"{re.escape(letter)}[.):、] ?{re.escape(text)}", question))
        for letter, text in texts.items()
    )
    return own > 1 or listed > 1 or bool(_QUESTION_POINTS.search(question))


def _kept_together(letter: str, texts: Mapping[str, str]) -> list[set[str]]:
    """Sets of letters whose options must stay within the set, for this option's sake."""
    text = texts[letter]
    bare = _EVEN_HANDED.sub("", text)
    # "Both A and B" stays true when A and B trade places; "A but not B" does not.
    if bare and set(bare.upper()) <= texts.keys() - {letter} and (bare.isupper() or bare != text):
        return [{letter}, set(bare.upper())]
    if _POINTING.search(text):
        named = {letter, *_LETTER.findall(text)}
        for first, last in _RANGE.findall(text):
            named |= {other for other in texts if first <= other <= last}
        return [{each} for each in named]
    if _ABOUT_THE_REST.search(text):
        return [{letter}, {other for other in texts if other < letter}]
    return []
