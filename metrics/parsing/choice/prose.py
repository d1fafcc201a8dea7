"""Reads a choice from a reply that never says "the answer is"."""

import re
from itertools import islice

from medgauge.metrics.parsing.choice.mentions import is_in_a_name, turns_down
from medgauge.metrics.parsing.choice.options import ARTICLES, Options, ends_line, skip, words_of
from medgauge.metrics.parsing.languages.clauses import clause_after, clause_before, foreign
from medgauge.metrics.parsing.stance import Stance, lead_up, stance
from medgauge.metrics.parsing.statements import ADVERBS, Pick, Statement, both_ends, is_finished

_BEST = (
    r"(?:best|ideal|closest|correct|most[ ](?:likely|probable|appropriate|accurate|suitable"
    r"|plausible|consistent|fitting|reasonable))"
)
# The option follows these.
_BEST_IS = re.compile(
    rf"""
      \b{_BEST}\b [^.:\n]{{0,160}}? \b(?:is|are|be|with|has|have|by|to)\b (?:\ ?:)?

    | \b(?:corresponds?\ to|matches|points?\ to|leaves(?:\ us\ with)?)(?=\ (?:option|choice|\())
    | (?:^|(?<=\.\ ))(?:so|therefore|thus|hence|conclusion|in\ conclusion)[,:]?(?:\ it(?:'s|\ is))?
      (?=\s(?:option\ )?\(?(?-i:[A-Z])(?:[).]|$))
    | \b(?:exception|(?:false|incorrect)\ statement)\ is\b
    | (?:\b(?:is|it's|by|say|leaves|labell?ed)|(?<=[a-z]{{2}})[,!:])(?=\ (?-i:[A-Z])\.?\Z)
    | \bi\ (?:think|believe|would\ say)\ (?:it's|it\ is)
    | (?:最[^,。\n]{{1,20}}?|正确的|错误的)[是为]:? | (?<![不勿])选择?(?=\ ?[A-Z]) | 结论[\]】:]
    """,
    re.I | re.X | re.M,
)
_LATER_VERB = re.compile(r"[^.:\n]{0,120}?\b(?:is|are|be(?: caused by| due to)?)\b(?: ?:)?", re.I)
# The option comes before these.
_IS_BEST = re.compile(
    rf"""
      \b(?:is|are|as|be|seems|appears)\ {ADVERBS}(?:the\ |our\ |my\ )?(?:only\ |single\ )?
      (?: (?P<true>(?:correct|right|true)(?=\ ?(?:[^\w\ ]|$|because|since|as\b)))
        | {_BEST} | likeliest | answer | right\ (?:answer|choice|option) )\b
      (?!\ (?:if|mimic|distractor|alternative|treated|managed|seen|diagnosed|known|avoided)\b)
    | \b(?:fits|matches)\ best | \bbest\ (?:fits|matches|explains|describes)
    | [是为](?:正确答案|最佳|最合适|正确的?选项) | 最符合
    | (?P<tick> [✓✔✅] | (?<![不非])正确(?![答选]) | (?:[-:(—]\ ?|\.\ )correct(?=[.,:)]|$) )
    """,
    re.I | re.X | re.M,
)
_NOUN = re.compile(r" (?:answer|option|choice|diagnosis|cause|fit|treatment)\b")
_MARKED_LETTER = re.compile(
    r"""
      (?: \b(?i:options?|choices?|answer)\ \(? | 选项\ ? ) ([A-Z]) (?![A-Za-z\d])
    | (?<![A-Za-z\d(°]) (?<![\d°]\ (?!\()) (?<!\b[A-Z]-) (?<!\b[A-Z],\ ) \(? ([A-Z]) (?:\)|选?项)
    """,
    re.X,
)
_LABEL = re.compile(r"\b([A-Z])[.:] ")
_SUBJECT = re.compile(
    r"(?:^|, |\b(?i:so|that|thus|hence|therefore|think|believe) )[- ]*+"
    r"([A-Z](?:(?:,? and |, ?|[、和])[A-Z]){0,25})(?:[.:] (?i:this |it )?| )?$",
)
_CONTRAST = re.compile(r";|\b(?:but|while|whereas|however|so|therefore|thus)\b|但", re.I)
_NEGATION = re.compile(
    r"""
      \b(?:no|not|non|never|neither|nor|cannot|unable|without|unlikely|less|least|incorrect|wrong
         |false|exclud\w+|eliminat\w+|rul(?:e[sd]?|ing)\ out|rather|instead|unlike|except|whether
         |if|either|doubt|sorry|unclear|insufficient|impossible)\b
    | n't | [?✗✘❌] | 不 | 非 | 无法 | 没有 | 排除 | 错误 | 抱歉
    """,
    re.I | re.X,
)
_SENTENCE = re.compile(r"(?:[^.\n。]|\.(?!\s)|(?<=\b[A-Z])\.)++")
_THE_REST = re.compile(
    r"\bwhy not\b|\b(?:other|remaining|incorrect) (?:options|choices|answers)\b|其[他余]选项", re.I
)
_SUMS_UP = re.compile(
    r"(?:^\W*+|\. )(?:so|therefore|thus|hence|overall|given|based on|final|wait|actually"
    r"|(?:in )?(?:summary|conclusion))\b|综上|因此|所以",
    re.I | re.M,
)
_SENTENCE_ENDS = re.compile(r"[^.。\n]{0,199}[.。\n]")
_ASIDE = re.compile(r" ?[,:(—-]")
_LISTED_LINE = re.compile(r"[-( ]*+[A-Za-z](?:[.):]|$)")
_INTRODUCES_REJECTS = re.compile(r"\b(?:not|incorrect|wrong|other|out|options)\b|排除|错误", re.I)
# Wordings that also occur in any ordinary sentence.
_COMMON_WORDS = ARTICLES | {"yes", "no", "maybe", "none", "one", "both", "all", "true", "false"}
_CLAUSE_BREAK = re.compile(r";|,? (?:which|because|since|given|but)\b|, (?:as|and (?:it|there))\b")
_REFUSAL = re.compile(
    r"\bI(?: can(?:no|')t|(?:'m| am) (?:sorry|unable|not)| do(?: no|n')t)\b|\bas an AI\b"
    r"|\b(?:cannot be determined|(?:impossible|not possible) to)\b|无法|抱歉",
    re.I,
)


