"""What is on disk of a job, from before its upload until its answers are in the call store."""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from medgauge.models.api.batches import Line, Sent, answer_line
from medgauge.models.base import Model
from medgauge.utils.errors import RunStopped
from medgauge.utils.io.files import write_bytes
from medgauge.utils.io.hashing import digest

FOLDER = "batches"
"""In the call store's."""


@dataclass
class Job:
    name: str = field(default_factory=lambda: f"medgauge-{uuid.uuid4().hex[:16]}")
    lines: dict[str, Sent] = field(default_factory=dict)
    """By call key, which is their `custom_id`. A line leaves once its answer has been used."""
    most_prompt: int = 0
    most_completion: int = 0
    """The tokens that it can come to."""
    files: list[str] = field(default_factory=list)
    """Still at the provider, the uploaded one first."""
    asked_at: float = 0.0
    """When the provider was last asked to create it."""
    batch: str | None = None
    ended: str | None = None
    """Its last status, once the answers are on disk."""

    @property
    def upload_name(self) -> str:
        return f"{self.name}.jsonl"


_JOB = TypeAdapter(Job)


class Journal:
    """One model's jobs. Only the process that has claimed the folder writes in it."""

    def __init__(self, calls: Path, model: Model) -> None:
        self.folder = calls / FOLDER / digest(model.identity)[:16]
        self._places: dict[str, dict[str, int]] = {}

    def read(self) -> Iterator[Job]:
        for path in sorted(self.folder.glob("*.json")):
            try:
                yield _JOB.validate_json(path.read_bytes())
            except ValidationError:
                raise RunStopped(
                    f"{path} is damaged. Delete it, and its calls will be paid for again."
                ) from None

    def path(self, job: Job) -> Path:
        return self.folder / f"{job.name}.json"

    def write(self, job: Job) -> None:
        write_bytes(self.path(job), [_JOB.dump_json(job)])

    def remove(self, job: Job) -> None:
        self._answers(job).unlink(missing_ok=True)
        self.path(job).unlink(missing_ok=True)
        self._places.pop(job.name, None)

    def save_answers(self, job: Job, lines: Iterable[bytes]) -> None:
        write_bytes(self._answers(job), lines)

    def answers(self, job: Job) -> Iterator[tuple[str, int, Line]]:
        """Each with its call key and its offset."""
        if not self._answers(job).exists():
            return
        with self._answers(job).open("rb") as file:
            place = 0
            for written in file:
                if found := answer_line(written):
                    yield found[0], place, found[1]
                place += len(written)

    def answer(self, job: Job, key: str) -> Line | None:
        if job.name not in self._places:
            self._places[job.name] = {name: place for name, place, _ in self.answers(job)}
        if (place := self._places[job.name].get(key)) is None:
            return None
        with self._answers(job).open("rb") as file:
            file.seek(place)
            found = answer_line(file.readline())
        return found and found[1]

    def _answers(self, job: Job) -> Path:
        return self.folder / f"{job.name}.answers"
