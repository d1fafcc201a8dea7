"""A slide's row in results.json, and how the report shows it."""

from typing import TypedDict, cast

from medgauge.utils.types import Finish, Record, Status
from medgauge.utils.types.views import Table, TableRow, Text, View


class TaskResult(TypedDict):
    status: Status
    finish: Finish
    response: str
    paper: list[list[str]] | None
    corrected: list[list[str]] | None
    """The keys of the items that were kept. None where the reply does not cover the slide."""
    dropped: int


class SlideRecord(Record):
    slide_text: str
    concepts: list[dict[str, str]]
    triples: list[dict[str, str]]
    tasks: dict[str, TaskResult]


def slide_view(record: Record) -> View:
    row = cast(SlideRecord, record)
    terms = [TableRow(concept["term"], [concept["category"]]) for concept in row["concepts"]]
    return View(
        item=[Text("Slide text", row["slide_text"])],
        reply=[
            Table("", ["Concept", "Category"], terms) if terms else Text("Concepts", "(none kept)"),
            Text("Triples", "\n".join(f"{t['s']} → {t['p']} → {t['o']}" for t in row["triples"])),
            *(
                Text(f"Raw reply: {name}", task["response"], folded=True)
                for name, task in row["tasks"].items()
            ),
            Text("Last prompt", row["prompt"], folded=True),
        ],
        gist=repr(sorted(row["tasks"]["concepts"]["corrected"] or ())),
        large_images=True,
    )
