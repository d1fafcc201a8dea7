"""How labels are asked for and marked: each finding by itself, all at once, or one class."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase

from medgauge.benchmarks.kinds.labels.options import LabelOptions
from medgauge.benchmarks.kinds.questions.likelihood import probabilities
from medgauge.benchmarks.kinds.questions.prompts import listed, question_prompts, reply_ends
from medgauge.metrics import answers
from medgauge.metrics.labels import DECISIONS, SCORES
from medgauge.metrics.parsing.labels import Names, bare, read_class, read_labels
from medgauge.utils.types import Chat, Message, Outcome, Replies, Reply, status_of
from medgauge.utils.types.samples import Sample

PLACE = "{label}"
"""Where a sample's question takes the finding."""
NONE = "none"

_REQUESTS = {
    "findings": (
        "Reply with only a line for each: its name, a colon, and yes or no.",
        "Think it through, then end with a line for each: its name, a colon, and yes or no.",
    ),
    "classes": (
        "Reply with only the name of the best of these.",
        r"Think it through, then end with the name of the best of these in \boxed{}.",
    ),
}


def label_prompts(options: LabelOptions) -> dict[str, str]:
    usual = question_prompts(reasoning=options.reasoning, plain_text=options.plain_text)
    start, end = ("Question: ", "\nAnswer:") if options.plain_text else ("", "")
    listing = {
        name: f"{start}{{question}}\n{{labels}}\n{requests[options.reasoning]}{end}"
        for name, requests in _REQUESTS.items()
    }
    return {"choice": usual["choice"], "yesno": usual["yesno"], **listing}


def present(labels: Mapping[str, int | None], undecided: str) -> str:
    """As a row shows its gold or its prediction."""
    text = ", ".join(label for label, value in labels.items() if value) or NONE
    others = ", ".join(label for label, value in labels.items() if value is None)
    return f"{text} ({undecided}: {others})" if others else text


@dataclass
class Asking(ABC):
    wordings: Mapping[str, str]
    """What a model is told for each label that is scored."""
    known: Mapping[str, str]
    """The same for all of the benchmark's labels, any of which a reply may name."""
    options: LabelOptions
    prompt: Callable[..., str]
    turn: Callable[..., Message]

    @abstractmethod
    async def solve(self, sample: Sample, model: Chat) -> Replies: ...

    @abstractmethod
    def score(self, sample: Sample, replies: Replies) -> Outcome: ...

    @abstractmethod
    def ideal_replies(self, sample: Sample) -> Sequence[str]: ...

    @cached_property
    def _names(self) -> Names:
        return {bare(text): label for label, text in self.known.items()} | {
            bare(label): label for label in self.known
        }

    @cached_property
    def _listing(self) -> str:
        return "\n".join(f"- {wording}" for wording in self.wordings.values())

    async def _one_of(
        self, model: Chat, turn: Message, choices: Mapping[str, str], said: Sequence[str]
    ) -> Reply:
        """`said` is what the model would write for each choice."""
        options = self.options
        if options.writes:
            stop = reply_ends("en", reasoning=options.reasoning) if options.plain_text else ()
            return await model.ask(turn, choices=choices, stop=stop)
        if not (values := await model.loglikelihoods(turn, continuations=said)):
            return Reply("", finish="rejected")
        return Reply("", scores=probabilities(dict(zip(choices, values, strict=True))))


class _Findings(Asking):
    def _question(self, sample: Sample, wording: str, otherwise: str) -> str:
        if PLACE in sample.question:
            return sample.question.replace(PLACE, wording)
        return f"{sample.question}\n{otherwise}".strip()

    def _outcome(
        self,
        sample: Sample,
        decided: Mapping[str, int],
        scores: Mapping[str, float],
        reply_about: Callable[[str], Reply],
    ) -> Outcome:
        called = {label: int(score > self.options.threshold) for label, score in scores.items()}
        stated = {**decided, **called}
        decisions = {k: stated.get(k) for k, gold in sample.gold.items() if gold is not None}
        details = {DECISIONS: decisions, **({SCORES: scores} if scores else {})}
        if not decisions:
            return Outcome("ok", details=details)
        unread = [label for label, value in decisions.items() if value is None]
        status = status_of(reply_about(unread[0]), answered=False) if unread else "ok"
        prediction = present(decisions, "not read") if len(unread) < len(decisions) else None
        right = sum(value == sample.gold[label] for label, value in decisions.items())
        shares = {"label_accuracy": right / len(decisions)}
        return Outcome(status, prediction, right == len(decisions), shares, details)


