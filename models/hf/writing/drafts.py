"""A reply while it is written. It is handed over with its last token, and so saved at once."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from medgauge.models.hf.chat import Codec, Prompt
from medgauge.models.local.batching import Call
from medgauge.models.local.replies import Step, has_stopped
from medgauge.utils.types import Finish


class Draft:
    def __init__(
        self,
        call: Call,
        prompt: Prompt,
        earlier: Iterable[int],
        limit: int,
        codec: Codec,
        stop_ids: Collection[int],
    ) -> None:
        """`earlier` has the tokens that the decoder sees before the reply."""
        self.call, self.request, self.prompt = call, call.request, prompt
        self.limit, self._codec, self._stop_ids = limit, codec, stop_ids
        self.seen = set(earlier)
        """What the repetition penalty counts."""
        self.generator: Any = None
        """Its own random stream, so that no other row of a batch changes what it draws."""
        self.tokens: list[int] = []
        self._steps: list[Step] = []

    @property
    def done(self) -> bool:
        return self.call.answered

    def add(self, token: int, step: Step | None) -> None:
        if token in self._stop_ids:
            return self._finish("stop")
        self.tokens.append(token)
        self.seen.add(token)
        if step:
            self._steps.append(step)
        if has_stopped(self.tokens, self.request.stop, self._codec.decode):
            return self._finish("stop")
        return self._finish("length") if len(self.tokens) >= self.limit else None

    def _finish(self, reason: Finish) -> None:
        reply = self._codec.reply(self.request, self.prompt, self.tokens, reason, self._steps)
        self.call.answer(reply)


def record(drafts: Sequence[Draft], tokens: Any, logits: Any) -> None:
    """Gives each unfinished draft its token. No temperature or penalty has changed `logits`."""
    steps = _steps(drafts, tokens, logits)
    for row, (draft, token) in enumerate(zip(drafts, tokens.tolist(), strict=True)):
        if not draft.done:
            draft.add(token, steps.get(row))


def _steps(drafts: Sequence[Draft], tokens: Any, logits: Any) -> dict[int, Step]:
    counts = {n: count for n, draft in enumerate(drafts) if (count := draft.request.top_logprobs)}
    if not counts:
        return {}
    logprobs = logits[list(counts)].log_softmax(-1)
    written = logprobs.gather(1, tokens[list(counts), None])[:, 0].tolist()
    top = logprobs.topk(min(max(counts.values()), logits.shape[1]))
    values, ids = top.values.tolist(), top.indices.tolist()
    return {
        row: Step(written[n], dict(zip(ids[n][:count], values[n][:count], strict=True)))
        for n, (row, count) in enumerate(counts.items())
    }
