"""An agent that works on a FHIR server in plain text, so that any engine can run it."""

import json
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from medgauge.benchmarks.interactive.fhir import FhirServer
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.turns import TURN_SCORES, TakesTurns, TurnOptions, spoken
from medgauge.metrics.scores import Mean, Metric
from medgauge.utils.errors import SettingsError
from medgauge.utils.types import (
    Chat,
    JsonValue,
    Outcome,
    Record,
    Replies,
    Reply,
    status_of,
    user,
)
from medgauge.utils.types.records import Call
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.views import Dialogue, Text, View

AGENT = """\
You carry out a clinician's task on a FHIR server, whose base URL is {base_url}
These are the functions that you can call:
{functions}

Each of your turns is exactly one of these three, with no other text.

GET url?name=value&name=value

POST url
a JSON object, on the following lines

FINISH([answer, answer])

FINISH ends the task. It takes a JSON list of the values that were asked for, with numbers as bare \
numbers, or an empty list if none were. You have {max_turns} turns, including that one.

Context: {context}
Task: {question}"""
PROMPTS = {
    "agent": AGENT,
    "agent_read": "{answer}\n\nCall FINISH if the task is done.",
    "agent_written": "The POST was accepted. Call FINISH if the task is done.",
    "agent_not_written": "Error: a POST needs a URL, and valid JSON on the following lines.",
}
SHOWN = 4000
"""Characters of a server's answer in the report. A search can give megabytes."""
_FENCE = re.compile(r"```(?:(?!GET|POST|FINISH)\w+(?=\s))?")
_FINISH = re.compile(r"FINISH\((.*)\)", re.DOTALL)


class Post(NamedTuple):
    url: str
    body: JsonValue


class Episode(list[Reply]):
    """The agent's turns, and what they came to."""

    def __init__(self) -> None:
        super().__init__()
        self.posts: list[Post] = []
        """Those that held JSON. None was sent."""
        self.answer: list[JsonValue] | None = None
        self.hit_limit = False
        self.verdict = Verdict("it gave no FINISH with a JSON list")

    @property
    def mentions_post(self) -> bool:
        return any("POST" in spoken(reply) for reply in self)


class Verdict(NamedTuple):
    fault: str | None
    """Why the task failed, if it did."""
    details: Mapping[str, JsonValue] = {}
    """Further keys for the row."""


class _Row(Record):
    task: str
    fault: str | None


class RecordAgentOptions(TurnOptions):
    fhir_url: str | None = None
    """The base URL of an agent benchmark's FHIR server, such as http://127.0.0.1:8080/fhir. It is
    only read, and no other address is reached. Default: none."""


class RecordAgent(TakesTurns):
    """A loader gives the functions and grades an episode. `data["context"]` goes with the task."""

    options: RecordAgentOptions
    max_turns = 8
    max_new_tokens = 2048
    brief_rows = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if self.options.fhir_url:
            self.server = FhirServer(self.options.fhir_url)
            self.hosts = [self.server.host]

    @abstractmethod
    def functions(self) -> str:
        """As the agent is shown them."""

    @abstractmethod
    async def grade(self, sample: Sample, episode: Episode, chat: Chat) -> Verdict:
        """Of an episode that finished. `self.server.search(chat, ...)` reads the record."""

    def check_items(self, samples: Sequence[Sample]) -> None:
        if not self.options.fhir_url:
            raise SettingsError(
                f"{self.name} works on a FHIR server, which you run yourself. Start it, and give "
                "its base URL with --fhir_url, such as http://127.0.0.1:8080/fhir."
            )

    def default_prompts(self) -> dict[str, str]:
        return dict(PROMPTS)

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        task = self.prompt(
            "agent",
            base_url=self.server.base,
            functions=self.functions(),
            max_turns=self.turn_limit,
            context=sample.data.get("context", ""),
            question=sample.question,
        )
        messages, episode = [user(task)], Episode()
        while True:
            episode.append(reply := await model.ask(*messages, stop=self.turn_ends))
            action = _FENCE.sub("", spoken(reply)).strip()
            # Half a URL would be another search.
            if reply.finish == "length" or not action.startswith(("GET", "POST")):
                break
            if len(episode) == self.turn_limit:
                episode.hit_limit = True
                break
            told = await self._act(action, episode, model)
            messages += [Reply(spoken(reply)).message, user(told)]
        finish = _FINISH.fullmatch(action)
        if finish and isinstance(answer := _parsed(finish[1]), list):
            episode.answer = answer
            episode.verdict = await self.grade(sample, episode, model)
        return episode

    async def _act(self, action: str, episode: Episode, model: Chat) -> str:
        if action.startswith("GET"):
            answer = await self.server.read(model, action.removeprefix("GET").strip())
            return self.prompt("agent_read", answer=answer)
        url, _, written = action.removeprefix("POST").partition("\n")
        if (body := _parsed(written)) is None:
            return self.prompt("agent_not_written")
        episode.posts.append(Post(url.strip(), body))
        return self.prompt("agent_written")

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        assert isinstance(replies, Episode)
        answered, (fault, details) = replies.answer is not None, replies.verdict
        posts = [post._asdict() for post in replies.posts]
        turns = {"mean_turns": len(replies), "hit_limit": float(replies.hit_limit)}
        return Outcome(
            status_of(replies[-1], answered=answered),
            json.dumps(replies.answer, ensure_ascii=False) if answered else None,
            fault is None,
            {**dict.fromkeys(self.success_keys(sample), float(fault is None)), **turns},
            {"task": sample.question, "fault": fault, "posts": posts, **details},
        )

    def success_keys(self, sample: Sample) -> Sequence[str]:
        """The scores in which the task counts."""
        return ["success_rate"]

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        return self.turn_limit, 0

    def metrics(self) -> Mapping[str, Metric]:
        done = Mean("success_rate", description="The share of tasks that were done correctly.")
        return {"success_rate": done, **TURN_SCORES}

    def comparison_settings(self) -> Mapping[str, JsonValue]:
        """The same records may be served at any address."""
        settings = super().comparison_settings()
        return {name: value for name, value in settings.items() if name != "fhir_url"}

    def report_view(self, record: Record, transcript: Sequence[Call]) -> View:
        row = cast(_Row, record)
        turns: list[tuple[str, str]] = []
        for call in transcript:
            sent = call["messages"][-1]["content"]
            if len(sent) > SHOWN and turns:
                sent = f"{sent[:SHOWN]}... (results.json has the rest)"
            turns += [("server", sent), ("agent", call["response"] or "")]
        (_, told), *turns = turns
        return View(
            item=[Text("Task", row["task"]), Text("What the agent was told", told, folded=True)],
            reply=[Dialogue(turns), Text("Why it failed", row["fault"])],
        )


def _parsed(text: str) -> JsonValue:
    try:
        value: JsonValue = json.loads(text)
        json.dumps(value, allow_nan=False)  # Python reads NaN and 1e999, which JSON lacks.
    except (ValueError, RecursionError):
        return None
    return value
