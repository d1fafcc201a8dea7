"""The part of vLLM's interface that medgauge calls, over a tiny transformers model.

It follows our reading of vLLM 0.35's source, and so tests our side alone.
"""

import sys
from dataclasses import dataclass, field
from types import SimpleNamespace

from tests.support.tiny_architectures import token_logprobs

IMAGE_TOKENS = 3
"""What each image adds to a prompt. The stand-in puts them first, and shows it no pixels."""


@dataclass
class SamplingParams:
    max_tokens: int
    temperature: float
    detokenize: bool
    output_kind: str
    top_p: float = 1.0
    repetition_penalty: float = 1.0
    seed: int | None = None
    stop_token_ids: list[int] = field(default_factory=list)
    logprobs: int | None = None
    logprob_token_ids: list[int] | None = None
    prompt_logprobs: int | None = None
    prompt_logprob_start: int | None = None
    skip_reading_prefix_cache: bool | None = None


class Engine:
    errored = False

    def __init__(self, network, words, context):
        self.network, self.words, self.renderer = network, words, self
        self.model_config = SimpleNamespace(max_model_len=context, dtype="torch.float32")
        self.asked, self.written = [], 0

    async def render_cmpl_async(self, prompts, tokenising):
        (prompt,) = prompts
        self.rendered = prompt
        images = prompt.get("multi_modal_data", {}).get("image", [])
        return [{"prompt_token_ids": [0] * IMAGE_TOKENS * len(images) + prompt["prompt_token_ids"]}]

    async def render_chat_async(self, chats, template, tokenising):
        ids = self.words.apply_chat_template(chats[0], **template.chat_template_kwargs)["input_ids"]
        return chats, [{"prompt_token_ids": ids}]

    async def generate(self, prompt, wanted, request_id):
        self.asked.append(wanted)
        ids = prompt["prompt_token_ids"]
        if len(ids) >= self.model_config.max_model_len:
            raise ValueError("The decoder prompt is longer than the maximum model length")
        output = SimpleNamespace(token_ids=[], logprobs=[], finish_reason=None)
        result = SimpleNamespace(prompt_token_ids=ids, outputs=[output], prompt_logprobs=None)
        if wanted.prompt_logprobs is not None:
            start, places = wanted.prompt_logprob_start, token_logprobs(self.network, ids)
            assert start < len(ids) - 1
            scored = [_named(places[n], [ids[n + 1]]) for n in range(start, len(ids) - 1)]
            result.prompt_logprobs = [None] * (start + 1) + scored
        while not output.finish_reason:
            self._write(ids, output, wanted)
            # vLLM joins the steps that its reader has not kept up with.
            due = wanted.output_kind == "cumulative" and len(output.token_ids) % 4 == 0
            if due or output.finish_reason:
                yield result

    def _write(self, ids, output, wanted):
        place = token_logprobs(self.network, ids + output.token_ids)[-1]
        token, self.written = int(place.argmax()), self.written + 1
        rivals = wanted.logprob_token_ids or place.topk(wanted.logprobs or 0).indices.tolist()
        output.token_ids.append(token)
        output.logprobs.append(_named(place, [token, *rivals]))
        if token in wanted.stop_token_ids:
            output.finish_reason = "stop"
        elif len(output.token_ids) == wanted.max_tokens:
            output.finish_reason = "length"

    def shutdown(self):
        pass


def _named(place, tokens):
    return {token: SimpleNamespace(logprob=float(place[token])) for token in tokens}


def install(monkeypatch, engine):
    def error(name):
        return {name: type(name, (Exception,), {})}

    kinds = SimpleNamespace(CUMULATIVE="cumulative", FINAL_ONLY="final")
    modules = {
        "vllm.exceptions": error("VLLMValidationError"),
        "vllm.v1.engine.exceptions": error("EngineDeadError") | error("EngineGenerateError"),
        "vllm.renderers": {"ChatParams": SimpleNamespace, "TokenizeParams": lambda *_, **__: None},
        "vllm.sampling_params": {"SamplingParams": SamplingParams, "RequestOutputKind": kinds},
        "vllm.engine.arg_utils": {"AsyncEngineArgs": dict},
        "vllm.v1.engine.async_llm": {
            "AsyncLLM": SimpleNamespace(from_engine_args=lambda _: engine)
        },
    }
    for name, members in modules.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**members))
    monkeypatch.setattr("medgauge.models.vllm.engine.check_arguments", lambda given: None)
