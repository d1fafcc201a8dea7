"""OpenAI's routes for files and batch jobs. Each method makes its requests once."""

import json
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from medgauge.models.api.connection import Answer, Connection
from medgauge.models.api.errors import Meaning, error_in, read_error
from medgauge.models.api.refusals import Refusals
from medgauge.utils.errors import RunStopped, TransientError, Unsupported
from medgauge.utils.types import Json

MOST_LINES = 50_000
MOST_BYTES = 200 * 10**6
ROUTE = "/v1/chat/completions"
PAGE = "100"
TRANSFER_SECONDS = 3600.0
QUEUE_FULL = "token_limit_exceeded"

T = TypeVar("T", bound=BaseModel)


class QueueFull(Exception):
    """The provider's cap on queued tokens leaves no room for the job."""


class NotFound(RunStopped):
    """The provider has no such route, file or job."""


class _Counts(BaseModel):
    completed: int = 0
    failed: int = 0


class _Reason(BaseModel):
    code: str | None = None
    message: str | None = None


class _Reasons(BaseModel):
    data: list[_Reason] | None = None


class Batch(BaseModel):
    id: str
    status: str
    input_file_id: str | None = None
    output_file_id: str | None = None
    error_file_id: str | None = None
    request_counts: _Counts | None = None
    errors: _Reasons | None = None

    @property
    def has_ended(self) -> bool:
        return self.status in ("completed", "failed", "expired", "cancelled")

    @property
    def lines_done(self) -> int:
        counts = self.request_counts or _Counts()
        return counts.completed + counts.failed

    @property
    def result_files(self) -> list[str]:
        return [file for file in (self.output_file_id, self.error_file_id) if file]

    @property
    def reasons(self) -> str:
        given = (self.errors and self.errors.data) or ()
        return "; ".join(dict.fromkeys(f"{each.code}: {each.message}" for each in given))


class File(BaseModel):
    id: str
    filename: str | None = None
    status: str | None = None

    @property
    def is_ready(self) -> bool:
        """Azure reads a file in before a job may use it."""
        return self.status not in ("pending", "running")


class _Page(BaseModel):
    data: list[Json]
    has_more: bool | None = None


@dataclass(frozen=True)
class Sent:
    """How a line was written, which a later process needs in order to read its answer."""

    fields: Json
    """Those that we chose. The user's own may hold a key."""
    notes: list[str]


class Line(NamedTuple):
    """The answer to one request of a job."""

    status: int
    body: Any


def request_line(name: str, body: Json) -> bytes:
    line = {"custom_id": name, "method": "POST", "url": ROUTE, "body": body}
    return json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def answer_line(written: bytes) -> tuple[str, Line] | None:
    """With its `custom_id`. None if it is damaged."""
    try:
        line = json.loads(written)
        if response := line.get("response"):
            body = response.get("body") or {"error": line.get("error") or "an empty answer"}
            return str(line["custom_id"]), Line(int(response["status_code"]), body)
        return str(line["custom_id"]), Line(200, {"error": line["error"] or "no answer"})
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return None


@dataclass(frozen=True)
class BatchRoutes:
    """A method raises TransientError where it may be tried again, and else RunStopped."""

    connection: Connection
    refusals: Refusals

    async def check(self) -> None:
        try:
            await self._ask(_Page, "GET", "batches", query={"limit": "1"})
        except NotFound as error:
            raise Unsupported(
                f"{error} It seems to take no batch jobs. Leave out --batch_api, or set batch_api "
                "only for the roles in --roles whose provider takes them."
            ) from None

    async def upload(self, name: str, content: IO[bytes]) -> File:
        content.seek(0)
        form = {"purpose": (None, b"batch"), "file": (name, content, "application/jsonl")}
        answer = await self.connection.send("POST", "files", TRANSFER_SECONDS, form=form)
        return _as(File, self._body(answer, "POST files"))

    async def file(self, file: str) -> File:
        return await self._ask(File, "GET", f"files/{file}")

    async def files_named(self, name: str) -> list[str]:
        listed = self._listed(File, "files", {"purpose": "batch"})
        return [file.id async for file in listed if file.filename == name]

    async def create(self, file: str, name: str) -> Batch:
        body = {
            "input_file_id": file,
            "endpoint": ROUTE,
            "completion_window": "24h",
            "metadata": {"medgauge": name},
        }
        return await self._ask(Batch, "POST", "batches", body=body)

    async def made_from(self, file: str) -> Batch | None:
        listed = self._listed(Batch, "batches", {})
        return await anext((batch async for batch in listed if batch.input_file_id == file), None)

    async def batch(self, batch: str) -> Batch:
        return await self._ask(Batch, "GET", f"batches/{batch}")

    async def download(self, file: str, into: IO[bytes]) -> None:
        into.seek(0)
        into.truncate()
        path = f"files/{file}/content"
        answer = await self.connection.send("GET", path, TRANSFER_SECONDS, into=into)
        self._body(answer, f"GET {path}")

    def without_keys(self, downloaded: IO[bytes]) -> Iterator[bytes]:
        """Its lines, as they may be saved."""
        downloaded.seek(0)
        hide = self.connection.endpoint.secrets.hidden_in
        for line in downloaded:
            yield hide(line.decode(errors="replace").rstrip("\r\n")).encode() + b"\n"

    async def delete(self, file: str) -> None:
        answer = await self.connection.send("DELETE", f"files/{file}", self.refusals.spec.timeout)
        if answer.status != 404:
            self._body(answer, f"DELETE files/{file}")

    async def _listed(self, kind: type[T], path: str, query: Mapping[str, str]) -> AsyncIterator[T]:
        query = {**query, "limit": PAGE}
        while True:
            page = await self._ask(_Page, "GET", path, query=query)
            for each in page.data:
                yield _as(kind, each)
            if not (page.has_more and page.data):
                return
            query["after"] = page.data[-1]["id"]

    async def _ask(
        self,
        kind: type[T],
        method: str,
        path: str,
        body: Json | None = None,
        query: Mapping[str, str] | None = None,
    ) -> T:
        seconds = self.refusals.spec.timeout
        answer = await self.connection.send(method, path, seconds, body=body, query=query)
        return _as(kind, self._body(answer, f"{method} {path}"))

    def _body(self, answer: Answer, asked: str) -> Any:
        if 200 <= answer.status < 300 and not error_in(answer.body):
            return answer.body
        error = read_error(answer.status, answer.body, "", answer.retry_after)
        if QUEUE_FULL in error.clues:
            raise QueueFull(self.refusals.said(error))
        meaning = error.meaning(images=False)
        said = f"{self.connection.endpoint.shown} refused {asked} ({self.refusals.said(error)})."
        if meaning is Meaning.NOT_SERVED or error.status == 501:
            raise NotFound(said)
        if meaning in (Meaning.WRONG_KEY, Meaning.NO_CREDIT, Meaning.THROTTLED, Meaning.TRANSIENT):
            raise self.refusals.failure(error, meaning)
        raise RunStopped(f"{said} Mend that, or leave out --batch_api.")


def _as(kind: type[T], body: object) -> T:
    try:
        return kind.model_validate(body)
    except ValidationError:
        raise TransientError("the server's answer is not one of the Batch API") from None