def conclusion(text: str, options: Options, cut_off: bool) -> Statement | None:
    """Return the option on the closing line, or else the last one that is called the best."""
    if not cut_off and (closing := _closing_line(text, options)):
        return Statement("closing", closing)
    best, true = _called_best(text, options, cut_off)
    verdicts = [*best, *_best_is(text, options, cut_off)]
    if cut_off:
        verdicts = [one for one in verdicts if _SENTENCE_ENDS.match(text, one.pick.end)]
    if verdicts := _without_remarks_on_the_rest(text, verdicts):
        return max(verdicts, key=lambda one: (one.stance > Stance.TENTATIVE, one.pick.end))
    # Where the question asks for the false statement, several options are called true.
    letters = "".join(sorted({letter for pick in true for letter in pick.value or ""}))
    if letters and not cut_off and (options.several or len(letters) == 1):
        return Statement("verdict", Pick(letters, true[-1].end))
    return None


def only_mention(text: str, options: Options) -> Statement | None:
    """Return the one option that a reply names without denying it.

    Letters outrank wordings. The middle of an explanation names things in passing, so a wording
    counts only in the first or the last sentence, and only in the first if others are denied.
    """
    sentences = both_ends(_SENTENCE.findall(text))
    names = _marked if _marked(text, options) else _worded
    affirmed: set[str] = set()
    denied: set[str] = set()
    for clause in both_ends([part for one in sentences for part in _CLAUSE_BREAK.split(one)]):
        if letters := names(clause, options):
            (denied if _is_denied(clause, letters, options) else affirmed).update(letters)
    if len(affirmed) != 1 or affirmed & denied or _REFUSAL.search(text):
        return None
    if denied or names is _worded:
        ends = sentences[0] if denied else f"{sentences[0]}. {sentences[-1]}"
        if not affirmed & names(ends, options):
            return None
    return Statement("only_mention", Pick(affirmed.pop(), len(text)))


def leading_mention(text: str, options: Options) -> Statement | None:
    """Read "Gout, given the crystals." at the start of a reply that goes on to other options."""
    pick = options.at(text, 0)
    first = _SENTENCE.match(text)
    if not (pick and first and _ASIDE.match(text, pick.end)):
        return None
    # A reply that goes through the options starts other sentences in the same way.
    for sentence in _SENTENCE.findall(text, first.end(), first.end() + 3000):
        if (other := options.at(sentence, 0)) and _ASIDE.match(sentence, other.end):
            return None
    return only_mention(first[0], options)


def _closing_line(text: str, options: Options) -> Pick | None:
    """Read a last line, or a last sentence, that is nothing but an option."""
    above, _, line = text.rstrip().rpartition("\n")
    previous = above.rstrip().rpartition("\n")[2]
    if _LISTED_LINE.match(previous) and not above.endswith("\n"):
        return None
    if previous.endswith(":") and _INTRODUCES_REJECTS.search(previous) and "is:" not in previous:
        return None
    if previous.endswith(":") and turns_down(clause_before(previous, len(previous))):
        return None
    sentences = [found.end() for found in re.finditer(r"(?<!\b[A-Z])[.?。] ?(?=\D)", line[:2000])]
    for start in [0, *sentences[-1:]]:
        pick = options.at(line, start)
        if pick and pick.value and ends_line(line, pick.end):
            return None if _continues_list(above, pick.value) else Pick(pick.value, len(text))
    return None


