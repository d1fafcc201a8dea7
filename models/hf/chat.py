"""From requests to a checkpoint's tensors, and from its tokens back to text."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from medgauge.models.families import Family
from medgauge.models.local.chats import shape, texts_and_images
from medgauge.utils.errors import SettingsError
from medgauge.utils.types import Json, Message, Request

MEANINGFUL_TOKEN = re.compile(
    r"(?<![a-z])(think|thinking|thought|answer|box|bbox|point|quad|ref|tool_call|channel|message"
    r"|unused9[45])(?![a-z0-9])",
    re.IGNORECASE,
)
MEDIA_TOKEN = re.compile("image|img|video|vision|audio", re.IGNORECASE)
OPEN_THOUGHT = re.compile(r"<think>\s*\Z")
PROMPT_TAIL = 8
IMAGE = {"type": "image"}


@dataclass(frozen=True)
class Prompt:
    """What is known of one row of a batch before its reply."""

    length: int
    notes: Sequence[str]
    image_sizes: Sequence[Sequence[int]]
    opening: str
    """A think tag that the template has already opened. The reply is unreadable without it."""


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    """Of the tokens with which both begin."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))


class Codec:
    def __init__(self, processor: Any, family: Family, processor_args: Json) -> None:
        self.processor = processor
        self.tokenizer = tokenizer = getattr(processor, "tokenizer", processor)
        self.takes_images = tokenizer is not processor
        tokenizer.padding_side = "left"
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        self.processor_args = self._with_pixel_limit(dict(processor_args))
        self.template_args = family.template_args
        self.family = self._within_template(family)
        added = tokenizer.added_tokens_decoder
        special = {n: token.content for n, token in added.items() if token.special}
        self.hidden_ids = {n for n, token in special.items() if not MEANINGFUL_TOKEN.search(token)}
        marks = [token.content for token in added.values() if self.takes_images]
        self.media_tokens = [m for m in marks if m[0] in "<[" and MEDIA_TOKEN.search(m)]

    def encode(self, requests: Sequence[Request]) -> tuple[Any, list[Prompt]]:
        """The batch's tensors, padded on the left, and each row's facts."""
        shaped = [self.shaped(request) for request in requests]
        padding: Json = {"padding": True}
        if self.takes_images:
            padding = {"processor_kwargs": padding | self.processor_args}
        inputs = self.processor.apply_chat_template(
            [[self._turn(message) for message in request.messages] for request, _ in shaped],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            **padding,
            **self.template_args,
        )
        sizes = iter(self._image_sizes(inputs))
        prompts = []
        for row, (request, notes) in enumerate(shaped):
            tail = self.tokenizer.decode(inputs["input_ids"][row, -PROMPT_TAIL:])
            opening = "".join(OPEN_THOUGHT.findall(tail))
            length = int(inputs["attention_mask"][row].sum())
            seen = tuple(islice(sizes, len(request.images)))
            prompts.append(Prompt(length, tuple(notes), seen, opening))
        return inputs, prompts

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode([n for n in tokens if n not in self.hidden_ids]))

    def stop_ids(self, configured: Collection[int]) -> set[int]:
        """With those of the checkpoint's config, all that end a reply."""
        return (known := self._known_stops(configured)) | set(self._turn_closer(known))

    def end_of_turn(self, configured: Collection[int]) -> str | None:
        """The token that closes the template's replies, if nothing else makes it a stop token."""
        closer = self._turn_closer(self._known_stops(configured))
        return str(self.tokenizer.convert_ids_to_tokens(closer[0])) if closer else None

    def _known_stops(self, configured: Collection[int]) -> set[int]:
        named = map(self.tokenizer.get_vocab().get, self.family.stop) if self.family.stop else ()
        return {n for n in (*configured, self.tokenizer.eos_token_id, *named) if n is not None}

    def _turn_closer(self, known: set[int]) -> list[int]:
        """What follows a reply may depend on whether another turn comes.

        Phi-3 adds its end of text only after the last. gpt-oss closes the last with a token of
        its own, and earlier ones as it closes a thought. GLM just starts the next turn.
        """
        dialogue = [self._chat_turn("user", "Alpha"), self._chat_turn("assistant", "Gamma")]
        last = self._marks_after_reply(*dialogue)
        earlier = self._marks_after_reply(*dialogue, self._chat_turn("user", "Beta"))
        closing = last[: shared_length(last, earlier)] or last or earlier
        return closing[:1] if known.isdisjoint(closing) else []

    def _marks_after_reply(self, *turns: Json) -> list[int]:
        between = self._rendered(*turns).partition("Gamma")[2].partition("Beta")[0]
        added = self.tokenizer.added_tokens_decoder
        tokens = self.tokenizer.encode(between, add_special_tokens=False)
        marks = [(n, added[n].content) for n in tokens if n in added]
        return [
            n
            for n, mark in marks
            if mark.strip() and mark in between and not MEANINGFUL_TOKEN.search(mark)
        ]

    def shaped(self, request: Request) -> tuple[Request, list[str]]:
        request, notes = shape(request, self.family)
        messages = tuple(
            Message(m.role, tuple(self._defused(p) if isinstance(p, str) else p for p in m.parts))
            for m in request.messages
        )
        if messages != request.messages:
            notes.append("a space was put into text that the model would take for an image")
        return replace(request, messages=messages), notes

    def _defused(self, text: str) -> str:
        for token in self.media_tokens:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text

    def _turn(self, message: Message) -> Json:
        given = texts_and_images(message)
        parts = [p if isinstance(p, str) else IMAGE | {"image": p.load()} for p in given]
        return self._chat_turn(message.role, *parts)

    def _chat_turn(self, role: str, *parts: str | Json) -> Json:
        if not self.takes_images:
            return {"role": role, "content": "".join(p for p in parts if isinstance(p, str))}
        content = [{"type": "text", "text": p} if isinstance(p, str) else p for p in parts]
        return {"role": role, "content": content}

    def _within_template(self, family: Family) -> Family:
        """Templates refuse, drop or reorder what they cannot take, so each is tried out."""
        turn = self._chat_turn
        question = turn("user", IMAGE, "Beta")
        system = self._rendered(turn("system", "Alpha"), question)
        dialogue = self._rendered(turn("user", "Alpha"), turn("assistant", "Gamma"), question)
        before = self._rendered(turn("user", IMAGE, "Alpha", "Beta"))
        between = self._rendered(turn("user", "Alpha", IMAGE, "Beta"))
        return replace(
            family,
            system_turn=family.system_turn and "Alpha" in system,
            one_turn=family.one_turn or not all(word in dialogue for word in ("Alpha", "Gamma")),
            images_first=family.images_first or before == between,
        )

    def _rendered(self, *turns: Json) -> str:
        from jinja2 import TemplateError

        try:
            chat = list(turns)
            return str(
                self.processor.apply_chat_template(chat, tokenize=False, **self.template_args)
            )
        except TemplateError:
            return ""

    def _with_pixel_limit(self, arguments: Json) -> Json:
        """Several releases ignore `max_pixels` in a call. All of them act on `size`."""
        if limit := arguments.pop("max_pixels", None):
            images = self.processor.image_processor
            if not hasattr(images, "merge_size"):
                raise SettingsError("This model's processor has no --max_pixels. Leave it out.")
            least = min(images.size["shortest_edge"], limit // 4)
            arguments["size"] = {"shortest_edge": least, "longest_edge": limit}
        return arguments

    def _image_sizes(self, inputs: Any) -> list[tuple[int, int]]:
        if "image_grid_thw" not in inputs:
            return []
        patch = self.processor.image_processor.patch_size
        return [(w * patch, h * patch) for _, h, w in inputs["image_grid_thw"].tolist()]
