"""The tested model is a doctor, and other models know the case."""

from collections.abc import Mapping, Sequence
from typing import Literal

from medgauge.benchmarks.kinds.consultation import endings
from medgauge.benchmarks.kinds.consultation.prompts import ORDER, consultation_prompts
from medgauge.benchmarks.kinds.consultation.talk import (
    DOCTOR,
    EXAMINER,
    MEASUREMENT,
    PATIENT,
    SUMMARISER,
    Talk,
    Turn,
    as_seen_by,
)
from medgauge.benchmarks.kinds.consultation.views import consultation_view
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.questions.forms import gold_of
from medgauge.benchmarks.kinds.questions.prompts import listed
from medgauge.benchmarks.kinds.turns import TURN_SCORES, TakesTurns, spoken
from medgauge.benchmarks.kinds.written.base import warn_of_cut_replies
from medgauge.metrics import answers
from medgauge.metrics.parsing.verdicts import quoted, read_verdict
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.stats.baselines import Accuracy
from medgauge.metrics.stats.summary import Summary
from medgauge.utils.errors import CallFailed, DataError
from medgauge.utils.types import (
    Chat,
    Message,
    Outcome,
    Record,
    Replies,
    Reply,
    status_of,
    system,
    user,
)
from medgauge.utils.types.records import Call
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable
from medgauge.utils.types.views import View

Control = Literal["opening", "whole_case", "summary"]
OPEN_ACCURACY = Mean(
    "open_accuracy", description="Accuracy when the closing question is asked without its options."
)


