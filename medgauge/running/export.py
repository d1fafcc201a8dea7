"""`export`: each item's request as the loop would send it, for a model that runs elsewhere."""

import logging
import mimetypes
import tempfile
from collections.abc import Iterator
from pathlib import Path

from medgauge.calls.store import CallStore
from medgauge.config.settings import Settings
from medgauge.planning.loading import Dataset
from medgauge.planning.plan import Plan, plan_export
from medgauge.results.layout import CALLS, ITEM_IMAGES, ITEMS
from medgauge.results.writing import check_writable, writing_in
from medgauge.running import loop
from medgauge.running.callers import make_callers
from medgauge.running.evaluation import restrict_folder
from medgauge.utils.blocking import run_to_end
from medgauge.utils.errors import SettingsError
from medgauge.utils.io.files import json_line, write_bytes
from medgauge.utils.io.hub import turn_off_telemetry
from medgauge.utils.media import Image
from medgauge.utils.types import JsonValue, Message, Part, Request
from medgauge.utils.types.records import MODEL

log = logging.getLogger(__name__)


def export(settings: Settings) -> tuple[dict[Path, int], list[str]]:
    """How many items each file holds, and the steps to get the data that could not be had."""
    turn_off_telemetry()
    with tempfile.TemporaryDirectory(prefix="medgauge-") as scratch:
        plan = plan_export(settings, Path(scratch))
        check_writable(plan.output)
        restrict_folder(plan.output, plan.restriction)
        written = {}
        for dataset in plan.datasets:
            file = plan.output / dataset.name / ITEMS
            requests = run_to_end(_requests(plan, dataset, Path(scratch)))
            with writing_in(file.parent):
                write_bytes(file, _lines(requests, file.parent))
            written[file] = len(requests)
            for gap in dataset.gaps:
                log.info("%s is partial: %s.", dataset.name, gap)
            if dataset.benchmark.restricted:
                log.warning("Warning: %s holds restricted data. Guard it as you do the data.", file)
        return written, list(plan.unavailable)


async def _requests(plan: Plan, dataset: Dataset, scratch: Path) -> list[Request]:
    found: dict[str, Request] = {}

    def watch(attempt: loop.Attempt) -> None:
        asked = attempt.conversation.requests(MODEL)
        if len(asked) != 1 or asked[0].needs - {"images"}:
            raise SettingsError(
                f"Item {attempt.sample.id} of {dataset.name} is not one request of text and "
                "images, so it cannot be exported."
            )
        found[attempt.sample.id] = asked[0]

    callers = make_callers(plan.participants, CallStore(scratch / CALLS))
    await loop.run(loop.Job.of(plan, dataset), callers, watch)
    return [found[sample.id] for sample in dataset.samples]


def _lines(requests: list[Request], folder: Path) -> Iterator[bytes]:
    saved: dict[str, str] = {}

    def part(given: Part) -> JsonValue:
        if not isinstance(given, Image):
            return {"type": "text", "text": str(given)}
        # The file's own name and metadata may give the answer away, or name a patient.
        if (name := given.digest()[:24]) not in saved:
            mime, data = given.encoded()
            saved[name] = f"{ITEM_IMAGES}/{name}{mimetypes.guess_extension(mime)}"
            write_bytes(folder / saved[name], [data])
        return {"type": "image", "path": saved[name]}

    def turn(message: Message) -> JsonValue:
        content = list(map(part, message.parts)) if message.images else message.text
        return {"role": message.role, "content": content}

    for request in requests:
        yield json_line({"id": request.id, "messages": list(map(turn, request.messages))}) + b"\n"