def _continues_list(above: str, letter: str) -> bool:
    labels = re.findall(r"^[-( ]*+([A-Z])[.):]", above, re.M)
    return bool(labels) and letter not in labels and ord(labels[-1]) + 1 == ord(letter[0])


def _without_remarks_on_the_rest(text: str, verdicts: list[Statement]) -> list[Statement]:
    """Drop what is said under "Why not the others" after a verdict, up to any summing-up."""
    first = min((one.pick.end for one in verdicts), default=len(text))
    if not (heading := _THE_REST.search(text, first)):
        return verdicts
    summing_up = _SUMS_UP.search(text, heading.end())
    end = summing_up.start() if summing_up else len(text)
    return [one for one in verdicts if not heading.start() < one.pick.end <= end]


def _best_is(text: str, options: Options, cut_off: bool) -> list[Statement]:
    verdicts = []
    for cue in both_ends(list(_BEST_IS.finditer(text))):
        place = cue.end()
        pick = options.at(text, place)
        if not pick and (verb := _LATER_VERB.match(text, place)):
            place = verb.end()
            pick = options.at(text, place)
        if not pick or (cut_off and not options.by_letter(text, place)):
            continue
        before = lead_up(text, cue.start())
        denied = _negations(_CONTRAST.split(before)[-1].rpartition(",")[2])
        if denied or stance(before) <= Stance.TENTATIVE:
            continue
        # In "选B是错的", the choice is only the subject of the sentence.
        if cue[0].startswith("选") and foreign("wrong").search(
            clause_after(text, pick.end, pick.end + 10)
        ):
            continue
        meant = stance(before, text[cue.start() : place], text[pick.end : pick.end + 40])
        if meant and (not cut_off or is_finished(text, pick.end)):
            verdicts.append(Statement("verdict", pick, meant))
    return verdicts


def _called_best(text: str, options: Options, cut_off: bool) -> tuple[list[Statement], list[Pick]]:
    """Return the options that are called the best, and those that are only called true."""
    best: list[Statement] = []
    true: list[Pick] = []
    for cue in both_ends(list(_IS_BEST.finditer(text))):
        line = text[max(0, cue.start() - 200) : cue.start()].rpartition("\n")[2]
        sentence = (
            line.rpartition("。")[2] if cue["tick"] else "".join(_SENTENCE.findall(line)[-1:])
        )
        clause = _CONTRAST.split(sentence)[-1].lstrip(", ")
        letters = _subject(clause, options) or _marked(clause, options)
        if not letters and not cut_off:
            letters = _worded(clause, options)
        if not letters or (len(letters) > 1 and not options.several):
            continue
        if stance(sentence) <= Stance.TENTATIVE or _is_denied(clause, letters, options):
            continue
        pick = Pick("".join(sorted(letters)), cue.end())
        after = text[skip(_NOUN, text, pick.end) :][:40]
        meant = stance(sentence, sentence[-6:] + cue[0], after)
        if not (cue["true"] or cue["tick"]):
            best.append(Statement("verdict", pick, meant))
        elif meant > Stance.TENTATIVE:
            true.append(pick)
    return best, true


def _subject(clause: str, options: Options) -> set[str]:
    """Return the bare letters that end a clause, as in "so A and C" before "are correct"."""
    found = _SUBJECT.search(clause)
    return set(re.findall("[A-Z]", found[1])) & options.texts.keys() if found else set()


def _marked(text: str, options: Options) -> set[str]:
    """Return the letters written as "option B", "(B)", "B)" or "B." before its own wording."""
    letters = {
        found[1] or found[2]
        for found in both_ends(list(_MARKED_LETTER.finditer(text)))
        if found[1] or not is_in_a_name(text, found.start(2))
    }
    for label in islice(_LABEL.finditer(text), len(options.texts)):
        pick = options.at(text, label.start())
        if pick and pick.value == label[1] and pick.end > label.end():
            letters.add(label[1])
    return letters & options.texts.keys()


def _worded(text: str, options: Options) -> set[str]:
    """Return the options whose wording occurs other than inside a longer option's."""
    said = f" {' '.join(words_of(text))} ".replace(" / ", "/")
    wordings = {
        letter: " ".join(words).replace(" / ", "/") for letter, words in options.words.items()
    }
    named: set[str] = set()
    for wording in sorted(set(wordings.values()), key=len, reverse=True):
        is_telling = wording not in _COMMON_WORDS and not re.fullmatch("[a-z]?", wording)
        if is_telling and f" {wording} " in said:
            said = said.replace(f" {wording} ", " | ")
            named |= {letter for letter in wordings if wordings[letter] == wording}
    return named


def _is_denied(text: str, letters: set[str], options: Options) -> bool:
    """Tell whether the text holds a negation that is not part of the options' own wording."""
    return _negations(text) > sum(_negations(options.texts[letter]) for letter in letters)


def _negations(text: str) -> int:
    return len(_NEGATION.findall(text)) + len(foreign("not", "wrong").findall(text))
