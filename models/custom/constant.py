"""TestModel, for checking data and settings with no weights and no server."""

from medgauge.models.base import Model, ModelSpec
from medgauge.models.families import Family
from medgauge.utils.types import Reply, Request


class ConstantModel(Model):
    def __init__(self, spec: ModelSpec, family: Family) -> None:
        self.identity = {"engine": "constant", "model": family.name}

    async def generate(self, request: Request) -> Reply:
        return Reply("A")
