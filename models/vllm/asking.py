"""One request to a running vLLM engine: for a written reply, or for log-likelihoods."""

import asyncio
import math
import uuid
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from medgauge.models.families import Family
from medgauge.models.hf.chat import Codec, Prompt
from medgauge.models.local import videos
from medgauge.models.local.chats import texts_and_images
from medgauge.models.local.continuations import Tokens
from medgauge.models.local.replies import Step, has_stopped
from medgauge.utils.errors import CallFailed
from medgauge.utils.types import Finish, Json, Message, Reply, Request

FINISHES: dict[str, Finish] = {"stop": "stop", "length": "length"}
MOST_NAMED_TOKENS = 256
"""vLLM's limit on `logprob_token_ids`."""


@dataclass(frozen=True)
class Asker:
    engine: Any
    codec: Codec
    family: Family
    stop_ids: list[int]
    max_pixels: int | None = None

    async def write(self, request: Request) -> Reply:
        from vllm.sampling_params import RequestOutputKind

        sampling, kinds = request.sampling, RequestOutputKind
        results = self._generate(
            await self._prompt(request),
            max_tokens=sampling.max_new_tokens,
            temperature=sampling.temperature,
            top_p=sampling.top_p,
            repetition_penalty=sampling.repetition_penalty,
            seed=sampling.seed if sampling.temperature else None,
            stop_token_ids=self.stop_ids,
            logprobs=request.top_logprobs or None,
            # vLLM's own stop texts need its detokenizer, and count in leading white space.
            output_kind=kinds.CUMULATIVE if request.stop else kinds.FINAL_ONLY,
        )
        seen = 0
        async with aclosing(results):  # Which aborts a request that has not ended.
            async for result in results:
                (output,) = result.outputs
                tokens = list(output.token_ids)[: -1 if output.finish_reason == "stop" else None]
                for end in range(seen + 1, len(tokens) + 1) if request.stop else ():
                    if has_stopped(tokens[:end], request.stop, self.codec.decode):
                        return self._reply(request, result, tokens[:end], "stop")
                seen = len(tokens)
        return self._reply(request, result, tokens, _finish(output))

    def _reply(self, request: Request, result: Any, tokens: list[int], finish: Finish) -> Reply:
        places = result.outputs[0].logprobs[: len(tokens)] if request.top_logprobs else []
        steps = [
            _step(place, token, request.top_logprobs)
            for place, token in zip(places, tokens, strict=False)
        ]
        read = result.prompt_token_ids
        prompt = Prompt(len(read), (), (), self.codec.opening(read))
        return self.codec.reply(request, prompt, tokens, finish, steps)

    async def score(self, request: Request) -> Reply:
        notes: list[str] = []
        parted = self.codec.parted(request, notes)
        prompt, endings = self.codec.tokens(parted.text), parted.endings
        prompt, images = prompt[: parted.kept(prompt)], await self._media(request)
        if max(map(len, endings)) == 1 and len(endings) <= MOST_NAMED_TOKENS:
            length, sums = await self._next_tokens(prompt, images, [each[0] for each in endings])
        else:
            # The first fills the prefix cache, from which the others read the prompt.
            length, first = await self._ending(prompt, images, endings[0])
            others = await asyncio.gather(*(self._ending(prompt, images, e) for e in endings[1:]))
            sums = [first, *(total for _, total in others)]
        if any(map(math.isnan, sums)):
            raise CallFailed("the logits are not numbers. Try --dtype bfloat16 or float32")
        return Reply("", "", "stop", length, notes=notes, loglikelihoods=tuple(sums))

    async def _next_tokens(
        self, prompt: list[int], images: Json, tokens: list[int]
    ) -> tuple[int, list[float]]:
        """The prompt's length with its images, and the figure of each token after it."""
        given = await self._rendered(prompt, images)
        result = await self._one_token(given, logprob_token_ids=sorted(set(tokens)))
        (place,) = result.outputs[0].logprobs
        return len(result.prompt_token_ids), [place[token].logprob for token in tokens]

    async def _ending(self, prompt: list[int], images: Json, ending: Tokens) -> tuple[int, float]:
        """Images add tokens to the prompt, so the ending is counted from the end."""
        given = await self._rendered([*prompt, *ending], images)
        length = len(given["prompt_token_ids"]) - len(ending)
        if tuple(given["prompt_token_ids"][length:]) != ending:
            raise CallFailed("vLLM's processor changed the tokens of a continuation")
        result = await self._one_token(
            given,
            prompt_logprobs=0,
            prompt_logprob_start=length - 1,
            skip_reading_prefix_cache=False,
        )
        places = zip(result.prompt_logprobs[length:], ending, strict=True)
        return length, math.fsum(place[token].logprob for place, token in places)

    async def _one_token(self, prompt: Any, **wanted: Any) -> Any:
        from vllm.sampling_params import RequestOutputKind

        final = RequestOutputKind.FINAL_ONLY
        results = self._generate(prompt, max_tokens=1, temperature=0, output_kind=final, **wanted)
        result = [each async for each in results][-1]
        _finish(result.outputs[0])
        return result

    def _generate(self, prompt: Any, **settings: Any) -> Any:
        from vllm.sampling_params import SamplingParams

        # vLLM would drop the special tokens that mark a box or a thought.
        parameters = SamplingParams(detokenize=False, **settings)
        return self.engine.generate(prompt, parameters, uuid.uuid4().hex)

    async def _prompt(self, request: Request) -> Any:
        from vllm.renderers import ChatParams

        if self.codec.plain_text or request.videos:  # Its chat takes a video only as a URL.
            tokens = self.codec.tokens(self.codec.text_of(request))
            return await self._rendered(tokens, await self._media(request))
        family = self.family
        template = ChatParams(
            chat_template=family.template,
            chat_template_content_format="openai" if family.template else "auto",
            chat_template_kwargs={"add_generation_prompt": True, **family.template_args},
        )
        chat = await asyncio.to_thread(_chat, request.messages)
        render = self.engine.renderer.render_chat_async
        _, (prompt,) = await render([chat], template, self._tokenising())
        return prompt

    async def _media(self, request: Request) -> Json:
        """As the fields of a prompt."""
        has_any = request.images or request.videos
        return await asyncio.to_thread(self._decoded, request) if has_any else {}

    def _decoded(self, request: Request) -> Json:
        images = {"image": [image.load() for image in request.images]} if request.images else {}
        if not request.videos:
            return {"multi_modal_data": images}
        read = (videos.decoded(v, self.codec.processor, self.max_pixels) for v in request.videos)
        unsampled = {"do_sample_frames": False}
        clips = [(pixels, metadata | unsampled) for pixels, metadata in read]
        # Qwen2.5-VL reads its rate here. The frames have their final size, and images have not.
        settings = {**unsampled, "fps": request.videos[0].fps, "do_resize": bool(images)}
        return {"multi_modal_data": {**images, "video": clips}, "mm_processor_kwargs": settings}

    async def _rendered(self, tokens: list[int], images: Json) -> Any:
        render = self.engine.renderer.render_cmpl_async
        (prompt,) = await render([{"prompt_token_ids": tokens, **images}], self._tokenising())
        return prompt

    def _tokenising(self) -> Any:
        """The template, or our codec, has written the special tokens."""
        from vllm.renderers import TokenizeParams

        return TokenizeParams(self.engine.model_config.max_model_len, add_special_tokens=False)


def _finish(output: Any) -> Finish:
    if output.finish_reason not in FINISHES:
        raise CallFailed(f"vLLM broke off the reply ({output.finish_reason})")
    return FINISHES[output.finish_reason]


def _step(place: Any, token: int, count: int) -> Step:
    """vLLM lists the written token beside the likeliest ones."""
    ranked = sorted(place, key=lambda rival: -place[rival].logprob)[:count]
    return Step(place[token].logprob, {rival: place[rival].logprob for rival in ranked})


def _chat(messages: Sequence[Message]) -> list[Json]:
    return [{"role": turn.role, "content": _content(turn)} for turn in messages]


def _content(message: Message) -> str | list[Json]:
    parts = texts_and_images(message)
    if not message.images:
        return message.text
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_pil", "image_pil": part.load()}
        for part in parts
    ]
