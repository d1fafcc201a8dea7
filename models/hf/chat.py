"""From requests to a checkpoint's tensors, and from its tokens back to text."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from medgauge.models.families import Family
from medgauge.models.local import videos
from medgauge.models.local.chats import shape, texts_and_images
from medgauge.models.local.continuations import Split, Tokens, apart, shared_length, split
from medgauge.models.local.replies import Step, cut_at_stop, spelled
from medgauge.utils.errors import SettingsError
from medgauge.utils.media import Image
from medgauge.utils.types import Finish, Json, Message, Reply, Request, Sampling, TokenLogprob, user

MEANINGFUL_TOKEN = re.compile(
    r"(?<![a-z])(think|thinking|thought|answer|box|bbox|point|quad|ref|tool_call|channel|message"
    r"|unused9[45])(?![a-z0-9])",
    re.IGNORECASE,
)
MEDIA_TOKEN = re.compile("image|img|video|vision|audio", re.IGNORECASE)
OPEN_THOUGHT = re.compile(r"<think>\s*\Z")
CLOSE_THOUGHT = "\n</think>\n\n"
NO_THOUGHT = "the continuations were scored as the final answer, with no thinking before it"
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


@dataclass(frozen=True)
class Item:
    """A request, as tensors of one row."""

    inputs: Any
    endings: list[Tokens]
    """Its continuations, if it asks for log-likelihoods."""
    prompt: Prompt
    images: Sequence[Image]
    has_video: bool

    @cached_property
    def tokens(self) -> list[int]:
        return list(self.inputs["input_ids"][0].tolist())

    @property
    def has_media(self) -> bool:
        return bool(self.images) or self.has_video

    def stems(self, *, apart: bool = False) -> list[Tokens]:
        """The continuations without their last tokens, less each with which another one begins.

        With `apart` those stay, and come first, for a model whose logits depend on what follows.
        """
        stems = dict.fromkeys(ending[:-1] for ending in self.endings)
        if apart:
            return sorted(stems, key=len)
        within = {stem[:n] for stem in stems for n in range(len(stem))}
        return [stem for stem in stems if stem not in within]


class Codec:
    plain_text = False

    def __init__(
        self, processor: Any, family: Family, processor_args: Json, *, has_encoder: bool = False
    ) -> None:
        self.processor, self.has_encoder = processor, has_encoder
        self.tokenizer = tokenizer = getattr(processor, "tokenizer", processor)
        self.takes_images = tokenizer is not processor
        # An encoder may count its positions from the first column.
        tokenizer.padding_side = "right" if has_encoder else "left"
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        self.max_pixels = processor_args.get("max_pixels")
        self.processor_args = self._with_pixel_limit(dict(processor_args))
        self.template_args = family.template_args
        self.family = self._within_template(family)
        added = tokenizer.added_tokens_decoder
        special = {n: token.content for n, token in added.items() if token.special}
        self.hidden_ids = {n for n, token in special.items() if not MEANINGFUL_TOKEN.search(token)}
        marks = [token.content for token in added.values() if self.takes_images]
        self.media_tokens = [m for m in marks if m[0] in "<[" and MEDIA_TOKEN.search(m)]

    def encode(self, requests: Sequence[Request]) -> tuple[Any, list[Prompt]]:
        """The batch's padded tensors, and each row's facts."""
        return self._padded([self.shaped(request) for request in requests])

    def encode_alone(self, request: Request) -> Item:
        request, notes = self.shaped(request)
        inputs, [prompt] = self._padded([(request, notes)])
        return Item(inputs, [], prompt, request.images, bool(request.videos))

    def _padded(self, shaped: Sequence[tuple[Request, list[str]]]) -> tuple[Any, list[Prompt]]:
        inputs = self._inputs([request for request, _ in shaped])
        sizes = iter(self._image_sizes(inputs))
        prompts = []
        for row, (request, notes) in enumerate(shaped):
            opening = self.opening(inputs["input_ids"][row])
            length = int(inputs["attention_mask"][row].sum())
            seen = tuple(islice(sizes, len(request.images)))
            whole = videos.with_video_sizes(request, seen, self.processor, self.max_pixels)
            prompts.append(Prompt(length, tuple(notes), whole, opening))
        return inputs, prompts

    def encode_choices(self, request: Request) -> Item:
        request, notes = self.shaped(request)
        parted = self.parted(request, notes)
        inputs = self._tensors([parted.text], [request])
        shape, length = inputs["input_ids"].shape, parted.kept(inputs["input_ids"][0].tolist())
        for name, value in inputs.items() if parted.taken else ():
            if getattr(value, "shape", ())[:2] == shape:
                inputs[name] = value[:, :length]
        prompt = Prompt(length, tuple(notes), tuple(self._image_sizes(inputs)), "")
        return Item(inputs, parted.endings, prompt, request.images, bool(request.videos))

    def encode_images(self, images: Sequence[Image]) -> Any:
        request = Request((user(*images, "."),), Sampling(1))
        return self._tensors([self.text_of(request)], [request])

    def parted(self, request: Request, notes: list[str]) -> Split:
        """The prompt and the continuations of a shaped request. It may add to `notes`."""
        text, lead, given = self.text_of(request), self._before_answer, request.continuations
        if lead.strip():
            text += lead
            notes.append(NO_THOUGHT)
        else:
            given = tuple(each if each[:1].isspace() else lead + each for each in given)
        return apart(text, given, self._tokenise) if self.has_encoder else self._split(text, given)

    def text_of(self, request: Request) -> str:
        """The prompt of a shaped request, with one mark for each image."""
        chat = []
        for message in videos.with_marks(request).messages:
            parts = [p if isinstance(p, str) else IMAGE for p in texts_and_images(message)]
            chat.append(self._chat_turn(message.role, *parts))
        return self._render(chat, add_generation_prompt=True)

    def tokens(self, text: str) -> list[int]:
        """Of a prompt, without the processor."""
        return self._tokenise([text])[0]

    def opening(self, prompt: Sequence[int]) -> str:
        return "".join(OPEN_THOUGHT.findall(self.tokenizer.decode(prompt[-PROMPT_TAIL:])))

    def reply(
        self,
        request: Request,
        prompt: Prompt,
        tokens: Sequence[int],
        finish: Finish,
        steps: Sequence[Step],
    ) -> Reply:
        """`steps` has an entry for each token, or none."""
        text = prompt.opening + self.decode(tokens)
        logprobs = spelled(tokens, steps, self.decode, self.tokenizer.decode) if steps else []
        if prompt.opening and request.top_logprobs:
            logprobs.insert(0, TokenLogprob(prompt.opening, 0.0))
        counts = prompt.length, len(tokens)
        reply = Reply(text, "", finish, *counts, prompt.image_sizes, prompt.notes)
        return cut_at_stop(replace(reply, logprobs=tuple(logprobs)), request.stop)

    def _inputs(self, requests: Sequence[Request]) -> Any:
        if any(request.videos for request in requests):
            return self._tensors([self.text_of(request) for request in requests], requests)
        padding: Json = {"padding": True}
        if self.takes_images:
            padding = {"processor_kwargs": padding | self.processor_args}
        return self.processor.apply_chat_template(
            [[self._turn(message) for message in request.messages] for request in requests],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            **padding,
            **self.template_args,
        )

    def _tensors(self, texts: Sequence[str], requests: Sequence[Request]) -> Any:
        """As `apply_chat_template` would make them, had it written these texts."""
        if not self.takes_images:
            rows = {"input_ids": [self.tokens(text) for text in texts]}
            if not all(rows["input_ids"]):
                raise ValueError("the prompt is empty")
            return self.tokenizer.pad(rows, return_tensors="pt", verbose=False)
        images = [[image.load() for image in request.images] for request in requests]
        return self.processor(
            text=list(texts),
            images=images if any(images) else None,
            padding=True,
            return_tensors="pt",
            **({"add_special_tokens": False} if self._has_start(texts[0]) else {}),
            **self.processor_args,
            **self._videos(requests),
        )

    def _videos(self, requests: Sequence[Request]) -> Json:
        given = [video for request in requests for video in request.videos]
        if not given:
            return {}
        read = (videos.decoded(video, self.processor, self.max_pixels) for video in given)
        pixels, metadata = map(list, zip(*read, strict=True))
        settings = {"do_sample_frames": False, "do_resize": False, "video_metadata": metadata}
        return {"videos": pixels, "videos_kwargs": settings}

    def _has_start(self, text: str) -> bool:
        return bool(self.tokenizer.bos_token) and text.startswith(self.tokenizer.bos_token)

    def _tokenise(self, texts: list[str]) -> list[list[int]]:
        return list(self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"])

    def _split(self, text: str, continuations: Sequence[str]) -> Split:
        return split(text, continuations, self._tokenise, plain=False)

    @cached_property
    def _before_answer(self) -> str:
        """What the template has between a prompt and its answer, which is unlikely without it.

        SmolVLM's writes a space, Qwen3's an empty thought, and gpt-oss's names a channel. Others
        open a thought in the prompt, which must then be closed.
        """
        question = self._chat_turn("user", "Alpha")
        prompt = self._render([question], add_generation_prompt=True)
        answered = self._rendered(question, self._chat_turn("assistant", "Gamma"))
        before, found, _ = answered.partition("Gamma")
        between = before[len(prompt) :] if found and before.startswith(prompt) else ""
        return CLOSE_THOUGHT if OPEN_THOUGHT.search(prompt) and not between.strip() else between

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
            return self._render(list(turns))
        except TemplateError:
            return ""

    def _render(self, chat: list[Json], **arguments: bool) -> str:
        render = self.processor.apply_chat_template
        return str(render(chat, tokenize=False, **arguments, **self.template_args))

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
