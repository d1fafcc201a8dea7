"""Recognises the options of one question at a place in a text, by letter or by wording."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from itertools import islice

import regex

from medgauge.metrics.parsing.languages import UNSPACED, pattern, tables
from medgauge.metrics.parsing.languages.clauses import clause_after, foreign
from medgauge.metrics.parsing.languages.cues import alternative
from medgauge.metrics.parsing.reply import BOX, SHUT, one_punctuation, plain
from medgauge.metrics.parsing.statements import ADVERBS, CLOSERS, DECORATION, OPENERS, Pick

Words = tuple[str, ...]

LATIN = r"A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ"
_NUMBER = r"(?:\d++(?:\.\d++)?|(?<![\w.])\.\d++)"
# A wording may run straight into the next word where a script has no spaces, or has endings.
_TOKEN = regex.compile(
    rf"""
      [^\W\d_{UNSPACED}] [^\W_{UNSPACED}]*+ (?:-(?![\w-]))? | (?=\w)[{UNSPACED}]
    | (?:(?<![A-Za-z\d)%+-])-)? {_NUMBER} (?:[-/:^]-?{_NUMBER})*+
    | [<>≤≥=≠±+%↑↓→♀♂] | \A-\Z
    | (?<=\b[a-z]\d|\b[A-Z]\d)\*(?!\d)                      # T2* is not T2
    | /                                                     # 50 mg/kg is not 50 mg
    """,
    regex.X,
)
_LEAD = re.compile(rf"[{DECORATION}]{{0,8}}(?:- )?(?i:{ADVERBS})")
_JOINING_WORD = (
    r"(?:because|since|as|and|or|but|which|is|are|was|would|seems|appears|given|based|due|with"
    r"|for|here|not|rather|best|in this)\b"
)
# What may follow an answer without making it part of a longer term.
_BOUNDARY = re.compile(
    rf" ?(?:\Z|[^\w /+%-]|- |[是为]?(?:正确|最|符合|均|都))| (?i:{_JOINING_WORD})"
)
_LINE_END = re.compile(rf"[ .。{CLOSERS}]{{0,6}}(?:\n|\Z)")
_SENTENCE_END = re.compile(rf"[ {CLOSERS}]{{0,6}}(?:[\n。{SHUT}]|\.\s|\.?\Z)")
_GIVES_A_REASON = re.compile(r",? (?:because|since|due to)\b| is (?:correct|the answer)\b")
_TERM = re.compile(
    r"""
      \ (?:cells?|lymphocytes?|waves?|bands?|fib(?:er|re)s?|virus|vitamins?|antigens?|peptide
         |proteins?|symptoms|chains?|diff|coli|pylori)\b
    | \.\ ?(?:coli|diff|difficile|pylori|[a-z]{2,}(?:ae|ii|eus|tus|ans|ens|num|alis|atis|ica))
      (?![a-z])
    | \ ?(?:细胞|超|型|族|肽|波|反应蛋白)
    """,
    re.X,
)
_OWN_CLAUSE = re.compile(
    r" (?:is|are|was|would|does|do|has|have|can|may)\b(?! (?:both |all )?(?:correct|true|right))"
    r"|[均都则]?(?:错|不|无|[是为](?!正确))"
)
_BEFORE_WORDING = re.compile(rf"(?:,? i\.e\.)?[ .:,、—{OPENERS}-]{{0,5}}")
_BEFORE_BARE_WORDING = re.compile(rf"[\s{OPENERS}]{{0,8}}(?<!<)(?<!< )")
_PARENTHESIS_END = re.compile(rf"[{CLOSERS}]{{0,3}}")
_NUMBER_ALONE = re.compile(rf"(-?[\d.]*\d) ?(?:{SHUT}|\.?\Z)")
_ITEM = re.compile(r"\s{0,3}(?:[-•✅✓✔\ufe0f]{1,2} ?|\d\d?[.)、] ?)?")
_REMARK = re.compile(r" ?\([^()\n]{2,200}\)")
_ENTRY = re.compile(r"(?:[^\n;]|;(?! ?[A-Z][.)、]))++")
_SENTENCE_GOES_ON = re.compile(r" ?(?:是|is\b|would\b)")
_NEW_PART = re.compile(
    r"[\W\d]*+(?:(?:the |why )*(?:other|rest|remaining|incorrect|wrong|not\b|explanation|note)"
    r"|其[他余它]|错误|不正确|排除|解析)|[^-•].*:$",
    re.I,
)
_REJECTS = re.compile(
    r"\b(?:incorrect|wrong|false|unlikely|not (?:correct|true))\b|错|不正确|不对|不选|不符|[✗❌]",
    re.I,
)
_DENIES = re.compile(r"\b(?:no|not)\b|n't|[不无]", re.I)
_ONLY_LETTERS = re.compile(rf"(?: [a-z]){{1,25}}\.?(?:[\n{SHUT}]|\Z)")
_HANGUL = re.compile("[가-힣]")
_OWN_LETTER = re.compile(rf"[\s{OPENERS}]{{0,6}}([^\x00-\x7f]{{1,2}})(?=[{CLOSERS}]|\.?(?:\n|\Z))")
_MOST_TOKENS = 2000
ARTICLES = frozenset(["a", "an", "the"])


@cache
def _letters() -> re.Pattern[str]:
    naming = (
        rf"(?i:(?:the[ ])?(?:options?|choices?|letter|answer)\b:?)"
        rf"|(?:{foreign('the').pattern}[ ]?)?{foreign('option').pattern}"
    )
    return re.compile(
        rf"""
        (?P<lead> [ {OPENERS}\n]{{0,6}} (?:(?:{naming})[ {OPENERS}]{{0,3}})? )
        (?P<letters> [A-Z]{{1,26}}+ | [a-z]{{1,26}}+ )
        (?! [^\W{UNSPACED}] | [-+]\w | \+ | \.[a-z]\. )         # B12, D-dimer, e.g.
        (?! '(?![dt][ıiuü]r\b)[{LATIN}] )                      # I'm, but not the Turkish B'dir
        (?P<mark> (?:选?项|選?項|번)? (?:'[dt].r|\s?[{CLOSERS}]){{0,3}} )
        """,
        re.X,
    )


@cache
def _separator() -> re.Pattern[str]:
    either, both = alternative().pattern, foreign("and").pattern
    return re.compile(
        rf" ?(?:(?P<either>{either})|,? ?(?:and\b|&|{both})|[,;、/+]"
        rf"|\.?(?P<line>\n)(?:- )?)| |(?={BOX})"
    )


@cache
def _own_letters() -> dict[str, str]:
    """The labels that other alphabets give to options, such as ג for C."""
    lists = (table.get("letters", []) for table in tables().values())
    return {own: chr(ord("A") + place) for listed in lists for place, own in enumerate(listed)}


def _is_boundary(text: str, end: int) -> bool:
    if _BOUNDARY.match(text, end):
        return True
    start = end + text.startswith(" ", end)
    word = foreign("is", "but", "or", "and", "choose", chinese=False).match(text, start)
    # One syllable of Korean is a particle only where its word ends.
    return bool(word and not (len(word[0]) == 1 and _HANGUL.match(text, word.end())))


def _is_whole_answer(text: str, end: int, bracket: str) -> bool:
    """Tell the wording in "A. Lupus, because" from the new sentence in "A. Lupus is rare"."""
    if _ends_sentence(text, end) or _GIVES_A_REASON.match(text, end):
        return True
    return bool(bracket) and text.startswith(",", end)


def _ends_sentence(text: str, end: int) -> bool:
    link = foreign("is").match(text, end + text.startswith(" ", end))
    return bool(_SENTENCE_END.match(text, end) or (link and _SENTENCE_END.match(text, link.end())))


def _has_own_clause(text: str, end: int) -> bool:
    if _OWN_CLAUSE.match(text, end):
        return True
    rest = clause_after(text, end)
    return bool(foreign("not", "wrong", chinese=False).search(rest))


def _starts_term(text: str, end: int) -> bool:
    glued = not text[end : end + 1].isascii() and pattern("terms").match(text, end)
    return bool(glued or _TERM.match(text, end))


def words_of(text: str) -> Words:
    """Return the tokens by which an option's wording is recognised."""
    words = tuple(_TOKEN.findall(text.lower()))
    return words[1:] if len(words) > 1 and words[0] in ("an", "the") else words


def ends_line(text: str, place: int) -> bool:
    """Tell whether only punctuation stands between a place and the end of its line."""
    return bool(_LINE_END.match(text, place))


def skip(pattern: re.Pattern[str], text: str, place: int) -> int:
    """Return the place after the pattern, or the same place if the pattern is not there."""
    found = pattern.match(text, place)
    return found.end() if found else place


class Options:
    """The options of one question."""

    def __init__(self, texts: Mapping[str, str], several: bool) -> None:
        self.texts = texts
        self.several = several

    @cached_property
    def words(self) -> dict[str, Words]:
        """Each option's tokens, made on first use since a bare letter needs none."""
        return {
            letter: words_of(one_punctuation(plain(text))) for letter, text in self.texts.items()
        }

    def at(self, text: str, place: int) -> Pick | None:
        """Return the option, or the list of options, that the text names at a place."""
        if self.several and len(items := self._items(text, place)) > 1:
            return self._commented(text, items)
        first = self._one(text, skip(_LEAD, text, place))
        return self._listed(text, first) if first and first.value else first

    def by_letter(self, text: str, place: int) -> bool:
        """Tell whether the text at a place starts with a letter and not with a wording."""
        return self._lettered(text, skip(_LEAD, text, place)) is not None

    def follows_letter(self, text: str, place: int) -> bool:
        """Tell whether the letter at a place goes on with its option's wording."""
        found = _letters().match(text, place)
        if not found:
            return False
        named, _ = self._wording(text, skip(_BEFORE_WORDING, text, found.end()))
        return found["letters"].upper() in named

    def places(self, text: str) -> Iterator[int]:
        """Yield where a wording starts that is too long to occur by chance."""
        telling = [words for words in self.words.values() if len("".join(words)) > 1]
        tokens = list(islice(_TOKEN.finditer(text), _MOST_TOKENS))
        said = tuple(token[0].lower() for token in tokens)
        firsts = {words[0] for words in telling}
        for index, token in enumerate(tokens):
            if said[index] in firsts and any(said[index : index + len(w)] == w for w in telling):
                yield token.start()

    def _one(self, text: str, place: int) -> Pick | None:
        lettered = self._lettered(text, place)
        if lettered and lettered.value and self._is_plain_label(text, lettered):
            return lettered
        worded = self.worded(text, place)
        # The longer reading wins, so "B cells" and "A and C" can be an option's wording.
        if worded and (not lettered or worded.end > lettered.end):
            return worded
        if not lettered or lettered.fault == "conflict":
            return lettered or self._in_own_alphabet(text, place)
        is_a_run = len(lettered.value or "") != 1 and not self.several
        return worded if worded and is_a_run else lettered

    def _in_own_alphabet(self, text: str, place: int) -> Pick | None:
        found = _OWN_LETTER.match(text, place)
        letter = found and _own_letters().get(found[1])
        if not found or letter not in self.texts:
            return None
        return Pick(letter, skip(_PARENTHESIS_END, text, found.end()))

    def _is_plain_label(self, text: str, pick: Pick) -> bool:
        return (self.several or len(pick.value or "") == 1) and ends_line(text, pick.end)

    def _lettered(self, text: str, place: int) -> Pick | None:
        found = _letters().match(text, place)
        if not found:
            return None
        written, end = found["letters"], found.end()
        letters = written.upper()
        if len(letters) > 1:
            return Pick(letters, end) if self._is_run(written, text, end) else None
        if letters not in self.texts:
            stands_alone = written.isupper() and _SENTENCE_END.match(text, end)
            return Pick(None, end, "not_an_option") if stands_alone else None
        if ends_line(text, end):
            return Pick(letters, end)
        named, named_end = self._wording(text, skip(_BEFORE_WORDING, text, end))
        if letters in named and (written != "a" or text[end] != " " or found["mark"]):
            return Pick(letters, skip(_PARENTHESIS_END, text, named_end))
        if not self._is_label(found, text):
            return None
        if named and letters not in named and _is_whole_answer(text, named_end, found["mark"]):
            return Pick(None, named_end, "conflict")
        return Pick(letters, end)

    def _is_run(self, written: str, text: str, end: int) -> bool:
        """Tell ACD from ECG and from "bad"."""
        letters = list(written.upper())
        if len(set(letters)) < len(letters) or not set(letters) <= self.texts.keys():
            return False
        in_order = letters == sorted(letters)
        if written.islower() or not in_order:
            return self.several and (in_order or written.isupper()) and ends_line(text, end)
        return _is_boundary(text, end)

    def _is_label(self, found: re.Match[str], text: str) -> bool:
        """Tell a label from an article, a pronoun and the first letter of a term."""
        written, end = found["letters"], found.end()
        if found["mark"] or re.search(r"\w", found["lead"].lower().replace("answer:", "")):
            return True
        if _starts_term(text, end):
            return False
        if written.isupper() and written not in "AI":
            return True
        is_word_follower = written in "ai" and text[end] == " "
        if is_word_follower and self.several and _ONLY_LETTERS.match(text, end):
            return True
        return not is_word_follower and bool(
            _is_boundary(text, end)
            or re.match(rf" [A-Z](?![\w-])| ?(?:/|[^\W\d{LATIN}])", text[end : end + 3])
        )

    def worded(self, text: str, place: int) -> Pick | None:
        """Return the option whose wording stands at a place, and ends there."""
        place = skip(_BEFORE_BARE_WORDING, text, place)
        named, end = self._wording(text, place)
        if not named and (number := _NUMBER_ALONE.match(text, place)):
            named, end = self._with_unit(number[1]), number.end(1)
        if not named or not _is_boundary(text, end):
            return None
        return Pick(named, end) if len(named) == 1 else Pick(None, end, "same_wording")

    def _with_unit(self, number: str) -> str:
        """Return the options that are this number and a unit, if all options share that unit."""
        if len({words[1:] for words in self.words.values()}) > 1:
            return ""
        return "".join(key for key, words in self.words.items() if words[:1] == (number,))

    def _wording(self, text: str, place: int) -> tuple[str, int]:
        """Return the options with the longest wording that starts at a place, and its end."""
        longest = max(map(len, self.words.values()), default=0)
        tokens = list(islice(_TOKEN.finditer(text, place, place + 2000), longest + 1))
        if not tokens or tokens[0].start() > place + 1:
            return "", place
        said = tuple(token[0].lower() for token in tokens)
        has_article = said[0] in ARTICLES and text.startswith(" ", tokens[0].end())
        for start in (0, 1) if has_article else (0,):
            fits = {
                letter: len(words)
                for letter, words in self.words.items()
                if words and said[start : start + len(words)] == words
            }
            if fits:
                size = max(fits.values())
                named = "".join(letter for letter in fits if fits[letter] == size)
                return named, tokens[start + size - 1].end()
        return "", place

    def _listed(self, text: str, first: Pick) -> Pick:
        """Extend a pick over "A, B and C", "A or B" and one option a line."""
        picks, either, before_comma = [first], False, 0
        while len(picks) <= len(self.texts) and (gap := self._gap(text, picks[-1])):
            following = self._next_in_list(text, gap, picks)
            if not following:
                break
            if following.fault:
                return following
            if not before_comma and gap[0].strip()[:1] in (",", ";"):
                before_comma = len(picks)
            either = either or bool(gap["either"])
            picks.append(following)
        # In "B, and C is wrong" the later letters begin a clause of their own.
        if before_comma and _has_own_clause(text, skip(_REMARK, text, picks[-1].end)):
            picks, either = picks[:before_comma], False
        letters = "".join(sorted({letter for pick in picks for letter in pick.value or ""}))
        if len(letters) > 1 and (either or not self.several):
            return Pick(None, picks[-1].end, "several_answers")
        return Pick(letters, picks[-1].end)

    def _gap(self, text: str, pick: Pick) -> re.Match[str] | None:
        """Match the separator after a pick, or after its remark in "A (urate) and C"."""
        end = skip(_REMARK, text, pick.end)
        is_remark = end > pick.end and not self._lettered(text, pick.end)
        gap = _separator().match(text, end) if is_remark else None
        gap = gap if gap and gap[0].strip(" .\n-") else _separator().match(text, pick.end)
        if gap and gap[0].strip(" ,") == "e" and self._is_option_e(text, gap):
            return _separator().match(text, gap.start(), gap.end() - 1)
        return gap

    def _is_option_e(self, text: str, gap: re.Match[str]) -> bool:
        """Tell the letter in "d, e" from the "and" of Portuguese and Italian."""
        is_last = _is_boundary(text, gap.end()) and not self._one(text, gap.end())
        return "E" in self.texts and is_last

    def _items(self, text: str, place: int) -> list[Pick]:
        """Return the options that start the entries of a list with comments."""
        items: list[Pick] = []
        other_lines = 0
        for entry in _ENTRY.finditer(text, place, place + 6000):
            item = self._lettered(text, skip(_ITEM, text, entry.start()))
            if item and len(item.value or "") == 1 and not self._shares_line(text, item):
                is_whole_answer = entry.start() == place and ends_line(text, item.end)
                is_repeat = any(item.value == earlier.value for earlier in items)
                is_remark = _SENTENCE_GOES_ON.match(text, item.end)
                if is_whole_answer or is_repeat or is_remark:
                    break
                items.append(item)
                other_lines = 0
                continue
            other_lines += not entry[0].startswith(("-", "•"))
            if not items or _NEW_PART.match(entry[0]) or other_lines > 3:
                break
        return items

    def _shares_line(self, text: str, item: Pick) -> bool:
        gap = self._gap(text, item)
        return bool(gap and not gap["line"] and self._next_in_list(text, gap, [item]))

    def _commented(self, text: str, items: list[Pick]) -> Pick | None:
        """Join the items of a list, unless it weighs the options rather than chooses them."""
        letters = "".join(sorted(str(item.value) for item in items))
        end = skip(_ENTRY, text, items[-1].end)
        comments = " ".join(text[item.end : skip(_ENTRY, text, item.end)] for item in items)
        from_the_top = "".join(self.texts).startswith(letters)
        is_a_walk = len(letters) == len(self.texts) or (from_the_top and _DENIES.search(comments))
        return None if is_a_walk or _REJECTS.search(comments) else Pick(letters, end)

    def _next_in_list(self, text: str, gap: re.Match[str], picks: list[Pick]) -> Pick | None:
        pick = self._one(text, gap.end())
        if not pick or not pick.value:
            return pick if self.several and gap[0].strip(" .\n-") else None
        if gap["loose"]:
            return pick if _ends_sentence(text, pick.end) else None
        if gap["line"]:
            in_order = pick.value > (picks[-1].value or "") and self.by_letter(text, gap.end())
            return pick if in_order and ends_line(text, pick.end) else None
        if gap[0] == " " and not self.by_letter(text, gap.end()):
            return None
        # A first comma or space may begin a new clause. Other separators make a list.
        if len(picks) > 1 or gap[0].strip()[:1] not in ("", ",", ";"):
            return pick
        return pick if _is_boundary(text, pick.end) or _separator().match(text, pick.end) else None
