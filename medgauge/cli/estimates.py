"""The tokens and the cost at the end of a dry run."""

from collections.abc import Mapping

from medgauge.cli.terminal import show, show_table
from medgauge.running.dry_run import Estimate, Forecast

ROUGH = (
    "These figures are rough. Prompts are counted as a token for four bytes, which can be a third "
    "off for English, and several times off for other languages and for images. A judge's prompt "
    "and a dialogue's later turns are guesses. The higher end has every reply reach its token "
    "limit, and leaves out replies that are asked for again."
)
FROM_SAVED = "Where replies are saved, their token counts correct the figures."
UNSEEN = "Run with --limit 20 first, and the token counts of those replies will correct them."


def show_estimates(forecasts: Mapping[str, Forecast], max_cost: float | None) -> None:
    rows = [(name, *each) for name, one in forecasts.items() for each in one.estimates.items()]
    if not rows:
        return
    headings = ["Benchmark", "Role", "Prompt tokens", "Completion tokens", "Cost"]
    show_table(headings, [[name, role, *_cells(each)] for name, role, each in rows])
    if priced := [each for _, _, each in rows if each.cost is not None]:
        usual, most = (sum(getattr(each, end) for each in priced) for end in ("cost", "most_cost"))
        unpriced = dict.fromkeys(role for _, role, each in rows if each.cost is None)
        without = f", without the {' and the '.join(unpriced)}" if unpriced else ""
        show(f"Estimated cost: {_money(usual)} to {_money(most)}{without}.")
        if max_cost is not None and max_cost < most:
            end, stops = ("lower", "will probably") if max_cost < usual else ("higher", "may")
            show(
                f"--max_cost {max_cost:g} is below the {end} end, so the run {stops} stop early. "
                "With --batch_api, it also takes more rounds, each of up to 24 hours."
            )
    seen = all(each.completion_tokens is not None for _, _, each in rows)
    show(f"{ROUGH} {FROM_SAVED if seen else UNSEEN}")


def _cells(each: Estimate) -> list[str]:
    written = f"up to {each.most_completion_tokens:,}"
    if each.completion_tokens is not None:
        written = f"{each.completion_tokens:,}, {written}"
    cost = "no prices"
    if each.cost is not None and each.most_cost is not None:
        cost = f"{_money(each.cost)} to {_money(each.most_cost)}"
    return [f"{each.prompt_tokens:,}", written, cost]


def _money(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 0.1 else f"{amount:.2g}"
