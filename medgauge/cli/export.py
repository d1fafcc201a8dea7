"""The `export` command: the items as files, for a model that runs elsewhere."""

from collections.abc import Sequence

from medgauge.cli import terminal
from medgauge.cli.commands import BAD_INPUT
from medgauge.cli.flags import Parser
from medgauge.config.reading import read_settings
from medgauge.running.export import export


def parser() -> Parser:
    made = Parser(
        "export",
        "Writes each item's id and messages, without its gold answer. It takes the flags of a\n"
        "run, and uses those that choose the items and word the prompts.",
    )
    made.usage = "medgauge export --eval_datasets NAMES [flags]"
    made.add_settings()
    return made


def main(arguments: Sequence[str]) -> int:
    written, unavailable = export(read_settings(parser().values(arguments)))
    for file, count in written.items():
        terminal.show(f"{count:,} items are in {file}")
    terminal.show("Save the answers as a table of id and response, and score it with --responses.")
    if unavailable:
        terminal.error("\n".join(["Not exported, since the data could not be had.", *unavailable]))
    return BAD_INPUT if unavailable else 0
