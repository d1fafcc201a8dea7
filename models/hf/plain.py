"""The codec of a model that is given plain text, and the choice between it and a chat template."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from medgauge.models.families import Family
from medgauge.models.hf.chat import Codec
from medgauge.models.local.chats import texts_and_images
from medgauge.models.local.checkpoints import Checkpoint
from medgauge.models.local.continuations import Split, split
from medgauge.models.local.videos import with_marks
from medgauge.utils.errors import SettingsError
from medgauge.utils.types import Json, Request

QWEN_IMAGE = "<|vision_start|>{}<|vision_end|>"


def choose_codec(
    checkpoint: Checkpoint,
    processor: Any,
    family: Family,
    processor_args: Json,
    *,
    chat_template: bool | None,
) -> Codec:
    """`chat_template` is the flag. Any template of the family's is in the processor already."""
    kind: type[Codec] = Codec
    if not processor.chat_template:
        if chat_template:
            raise SettingsError(
                f"{checkpoint.path} has no chat template. Leave out --chat_template to give it "
                "plain text, or name its family with --model_name."
            )
        _require_language_model(checkpoint)
    if chat_template is False or not processor.chat_template:
        kind = PlainCodec
    return kind(processor, family, processor_args, has_encoder=checkpoint.has_encoder)


def _require_language_model(checkpoint: Checkpoint) -> None:
    """The library would load an encoder such as BERT, whose every token sees those after it."""
    from transformers.models.auto import modeling_auto as auto

    kind, config = checkpoint.model_type, checkpoint.config
    if checkpoint.takes_images or "auto_map" in config:
        return
    if checkpoint.has_encoder:
        writes = kind in auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES
    else:
        masked = kind in auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES and not config.get("is_decoder")
        writes = kind in auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and not masked
    if not writes:
        raise SettingsError(
            f"{checkpoint.path} is a {kind} checkpoint, which cannot continue a text. Use a "
            "decoder or an encoder-decoder model, or call this one from a model function."
        )


class PlainCodec(Codec):
    """Each request is one user turn, whose text is tokenised as it stands."""

    plain_text = True

    def text_of(self, request: Request) -> str:
        parts = [part for turn in with_marks(request).messages for part in texts_and_images(turn)]
        return "".join(part if isinstance(part, str) else self._image_mark for part in parts)

    def tokens(self, text: str) -> list[int]:
        if self.has_encoder:
            return list(self.tokenizer(text, verbose=False)["input_ids"])
        start = [] if self._has_start(text) else self._start
        return [*start, *super().tokens(text)]

    def _split(self, text: str, continuations: Sequence[str]) -> Split:
        return split(text, continuations, self._tokenise, plain=True)

    def _inputs(self, requests: Sequence[Request]) -> Any:
        return self._tensors([self.text_of(request) for request in requests], requests)

    @cached_property
    def _start(self) -> list[int]:
        """What the tokenizer puts before a text. An end token after it would end the document."""
        marked, bare = self.tokenizer.encode("a"), self._tokenise(["a"])[0]
        return list(marked[: marked.index(bare[0])])

    @cached_property
    def _image_mark(self) -> str:
        mark = getattr(self.processor, "image_token", None)
        if not mark:
            raise ValueError("this processor has no token that stands for an image in plain text")
        is_qwen = QWEN_IMAGE.partition("{}")[0] in self.media_tokens
        return QWEN_IMAGE.format(mark) if is_qwen else str(mark)

    @cached_property
    def _before_answer(self) -> str:
        return ""

    def _turn_closer(self, known: set[int]) -> list[int]:
        return []

    def _within_template(self, family: Family) -> Family:
        return family
