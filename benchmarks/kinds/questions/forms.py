"""What a question's form decides: the shape of its gold, how a reply is read, and its scores."""

import re
from collections.abc import Callable
from dataclasses import replace
from string import ascii_uppercase

from medgauge.benchmarks.kinds.questions.free_text import FREE_TEXT, open_scores
from medgauge.metrics import answers
from medgauge.metrics.parsing import certainty
from medgauge.metrics.scoring.rotation import rotation
from medgauge.utils.errors import DataError
from medgauge.utils.types import Reply
from medgauge.utils.types.golds import accepted, credits_of, with_credits
from medgauge.utils.types.samples import Sample

LETTERED = ("choice", "multi")


def with_each_gold(sample: Sample) -> list[Sample]:
    """The sample once for each answer that is fully right."""
    if not credits_of(sample.gold):
        return [sample]
    return [replace(sample, answer=answer) for answer in accepted(sample.answer, sample.gold)]


def reshape_credits(sample: Sample, shape: Callable[[str], str]) -> None:
    if credits := credits_of(sample.gold):
        sample.gold = with_credits({shape(answer): share for answer, share in credits.items()})


def rotated(sample: Sample) -> Sample | None:
    moves = rotation(sample.question, sample.options)

    def moved(letters: str) -> str:
        return "".join(sorted(moves[letter] for letter in letters))

    options = {moves[letter]: text for letter, text in sample.options.items()}
    other = replace(sample, options=options, answer=moved(sample.answer))
    reshape_credits(other, moved)
    return None if options == sample.options else other


def gold_of(sample: Sample, answer: str, form: str, fewest_options: int) -> str:
    """A gold answer in the shape that the reader gives its answers."""
    if form in FREE_TEXT:
        return answer
    if form == "yesno":
        if word := answers.yes_or_no(answer, sample.question):
            return word
        raise DataError(f"the gold answer {answer!r} is neither yes nor no")
    if len(sample.options) < fewest_options:
        raise DataError(f"a choice needs at least two options, and this has {len(sample.options)}")
    letters = answer.upper()
    if not set(letters) <= set(sample.options):
        known = ", ".join(sample.options)
        raise DataError(f"the gold answer {answer!r} is not one of the letters {known}")
    if len(letters) > 1 and form == "choice":
        raise DataError(f"the gold answer {letters} has several letters, but one is asked for")
    return "".join(sorted(set(letters)))


def read_reply(sample: Sample, reply: Reply) -> answers.Reading:
    if reply.finish == "rejected":
        return answers.Reading(None, "rejected")
    cut_off = reply.finish == "length"
    if sample.form == "yesno":
        return answers.read_yes_no(reply.text, question=sample.question, cut_off=cut_off)
    if sample.form in FREE_TEXT:
        return answers.read_short(reply.text, question=sample.question, cut_off=cut_off)
    several = sample.form == "multi"
    return answers.read_choice(reply.text, sample.options, several=several, cut_off=cut_off)


def abstains(
    sample: Sample, reply: Reply, read: Callable[[Sample, Reply], answers.Reading]
) -> bool:
    """A doubt beside an answer is an answer, and so is an option that reads "I do not know"."""
    if reply.finish != "stop":
        return False
    if certainty.only_abstains(reply.text):
        return not any(map(certainty.only_abstains, [*sample.options.values(), sample.answer]))
    if sample.form in FREE_TEXT:
        return certainty.only_abstains(re.split(r"[.。\n]", answers.visible(reply.text))[0])
    return certainty.admits_not_knowing(reply.text) and read(sample, reply).value is None


def row_scores(sample: Sample, prediction: str | None, correct: bool) -> dict[str, float]:
    value = float(correct)
    if sample.form != "open":
        return {"accuracy": value, "closed_accuracy": value}
    each = [open_scores(prediction, gold, correct) for gold in accepted(sample.answer, sample.gold)]
    return {"accuracy": value, **{name: max(one[name] for one in each) for name in each[0]}}


def offered(sample: Sample) -> dict[str, tuple[str, str]]:
    """For a judge that reads a reply: each letter with the answer it stands for, and its text."""
    if sample.form in LETTERED:
        return {letter: (letter, text) for letter, text in sample.options.items()}
    if sample.form == "yesno":
        return {"A": ("yes", "yes"), "B": ("no", "no")}
    points = [(code, f"{code} ({text})") for code, text in sample.options.items()]
    return dict(zip(ascii_uppercase, points, strict=False))