class Consultation(TakesTurns):
    """A sample's `data` holds, under each role's name, the text that this role alone is told.

    docs/how-to/run-a-consultation.md describes the endings and the controls.
    """

    ending: endings.Ending = "diagnosis"
    model_roles: Sequence[str] = [PATIENT]
    max_turns = 20
    max_new_tokens = 200
    role_max_new_tokens = {PATIENT: 200, MEASUREMENT: 200, SUMMARISER: 512}
    brief_rows = True
    remembers: bool = True
    """Whether the other roles hear the whole talk, or only the doctor's last turn."""
    controls: Mapping[str, Control] = {}
    """The variants in which something else takes the place of the talk."""

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.control = self.controls.get(self.variant)
        self.needs_judge = self.ending == "diagnosis"
        if self.control and self.ending == "diagnosis":
            raise DataError(f"{self.name}: `controls` need the ending choice or questions.")
        if self.control == "summary":
            self.model_roles = [*self.model_roles, SUMMARISER]
        elif self.control:
            self.model_roles = [PATIENT] * self._greets

    @property
    def turn_limit(self) -> int:
        return 0 if self.control in ("opening", "whole_case") else super().turn_limit

    @property
    def _greets(self) -> bool:
        return "greeting" in self.prompts and self.control != "whole_case"

    @property
    def _closing_forms(self) -> Sequence[str]:
        """The headline's comes last, so that its reply is the row's `response`."""
        return [form for form in ("open", "choice") if f"closing_{form}" in self.prompts]

    def default_prompts(self) -> dict[str, str]:
        return consultation_prompts(self.ending, orders_tests=MEASUREMENT in self.model_roles)

    def checked(self, sample: Sample) -> Sample:
        if not sample.answer:
            raise DataError("the gold answer is blank")
        for role in {PATIENT, *self.model_roles} - {SUMMARISER}:
            if not isinstance(sample.data.get(role), str):
                raise DataError(f"what the {role} knows must be given as text in data[{role!r}]")
        if self.ending == "diagnosis" and sample.options:
            raise DataError('a case with options needs the ending "choice" or "questions"')
        form = "open" if self.ending == "diagnosis" else "choice"
        sample.settle(form, gold_of(sample, sample.answer, form, 2))
        return sample

    # Solve

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        talk = Talk()
        talk.say(EXAMINER, self.prompt("start"))
        if self._greets:
            talk.say(DOCTOR, self.prompt("greeting"))
            await self._answer(sample, talk, model)
        await self._converse(sample, talk, model)
        if not talk.answers:
            await self._close(sample, talk, model)
        return talk

    async def _converse(self, sample: Sample, talk: Talk, model: Chat) -> None:
        limit, ended = self.turn_limit, False
        while talk.taken < limit and not ended:
            talk.taken += 1
            must_diagnose = self.ending == "diagnosis" and talk.taken == limit
            if self.ending == "diagnosis":
                note = "last_turn" if must_diagnose else "turn"
                talk.say(EXAMINER, self.prompt(note, turn=talk.taken, max_turns=limit))
            reply = await model.ask(*self._doctor_sees(sample, talk.turns), stop=self.turn_ends)
            talk.append(reply)
            ended = endings.ends_talk(self.ending, sample, reply)
            if ended or must_diagnose:
                talk.closing.append({"speaker": DOCTOR, "text": spoken(reply)})
            else:
                talk.say(DOCTOR, spoken(reply))
                await self._answer(sample, talk, model)
        talk.hit_limit = not ended
        if self.ending == "diagnosis":
            talk.answers["open"] = talk[-1]
        elif self.ending == "choice" and ended and spoken(talk[-1]):
            talk.answers["choice"] = talk[-1]

    def _doctor_sees(self, sample: Sample, turns: Sequence[Turn]) -> list[Message]:
        """Of the case, only the question, the options and the doctor's own part can get in here."""
        told = self.prompt(
            DOCTOR,
            question=sample.question,
            options=listed(sample.options),
            known=sample.data.get(DOCTOR, ""),
            max_turns=self.turn_limit or 1,
        )
        first, *rest = as_seen_by(DOCTOR, turns, named=self._names_speakers)
        return [system(told), self.turn(first.text, sample.images), *rest]

    @property
    def _names_speakers(self) -> bool:
        return len(set(self.model_roles) - {SUMMARISER}) > 1

    def listener(self, turn: str) -> str:
        """The role that answers a turn of the doctor's."""
        return MEASUREMENT if ORDER in turn and MEASUREMENT in self.model_roles else PATIENT

    async def _answer(self, sample: Sample, talk: Talk, model: Chat) -> None:
        role = self.listener(talk.turns[-1]["text"])
        turns = talk.turns if self.remembers else talk.turns[-1:]
        told = system(self.prompt(role, known=sample.data[role]))
        heard = as_seen_by(role, turns, named=self._names_speakers)
        talk.say(role, await _says(model.role(role), told, *heard))

    async def _close(self, sample: Sample, talk: Talk, model: Chat) -> None:
        """Each closing question is asked apart, and without the turn that ended the talk."""
        case = await self._case(sample, talk, model)
        for form in self._closing_forms:
            options = listed(sample.options) if form == "choice" else ""
            text = self.prompt(f"closing_{form}", question=sample.question, options=options)
            asked: Turn = {"speaker": EXAMINER, "text": f"{case or ''}\n\n{text}".strip()}
            if case is None:
                messages = self._doctor_sees(sample, [*talk.turns, asked])
            else:
                messages = [self.turn(asked["text"], sample.images)]
            talk.answers[form] = reply = await model.ask(*messages, stop=self.turn_ends)
            talk.append(reply)
            talk.closing += [asked, {"speaker": DOCTOR, "text": spoken(reply)}]

    async def _case(self, sample: Sample, talk: Talk, model: Chat) -> str | None:
        """What a control shows in place of the talk."""
        if self.control == "summary":
            said = "\n".join(turn["text"] for turn in talk.turns if turn["speaker"] == PATIENT)
            asked = user(self.prompt("summary", statements=said))
            known = await _says(model.role(SUMMARISER), asked)
        elif self.control and not self._greets:
            known = sample.data.get(PATIENT if self.control == "whole_case" else DOCTOR, "")
        else:
            return None
        return self.prompt("case", known=known)

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        judge_calls = sum(name in self.prompts for name in ("judge", "judge_extract"))
        return self.turn_limit + len(self._closing_forms), judge_calls

    def most_role_calls(self, sample: Sample) -> Mapping[str, int]:
        heard = self.turn_limit + self._greets - (self.ending == "diagnosis")
        return {role: 1 if role == SUMMARISER else heard for role in self.model_roles}

    # Score

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        assert isinstance(replies, Talk)
        reply = replies.answers[sample.form]
        details: dict[str, object] = {"form": sample.form}
        details["dialogue"] = [*replies.turns[1:], *replies.closing]
        if any(turn.finish == "length" for turn in replies):
            details["cut_short"] = True
        if sample.form == "choice":
            reading = endings.read_option(sample, reply)
            prediction, details["rule"] = reading.value, reading.rule
        else:
            prediction = endings.diagnosis_in(spoken(reply))
        scores = {"accuracy": float(prediction == sample.answer)}
        try:
            if judge and sample.form == "open" and prediction:
                right, details["judge"] = await self.judged(sample, spoken(reply), judge)
                scores["accuracy"] = float(right)
            elif judge and sample.form == "choice":
                named = await self._extracted(replies.answers["open"], judge)
                right, details["open_prediction"] = False, named
                if named:
                    right, details["judge"] = await self.judged(sample, named, judge)
                scores["open_accuracy"] = float(right)
        except CallFailed as error:
            details |= {"judge": error.last_reply, "error": str(error)}
            return Outcome("judge_failed", prediction, details=details)
        if self.turn_limit:
            scores |= {"mean_turns": replies.taken, "hit_limit": float(replies.hit_limit)}
        status = status_of(reply, answered=prediction is not None)
        return Outcome(status, prediction, bool(scores["accuracy"]), scores, details)

    async def _extracted(self, reply: Reply, judge: Chat) -> str | None:
        """The one thing that a free answer settles on. The judge does not see the gold for this."""
        if not spoken(reply):
            return None
        named = await _says(judge, user(self.prompt("judge_extract", answer=quoted(spoken(reply)))))
        return None if answers.normalise(named) in ("none", "several") else named

    def is_judged(self, sample: Sample) -> bool:
        """For `audit`, whose probes are made from a gold in words."""
        return sample.form == "open"

    async def judged(self, sample: Sample, prediction: str, judge: Chat) -> tuple[bool, str]:
        """The judge's verdict, and its whole reply."""
        gold = sample.options.get(sample.answer, sample.answer)
        fields = {"question": sample.question, "reference": gold, "answer": prediction}
        text = self.prompt("judge", **{name: quoted(value) for name, value in fields.items()})
        said = await judge.ask(user(text), check=lambda reply: _verdict(reply) is not None)
        return bool(_verdict(said)), said.text

    def metrics(self) -> Mapping[str, Metric]:
        return {
            "accuracy": Accuracy(),
            **({"open_accuracy": OPEN_ACCURACY} if "open" in self._closing_forms else {}),
            **(TURN_SCORES if self.turn_limit else {}),
        }

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary = super().reduce(records)
        warn_of_cut_replies(summary, records, "consultations had turns that")
        return summary

    def judge_notes(self, records: Sequence[Record], scorer: str) -> list[str]:
        asked = any("judge" in record or "open_accuracy" in record["scores"] for record in records)
        if asked or self.needs_judge:
            return super().judge_notes(records, scorer)
        return [Shareable("open_accuracy needs a judge. The free answers are saved for one.")]

    def report_view(self, record: Record, transcript: Sequence[Call]) -> View:
        return consultation_view(record, transcript)


async def _says(chat: Chat, *messages: Message) -> str:
    """A role that refuses or stays silent fails the item, since that is not the doctor's fault."""
    return spoken(await chat.ask(*messages, check=lambda reply: bool(spoken(reply))))


def _verdict(reply: Reply) -> bool | None:
    """Small judges answer a bare yes or no, whatever they are asked."""
    bare = {"yes": True, "no": False}.get(answers.normalise(spoken(reply)))
    return read_verdict(reply.text) if bare is None else bare