class EachFinding(_Findings):
    """A yes/no question for each finding whose gold is known."""

    def _questions(self, sample: Sample) -> dict[str, str]:
        return {
            label: self._question(sample, wording, f"Is {wording} present?")
            for label, wording in self.wordings.items()
            if sample.gold[label] is not None
        }

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        replies = []
        for label, question in self._questions(sample).items():
            turn = self.turn(self.prompt("yesno", question=question), sample.images)
            choices = {"yes": self.wordings[label], "no": f"no {self.wordings[label]}"}
            replies.append(await self._one_of(model, turn, choices, list(choices)))
        return replies

    def score(self, sample: Sample, replies: Replies) -> Outcome:
        questions = self._questions(sample)
        about = dict(zip(questions, replies, strict=True))
        decided, scores = {}, {}
        for label, reply in about.items():
            if "yes" in reply.scores:
                scores[label] = reply.scores["yes"]
            elif reply.finish != "rejected":
                cut_off = reply.finish == "length"
                read = answers.read_yes_no(reply.text, question=questions[label], cut_off=cut_off)
                if read.value:
                    decided[label] = int(read.value == "yes")
        return self._outcome(sample, decided, scores, about.__getitem__)

    def ideal_replies(self, sample: Sample) -> Sequence[str]:
        return ["yes" if sample.gold[label] else "no" for label in self._questions(sample)]


class AllFindings(_Findings):
    """One request that lists every finding."""

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        question = self._question(sample, "the findings below", "Are the findings below present?")
        text = self.prompt("findings", question=question, labels=self._listing)
        stop = reply_ends("en", reasoning=True) if self.options.plain_text else ()
        return [await model.ask(self.turn(text, sample.images), stop=stop)]

    def score(self, sample: Sample, replies: Replies) -> Outcome:
        (reply,), decided = replies, {}
        scores = {label: reply.scores[label] for label in self.wordings if label in reply.scores}
        if not scores and reply.finish != "rejected":
            cut_off = reply.finish == "length"
            decided = read_labels(reply.text, self._names, cut_off=cut_off)
            if len(self.wordings) == 1 and not decided:
                word = answers.read_yes_no(reply.text, cut_off=cut_off).value
                decided = dict.fromkeys(self.wordings if word else (), int(word == "yes"))
        return self._outcome(sample, decided, scores, lambda _: reply)

    def ideal_replies(self, sample: Sample) -> Sequence[str]:
        return ["\n".join(f"{k}: {'yes' if gold else 'no'}" for k, gold in sample.gold.items())]


class OneClass(Asking):
    """A multiple-choice question, by name where letters would run out or be mistaken for names."""

    @cached_property
    def has_letters(self) -> bool:
        like_letters = any(len(name) == 1 and name.isalpha() for name in self._names)
        by_text = self.options.scoring == "loglikelihood_text"
        return len(self.wordings) <= len(ascii_uppercase) and not like_letters and not by_text

    @cached_property
    def _classes(self) -> dict[str, str]:
        """By the key that a model knows each by."""
        keys = ascii_uppercase if self.has_letters else self.wordings
        return dict(zip(keys, self.wordings, strict=False))

    @cached_property
    def _choices(self) -> dict[str, str]:
        return {key: self.wordings[label] for key, label in self._classes.items()}

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        choices = self._choices
        if self.has_letters:
            text = self.prompt("choice", question=sample.question, options=listed(choices))
        else:
            text = self.prompt("classes", question=sample.question, labels=self._listing)
        said = list(choices if self.has_letters else choices.values())
        return [await self._one_of(model, self.turn(text, sample.images), choices, said)]

    def score(self, sample: Sample, replies: Replies) -> Outcome:
        (reply,) = replies
        scores = {self._classes.get(key, key): value for key, value in reply.scores.items()}
        if whole := scores.keys() == self.wordings.keys():
            prediction: str | None = max(self.wordings, key=scores.__getitem__)
        else:
            prediction = None if scores else self._read(reply)
        correct, status = prediction == sample.answer, status_of(reply, answered=bool(prediction))
        details = {SCORES: scores} if whole else {}
        return Outcome(status, prediction, correct, {"accuracy": float(correct)}, details)

    def _read(self, reply: Reply) -> str | None:
        if reply.finish == "rejected":
            return None
        cut_off = reply.finish == "length"
        if not cut_off and reply.text in self.wordings:
            return reply.text
        if self.has_letters and (
            letter := answers.read_choice(reply.text, self._choices, cut_off=cut_off).value
        ):
            return self._classes[letter]
        return read_class(reply.text, self._names, cut_off=cut_off)

    def ideal_replies(self, sample: Sample) -> Sequence[str]:
        return [key for key, label in self._classes.items() if label == sample.answer]
