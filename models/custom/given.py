"""Replies that were made elsewhere, as a model."""

from collections.abc import Mapping

from medgauge.models.base import Model
from medgauge.utils.errors import CallFailed
from medgauge.utils.io.hashing import digest
from medgauge.utils.types import Reply, Request

ENGINE = "responses"


class GivenReplies(Model):
    answers_by_id = True

    def __init__(self, name: str, texts: Mapping[str, str]) -> None:
        self.texts = texts
        self.identity = {"engine": ENGINE, "model": name, "replies": digest(sorted(texts.items()))}

    async def generate(self, request: Request) -> Reply:
        if request.id not in self.texts:
            raise CallFailed("no response is given for it")
        return Reply(self.texts[request.id])
