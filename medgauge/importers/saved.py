"""What every importer needs: saved replies through the one loop, and into a result."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from medgauge.calls.conversation import Caller, Conversation
from medgauge.calls.retries import Gate, Stop
from medgauge.calls.store import CallStore
from medgauge.config.settings import Settings
from medgauge.models.base import Model
from medgauge.planning.loading import Dataset
from medgauge.planning.plan import Plan
from medgauge.results.folders import CALLS, Result
from medgauge.running import loop
from medgauge.running.provenance import make_result
from medgauge.utils.blocking import run_to_end
from medgauge.utils.io.hashing import digest
from medgauge.utils.types import Json, Message, Replies, Reply, Request, Sampling


@dataclass(frozen=True)
class SavedRun:
    """One model's replies to one benchmark."""

    model: str
    dataset: Dataset
    replies: Mapping[str, Replies]
    """By sample id, in the order of the benchmark's calls."""
    origin: Path
    folder: str = ""
    """Its run folder under --output_path, where one import holds several models."""
    grades: Mapping[str, Replies] = field(default_factory=dict)
    """The replies of the other program's judge, for a benchmark that has no score without one."""
    warnings: Sequence[str] = ()
    review: Callable[[Result], Result] | None = None
    """Sets the result beside the other program's own."""


def score_afresh(run: SavedRun, output: Path) -> Result:
    model = _SavedModel(run.model, run.replies)
    judge = _SavedModel("of the imported run", run.grades) if run.grades else None
    settings = Settings(
        eval_datasets=(run.dataset.benchmark.name,), model_path=run.model, output_path=str(output)
    )
    plan = Plan(settings, [run.dataset], model, judge, output)
    caller, grader = model.caller("model", output), judge.caller("judge", output) if judge else None
    started = time.monotonic()
    records = run_to_end(loop.run(plan.job(run.dataset), caller, grader, lambda attempt: None))
    result = make_result(plan, run.dataset, records, time.monotonic() - started)
    # Our prompts and sampling settings did not make these replies, so they are not recorded.
    unknown: Json = {key: {} for key in ("prompts", "sampling", "settings")}
    result = replace(result, run=result.run | unknown | {"imported_from": str(run.origin)})
    result.metrics["warnings"] += run.warnings
    return run.review(result) if run.review else result


class _SavedModel(Model):
    def __init__(self, name: str, replies: Mapping[str, Replies]) -> None:
        texts = {key: [reply.text for reply in said] for key, said in replies.items()}
        self.identity = {"engine": "imported", "model": name, "replies": digest(texts)}
        self.replies = replies

    def caller(self, role: str, output: Path) -> Caller:
        gate = Gate(self, 0, Stop(lambda reason: None))
        return _SavedCaller(role, gate, CallStore(output / CALLS), replies=self.replies)

    async def generate(self, request: Request) -> Reply:
        raise AssertionError("an import makes no model call")


@dataclass(kw_only=True)
class _SavedCaller(Caller):
    replies: Mapping[str, Replies]

    def conversation(self, sample_id: str, repeat: int, sampling: Sampling) -> Conversation:
        return _SavedConversation(self, sample_id, repeat, sampling, saved=self.replies[sample_id])


@dataclass(kw_only=True)
class _SavedConversation(Conversation):
    """It passes the call store by, whose keys need the images and would name our prompts."""

    saved: Replies

    async def ask(
        self,
        *messages: Message,
        choices: Mapping[str, str] | None = None,
        check: Callable[[Reply], bool] | None = None,
    ) -> Reply:
        self.replies.append(self.saved[len(self.replies)])
        return self.replies[-1]
