"""The commands, and their exit codes."""

from typing import NamedTuple

BAD_INPUT, INCOMPLETE, INTERRUPTED = 2, 3, 130
RESUME = "Every reply so far is saved. Run the same command again to resume."
MEND_FIRST = "Every reply so far is saved. The cause above will not pass until it is mended."


class Command(NamedTuple):
    module: str
    """In this folder, with `parser()` and `main(arguments)`. It is imported only when asked for."""
    summary: str


COMMANDS = {
    "list": Command("listing", "name the benchmarks and the model families"),
    "export": Command("export", "write the items as files, to be answered elsewhere"),
    "import": Command("importing", "score outputs that another program saved, with no model"),
    "compare": Command("compare", "compare runs item by item"),
    "audit": Command("audit", "test a judge on a benchmark's own items"),
    "review": Command("review", "have a person mark judged rows, and correct the score"),
}
