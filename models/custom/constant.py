"""TestModel, for checking data and settings with no weights and no server."""

from typing import get_args

from medgauge.models.base import Model, ModelSpec
from medgauge.models.families import Family
from medgauge.models.local.plain_text import plain_text_mark
from medgauge.utils.types import Capability, Reply, Request, TokenLogprob


class ConstantModel(Model):
    """It says "A", finds the first continuation the likeliest, and calls no tool."""

    honours = ("chat_template",)
    capabilities = get_args(Capability)

    def __init__(self, spec: ModelSpec, family: Family) -> None:
        self.plain_text = spec.options.chat_template is False
        self.identity = {"engine": "constant", "model": family.name, **plain_text_mark(self)}

    async def generate(self, request: Request) -> Reply:
        if request.continuations:
            return Reply("", loglikelihoods=[-1.0 - n for n in range(len(request.continuations))])
        if request.top_logprobs:
            return Reply("A", logprobs=[TokenLogprob("A", 0.0, {"A": 0.0})])
        return Reply("A")
