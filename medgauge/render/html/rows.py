"""A row as the report sees it: with the view that its kind saved, else the usual one."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from pydantic import TypeAdapter

from medgauge.results.rows import Rows
from medgauge.utils.types import Record
from medgauge.utils.types.views import Block, Text, View


@dataclass(slots=True)
class RowOfRun:
    run: str
    rows: Rows
    index: int
    brief: Record

    @property
    def outcome(self) -> str:
        """The status, or right or wrong where an answer was read and has a verdict."""
        if self.brief["status"] != "ok" or self.brief["correct"] is None:
            return self.brief["status"]
        return "right" if self.brief["correct"] else "wrong"

    def gist(self) -> Hashable:
        row = self.whole() if self.rows.has_views else self.brief
        if "report_view" in row and (own := _saved_view(row).gist) is not None:
            return own
        if row["correct"] is None:
            return next(iter(row["scores"].values()), None)
        # Two wordings of a free answer can both be right.
        return str(row["prediction"]) if "options" in row else row["correct"]

    def whole(self) -> Record:
        return self.rows.whole(self.index)


def view_of(row: Record) -> View:
    """With no part left out."""
    view = _saved_view(row)
    asked = [Text("Prompt", row["prompt"]), Text("Gold", _spelt_out(row, row["answer"]))]
    cut = row.get("images_cut")
    remarks = [
        Text("Not sent", f"the last {cut} image(s)" if cut else None),
        Text("Error", row.get("error")),
        Text("Engine notes", "\n".join(map(str, row.get("notes", ())))),
    ]
    reply = _usual_reply(row) if view.reply is None else view.reply
    return replace(view, item=asked if view.item is None else view.item, reply=[*reply, *remarks])


def _saved_view(row: Record) -> View:
    return _views().validate_python(row["report_view"]) if "report_view" in row else View()


@cache
def _views() -> TypeAdapter[View]:
    return TypeAdapter(View)


def _usual_reply(row: Record) -> Sequence[Block]:
    read = _spelt_out(row, row["prediction"])
    scores = ", ".join(f"{name} {value:.3f}" for name, value in row["scores"].items())
    return [
        Text("Raw reply", "(empty)" if row["response"] == "" and not read else row["response"]),
        Text("Answer read", read if "rule" in row or read != row["response"] else None),
        Text("Read by rule", row.get("rule") if read else None),
        Text("Confidence", f"{row['confidence']:.3f}" if "confidence" in row else None),
        Text("Judge", row.get("judge")),
        Text("Scores", scores if row["correct"] is None else None),
        Text("Reasoning", row.get("reasoning"), folded=True),
    ]


def _spelt_out(row: Record, answer: str | None) -> str | None:
    options = row.get("options")
    if options and isinstance(answer, str) and answer and set(answer) <= set(options):
        return "\n".join(f"{letter}. {options[letter]}" for letter in answer)
    return answer
