"""From a raw reply to the plain text that the rules read."""

import re
import unicodedata
from dataclasses import dataclass

from medgauge.metrics.parsing.turns import own_turn


@dataclass(frozen=True)
class Reading:
    """An answer, or None, and the stable name of the rule that decided."""

    value: str | None
    rule: str


_THINK_TAG = r"(?:seed:)?(?:think|thinking|thought|reasoning|scratchpad)"
_FORMAT = r"[^<]{0,40}+(?:<\|constrain\|>[^<]{0,40}+)?"
_THINK_MARKS = [
    (f"<{_THINK_TAG}>", f"</{_THINK_TAG}>"),
    (r"\[THINK\]", r"\[/THINK\]"),
    ("◁think▷", "◁/think▷"),
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>(?:\s*+<\|START_RESPONSE\|>)?"),
    ("<unused94>", "<unused95>"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"<\|think\|>", r"<\|content\|>"),
    (r"<\|channel\|>(?:analysis|commentary)", rf"<\|channel\|>final{_FORMAT}<\|message\|>"),
    # What is left of the pair above when a server drops special tokens.
    (r"\A\s*+(?-i:analysis(?=[A-Z]))", "assistantfinal"),
    (r"\A\s*+## Thinking\n", r"\n## Final Response\n"),
]
_OPENS, _CLOSES = ("|".join(marks) for marks in zip(*_THINK_MARKS, strict=True))
_THINK_MARK = re.compile(rf"(?=[<\[◁#\sa])(?:({_OPENS})|{_CLOSES})", re.I)
# How thinking starts when the chat template opened the block, or the server dropped its marks.
_THINKS_ALOUD = re.compile(
    r"""\s*+ (?: thought\n | (?:here's\ a\ )?thinking\ process | the\ user\b | we\ need\ to\b | hmm
      | (?:okay|ok|alright|got\ it)[,.]\ (?:so|the\ user|i\ need|let\ me|let's\ (?!break|analy))
      | 嗯 | 好的?[，,]我?(?:现在)?(?:需?要|得|用户) )""",
    re.I | re.X,
)
_WORD_BEFORE_STRAY_MARK = re.compile(r"\s*+([^\s<]++)\s*+</think>\s*+")

# Private-use characters stand for the ends of a box or an answer tag in plain text.
BOX, TAG, SHUT = "\ue000", "\ue001", "\ue002"

_STAR = "\ue003"
_ASTERISKS = re.compile(r"(?P<named>(?<=\b[A-Za-z]\d)\\?\*++(?!\d))|\*++|\n")

_FLAT = r"[^{}]++"
_BRACED = rf"\{{((?:{_FLAT}|\{{(?:{_FLAT}|\{{[^{{}}]*+\}})*+\}})*+)\}}"  # up to three deep
_LATEX_STYLE = r"\\(?:text(?:bf|it|rm|sf|tt)?|math(?:bf|it|rm|sf|tt)|bold(?:symbol)?|bm|underline)"
_LATEX_SYMBOLS = {
    **{"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "kappa": "κ", "mu": "μ"},
    **{"times": "×", "pm": "±", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "%": "%"},
}
_MARKUP = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (rf"\\\\?(?:boxed|fbox) ?{_BRACED}", rf"{BOX}\1{SHUT}"),
        (r"\\boxed ([A-Z])\b", rf"{BOX}\1{SHUT}"),
        (r"<\|begin_of_box\|>", BOX),
        (r"<(?i:(?:final_)?answer)>", TAG),
        (r"<(?:/(?i:(?:final_)?answer)|\|end_of_box\|)>", SHUT),
        (rf"{_LATEX_STYLE} ?{_BRACED}", r"\1"),
        (rf"{_LATEX_STYLE} ?{_BRACED}", r"\1"),  # one style inside another
        (r"\\[()\[\]]|\\(?:left|right|displaystyle|bf|rm)\b", ""),
        (r"\\(?:[ ,;:]|q?quad)", " "),
        (r"<(?:br ?/?|/s|eos|end_of_turn|\|\w{1,20}\|)>", "\n"),
        (r"</?(?:b|i|u|p|em|strong)>", ""),
        (r"\*\*++|__++|[$`\r\u200b\ufeff]", ""),
        (r"[*_](?:(?<![^\W_].)|(?![^\W_]))", ""),  # emphasis, but not HLA-B*27 or final_answer
        (r"[ \t]{2,}+|\t", " "),
        (r" ?\n ?(\n?)\s*+", r"\n\1"),
    ]
]
_LATEX_SYMBOL = re.compile(r"\\([a-z]++|%)")
_MAY_HOLD_MARKUP = re.compile(r"[\\<*_$`\r\t\n\u200b\ufeff]|  ")
_EXPONENT = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁻])")
_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_LOOK_ALIKES = str.maketrans("‘’“”‐‒–−⁄", "''\"\"----/")
_PUNCTUATION = str.maketrans("„«»।۔،؛؟『』", '"""..,;?「」')
# Marks of text direction, and the optional vowel points of Hebrew and Arabic.
_UNSPELT = re.compile(r"[\u200e\u200f\u202a-\u202e\u2066-\u2069\u05b0-\u05bd\u064b-\u0652]")

