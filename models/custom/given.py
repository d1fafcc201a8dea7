"""Replies that were made elsewhere, as a model."""

from collections.abc import Mapping

from medgauge.models.base import Model
from medgauge.utils.errors import CallFailed
from medgauge.utils.types import Reply, Request

ENGINE = "responses"


class GivenReplies(Model):
    answers_by_id = True

    def __init__(self, name: str, replies: Mapping[str, Reply], digest: str) -> None:
        """`replies` may be filled until the first call. `digest` is of what they are made from."""
        self.replies = replies
        self.identity = {"engine": ENGINE, "model": name, "replies": digest}

    async def generate(self, request: Request) -> Reply:
        if request.id not in self.replies:
            raise CallFailed("no response is given for it")
        return self.replies[request.id]
