"""One question, one reply: multiple choice, yes/no and short answers."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.questions import confidence, likelihood
from medgauge.benchmarks.kinds.questions.charts import confidence_charts
from medgauge.benchmarks.kinds.questions.confusion import confusion_tables
from medgauge.benchmarks.kinds.questions.forms import abstains, gold_of, read_reply, row_scores
from medgauge.benchmarks.kinds.questions.free_text import (
    FREE_TEXT,
    OPEN_SCORES,
    with_rule_counts,
)
from medgauge.benchmarks.kinds.questions.options import QuestionOptions
from medgauge.benchmarks.kinds.questions.prompts import (
    FORMS,
    FURTHER_REQUESTS,
    JUDGE,
    JUDGE_READER,
    LANGUAGES,
    listed,
    question_prompts,
    reply_ends,
    template_name,
    with_request,
)
from medgauge.metrics import answers
from medgauge.metrics.parsing import certainty
from medgauge.metrics.parsing.verdicts import quoted, read_stated, read_verdict
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.scoring.open_answers.match import match_answer
from medgauge.metrics.scoring.rotation import rotation
from medgauge.metrics.scoring.tallies import closed_and_open, same_text
from medgauge.metrics.stats.baselines import Accuracy
from medgauge.metrics.stats.calibration import CALIBRATION
from medgauge.metrics.stats.summary import Summary, extended
from medgauge.metrics.stats.votes import MAJORITY, has_repeated_verdicts
from medgauge.utils.errors import CallFailed, DataError, SettingsError
from medgauge.utils.types import (
    Chat,
    Message,
    Outcome,
    Record,
    Replies,
    Reply,
    scored,
    status_of,
    system,
    user,
)
from medgauge.utils.types.records import Call
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable
from medgauge.utils.types.views import Table, View

LETTERED = ("choice", "multi")

ACCURACY: dict[str, Metric] = {"accuracy": Accuracy()}
SHORT_ANSWER_SCORES: dict[str, Metric] = {
    **ACCURACY,
    "closed_accuracy": Mean("closed_accuracy", description="Accuracy on the closed questions."),
    **OPEN_SCORES,
}
ACCURACY_NORM = Mean(
    "accuracy_norm",
    description="Accuracy when each option's log-likelihood is divided by its characters.",
)


class Questions(Benchmark):
    """Each sample has a form, which decides how it is asked and read.

    choice: one letter. multi: a set of letters, with no partial credit. yesno: yes or no.
    closed and open: text, right if it equals the gold. Any other is for the judge, or without one
    for the rules of `match_answer`.
    """

    version = 2
    options: QuestionOptions
    brief_rows = True
    judged_forms: Sequence[str] = FREE_TEXT
    """The forms on which the judge reviews an answer that `matches` refuses."""
    fewest_options = 2

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.model_needs = [*self.model_needs, *self.options.needs]
        if self._by_text:
            self.optional_fields = [*self.optional_fields, "options"]

    @property
    def _by_text(self) -> bool:
        return self.options.scoring == "loglikelihood_text"

    def reads_whole_rows(self) -> bool:
        return self.options.confidence == "votes" or super().reads_whole_rows()

    def default_prompts(self) -> dict[str, str]:
        options = self.options
        asked = question_prompts(
            reasoning=options.reasoning, plain_text=options.plain_text, option_texts=self._by_text
        )
        judging = {"judge": JUDGE, "judge_reader": JUDGE_READER}
        return {**asked, "header": "", **FURTHER_REQUESTS, **judging}

    def checked(self, sample: Sample) -> Sample:
        if not sample.question:
            raise DataError("the question is blank")
        if not sample.answer:
            raise DataError("the gold answer is blank")
        if sample.language not in LANGUAGES:
            raise DataError(f"the language {sample.language!r} is none of {', '.join(LANGUAGES)}")
        form = sample.form or self.form_of(sample)
        if form == "closed" and answers.yes_or_no(sample.answer, sample.question):
            form = "yesno"
        if form not in FORMS:
            raise DataError(f"the question type {form!r} is none of {', '.join(FORMS)}")
        return replace(sample, form=form, answer=gold_of(sample, form, self.fewest_options))

    def form_of(self, sample: Sample) -> str:
        if sample.options:
            return "choice"
        return "yesno" if answers.yes_or_no(sample.answer, sample.question) else "open"

    def check_items(self, samples: Sequence[Sample]) -> None:
        options = self.options
        flag = "--confidence logprobs" if options.writes else f"--scoring {options.scoring}"
        unranked = (sample for sample in samples if sample.form not in likelihood.RANKED_FORMS)
        if options.needs and (sample := next(unranked, None)):
            what = "several letters" if sample.form == "multi" else "free text"
            raise SettingsError(
                f"{flag} needs questions with one right option, or with yes or no. Item "
                f"{sample.id} of {self.name} asks for {what}. Leave the flag out."
            )
        changes_the_request = options.needs or options.abstain or options.confidence == "stated"
        if changes_the_request and type(self).solve is not Questions.solve:
            raise SettingsError(
                f"{self.name} has a solve() of its own, which --scoring, --confidence and "
                "--abstain cannot change. Leave them out."
            )

    def prompt_fields(self, sample: Sample) -> dict[str, str]:
        """A loader may add to these, and name what it adds in `optional_fields`."""
        question, options = sample.question, sample.options
        if self.options.keep_spaces:
            written = {text.strip(): text for text in sample.untrimmed}
            question = written.get(question, question)
            options = {letter: written.get(text, text) for letter, text in options.items()}
        return {"question": question, "options": listed(options)}

    def _asked(self, sample: Sample) -> str:
        template = template_name(sample.form, sample.language)
        return self.prompt(template, **self.prompt_fields(sample))

    def opening(self, sample: Sample) -> Sequence[Message]:
        if not self.prompts.get("header"):
            return ()
        return [system(self.prompt("header", **self.prompt_fields(sample)))]

    def worked_example(self, sample: Sample) -> Sequence[Message]:
        answer = (
            sample.options.get(sample.answer, sample.answer) if self._by_text else sample.answer
        )
        answer = rf"\boxed{{{answer}}}" if self.options.reasoning else answer
        return [*self.messages(sample, self._asked(sample)), Reply(answer).message]

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        options, text = self.options, self._asked(sample)
        if not options.writes:
            allowed = likelihood.allowed_answers(sample, as_text=self._by_text)
            turns, continuations = self.messages(sample, text), list(allowed.values())
            values = await model.loglikelihoods(*turns, continuations=continuations)
            return [likelihood.likeliest(allowed, values)]
        for request in ["abstain"] * options.abstain + ["confidence"] * self._states_confidence:
            text = with_request(text, self.prompt(template_name(request, sample.language)))
        goes_on = options.reasoning or self._states_confidence
        reply = await model.ask(
            *self.messages(sample, text),
            choices=sample.options,
            top_logprobs=confidence.TOP_LOGPROBS if options.confidence == "logprobs" else 0,
            stop=reply_ends(reasoning=goes_on) if options.plain_text else (),
        )
        return [reply]

    @property
    def _states_confidence(self) -> bool:
        return self.options.confidence == "stated"

    def messages(self, sample: Sample, prompt: str) -> Sequence[Message]:
        """The chat that asks the question."""
        return [self.turn(prompt, sample.images)]

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        options, reply, certain = self.options, replies[-1], None
        if not options.writes:
            outcome = likelihood.ranked(sample, reply, as_text=self._by_text)
            return confidence.with_confidence(outcome, outcome.details.get("confidence"))
        if self._states_confidence:
            text, certain = certainty.without_confidence(reply.text, reply.finish == "length")
            reply = replace(reply, text=text)
        if options.abstain and abstains(sample, reply):
            scores = row_scores(sample, None, False) | {"coverage": 0.0}
            return Outcome("abstained", None, False, scores, {"form": sample.form})
        outcome = await self._marked(sample, reply, judge)
        if options.abstain and outcome.scores:
            outcome = replace(outcome, scores={**outcome.scores, "coverage": 1.0})
        if options.confidence == "logprobs" and outcome.prediction:
            certain = confidence.from_logprobs(
                reply,
                outcome.prediction,
                likelihood.allowed_answers(sample, as_text=False),
                lambda text: read_reply(sample, Reply(text)).value,
            )
        return confidence.with_confidence(outcome, certain)

    async def _marked(self, sample: Sample, reply: Reply, judge: Chat | None) -> Outcome:
        reading = read_reply(sample, reply)
        prediction = reading.value
        status = status_of(reply, answered=prediction is not None)
        details: dict[str, str | None] = {"form": sample.form, "rule": reading.rule}
        correct = status == "ok" and self.matches(sample, prediction or "")
        try:
            if judge and self.is_judged(sample) and status == "ok" and not correct:
                correct, details["judge"] = await self.judged(sample, prediction or "", judge)
            elif status == "ok" and not correct and self._rules_decide(sample):
                correct, details["match"] = match_answer(
                    prediction or "", sample.answer, sample.question
                )
            elif judge and status == "unparsed" and self._judge_reads(sample, reply):
                prediction, details["judge"] = await self._read_by_judge(sample, reply, judge)
                details["rule"] = "judge"
                status = status_of(reply, answered=prediction is not None)
                correct = prediction is not None and self.matches(sample, prediction)
        except CallFailed as error:
            details |= {"judge": error.last_reply, "error": str(error)}
            return Outcome("judge_failed", prediction, details=details)
        return Outcome(
            status, prediction, correct, row_scores(sample, prediction, correct), details
        )

    def matches(self, sample: Sample, prediction: str) -> bool:
        """Whether the answer is right, so that no judge need see it."""
        if sample.form in FREE_TEXT:
            return same_text(prediction, sample.answer)
        return prediction == sample.answer

    def _rules_decide(self, sample: Sample) -> bool:
        """A loader's own `matches` may be strict on purpose, so nothing is added to it."""
        return sample.form in FREE_TEXT and type(self).matches is Questions.matches

    def is_judged(self, sample: Sample) -> bool:
        return sample.form in self.judged_forms

    async def judged(self, sample: Sample, prediction: str, judge: Chat) -> tuple[bool, str]:
        """The judge's verdict, and its whole reply."""
        text = self.prompt(
            "judge",
            question=quoted(sample.question),
            reference=quoted(sample.answer),
            answer=quoted(prediction),
        )
        verdict = await judge.ask(user(text), check=lambda r: read_verdict(r.text) is not None)
        return bool(read_verdict(verdict.text)), verdict.text

    def _judge_reads(self, sample: Sample, reply: Reply) -> bool:
        wanted = self.options.judge_unparsed and sample.form not in FREE_TEXT
        return wanted and bool(answers.visible(reply.text).strip())

    async def _read_by_judge(
        self, sample: Sample, reply: Reply, judge: Chat
    ) -> tuple[str | None, str]:
        options = sample.options or {"A": "yes", "B": "no"}
        text = self.prompt(
            "judge_reader",
            question=quoted(sample.question),
            options=listed(options),
            reply=quoted(answers.visible(reply.text)),
        )

        def readable(said: Reply) -> bool:
            stated = read_stated(said.text)
            return stated is not None and (stated == "NONE" or set(stated) <= set(options))

        said = await judge.ask(user(text), check=readable)
        letters = read_stated(said.text) or "NONE"
        if letters == "NONE" or (len(letters) > 1 and sample.form != "multi"):
            return None, said.text
        answer = options[letters] if sample.form == "yesno" else "".join(sorted(set(letters)))
        return answer, said.text

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        reads = self.options.judge_unparsed and sample.form not in FREE_TEXT
        return 1, int(reads or self.is_judged(sample))

    def reduce(self, records: Sequence[Record]) -> Summary:
        if self.options.confidence == "votes":
            confidence.give_vote_shares(scored(records))
        summary = super().reduce(records)
        if self._has_confidence:
            confidence.qualify_calibration(summary, records)
        if "baselines" not in summary:  # A loader may have its own `Mean("accuracy")`.
            summary["baselines"] = Accuracy().baselines(scored(records))
        return with_rule_counts(summary, records)

    @property
    def _has_confidence(self) -> bool:
        return bool(self.options.confidence) or not self.options.writes

    def further_metrics(self, records: Sequence[Record]) -> Mapping[str, Metric]:
        return {
            **({"accuracy_norm": ACCURACY_NORM} if self._by_text else {}),
            **(MAJORITY if has_repeated_verdicts(records) else {}),
            **super().further_metrics(records),
            **(confidence.ABSTENTION if self.options.abstain else {}),
            **(CALIBRATION if self._has_confidence else {}),
        }

    def judge_notes(self, records: Sequence[Record], scorer: str) -> list[str]:
        notes: list[str] = []
        if self.options.judge_unparsed:
            read = sum(record.get("rule") == "judge" for record in records)
            notes.append(Shareable(f"{read} replies that no rule could read went to {scorer}."))
        if any(record.get("form") in self.judged_forms for record in records):
            notes += super().judge_notes(records, scorer)
        return notes

    def report_tables(self, records: Sequence[Record]) -> Sequence[Table]:
        return [*confidence_charts(records), *confusion_tables(records)]

    def report_view(self, record: Record, transcript: Sequence[Call]) -> View | None:
        if self.options.writes or record["status"] != "ok":
            return super().report_view(record, transcript)
        return View(more=[likelihood.likelihood_table(record)])

    def methods_phrases(self) -> Sequence[str]:
        ours = tuple(f"{name} " for name in QuestionOptions.model_fields)
        others = [fact for fact in super().methods_phrases() if not fact.startswith(ours)]
        return [*others, *map(Shareable, self.options.phrases())]

    def rotate_options(self, sample: Sample) -> Sample | None:
        if sample.form not in LETTERED:
            return None
        moves = rotation(sample.question, sample.options)
        options = {moves[letter]: text for letter, text in sample.options.items()}
        answer = "".join(sorted(moves[letter] for letter in sample.answer))
        return (
            None if options == sample.options else replace(sample, options=options, answer=answer)
        )

    def stress_answer(self, record: Record) -> Hashable:
        """An option counts by its text, since its letter may have changed."""
        if record["prediction"] and record.get("form") in LETTERED:
            return frozenset(record["options"][letter] for letter in record["prediction"])
        return super().stress_answer(record)


class MultipleChoice(Questions):
    """Accuracy over lettered options. Give `form="multi"` where several may be right."""

    brief_rows = True

    def form_of(self, sample: Sample) -> str:
        return "choice"

    def metrics(self) -> Mapping[str, Metric]:
        return ACCURACY


class ShortAnswer(Questions):
    """Closed and open questions, scored together and apart."""

    brief_rows = True

    def metrics(self) -> Mapping[str, Metric]:
        return SHORT_ANSWER_SCORES

    def reduce(self, records: Sequence[Record]) -> Summary:
        return extended(super().reduce(records), closed_and_open(records))