# Only a model caught in a loop writes more than twice this, and it answers near an end.
_KEPT_AT_EACH_END = 32_000
# NFKC takes quadratic time on a run of combining marks, so it gets short pieces.
_PIECE = re.compile(r".{1,200}[\u0300-\u036f]{0,8}", re.S)


def visible(reply: str) -> str:
    """Return the reply up to the end of its turn, without its think blocks."""
    return without_thinking(own_turn(reply)[0])


def without_thinking(reply: str) -> str:
    """Return the reply without its think blocks, closed or not.

    A closing mark with no opening one ends a block that the chat template opened.
    """
    kept: list[str] = []
    start, thinking = 0, False
    for mark in _THINK_MARK.finditer(reply):
        opens = mark[1] is not None
        if not thinking:
            if opens:
                kept.append(reply[start : mark.start()])
            else:
                kept.clear()
        start, thinking = mark.end(), opens
    if not thinking:
        kept.append(reply[start:])
    return "".join(kept).strip()


def addressed(reply: str, cut_off: bool) -> str:
    """Return the reply without thinking, or nothing if it was cut off in unmarked thinking.

    A lone word before a stray `</think>` is no train of thought.
    """
    word = None if cut_off else _WORD_BEFORE_STRAY_MARK.fullmatch(reply)
    if word:
        return word[1]
    if cut_off and _THINKS_ALOUD.match(reply) and not _THINK_MARK.search(reply):
        return ""
    text = without_thinking(reply)
    # A last line break shows that the line was finished.
    return text + "\n" if text and cut_off and reply.endswith("\n") else text


def fold(text: str) -> str:
    """Apply NFKC, without turning 10² into 102 or 2½ into 21/2, and unify quotes and dashes.

    An enormous text loses its middle, which bounds the time that any later step can take.
    """
    text = _ends(text)
    if text.isascii():
        return text
    text = _FRACTION.sub(" ", _EXPONENT.sub("^", text))
    text = "".join(unicodedata.normalize("NFKC", piece) for piece in _PIECE.findall(text))
    return _ends(text).translate(_LOOK_ALIKES)


def plain(text: str) -> str:
    """Return the text without Markdown, LaTeX or HTML, with boxes and answer tags marked."""
    text = fold(text)
    if not _MAY_HOLD_MARKUP.search(text):
        return text
    text = with_stars(text, _STAR)
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    text = text.replace(_STAR, "*")
    return _LATEX_SYMBOL.sub(lambda name: _LATEX_SYMBOLS.get(name[1], name[0]), text).strip(" ")


def with_stars(text: str, star: str) -> str:
    """Write `star` for each asterisk that ends a name, as in T2*, and closes no emphasis."""
    in_italics = False

    def rewritten(run: re.Match[str]) -> str:
        nonlocal in_italics
        is_odd = run[0].count("*") % 2 == 1
        if run["named"] and is_odd != in_italics:
            in_italics = False
            return star + "*" * (run[0].count("*") - 1)
        before, after = text[run.start() - 1 : run.start()], text[run.end() : run.end() + 1]
        if run[0] == "\n":
            in_italics = False
        elif is_odd and (before + after).strip() and not (before.isalnum() and after.isalnum()):
            in_italics = not in_italics
        return run[0]

    return _ASTERISKS.sub(rewritten, text) if "*" in text else text


def one_punctuation(text: str) -> str:
    """Write every script's stops, commas and quotes alike, and drop marks that spell nothing."""
    return text if text.isascii() else _UNSPELT.sub("", text).translate(_PUNCTUATION)


def _ends(text: str) -> str:
    if len(text) <= 2 * _KEPT_AT_EACH_END:
        return text
    return f"{text[:_KEPT_AT_EACH_END]}…\n…{text[-_KEPT_AT_EACH_END:]}"
