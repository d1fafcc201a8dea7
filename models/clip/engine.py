"""open_clip models, which write no text: they choose the option that is nearest to the image."""

import gc
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from medgauge.models.base import ModelSpec
from medgauge.models.families import Family
from medgauge.models.local.batching import BatchedModel, Call
from medgauge.models.local.checkpoints import hub_file
from medgauge.models.local.devices import choose_device, named
from medgauge.models.local.fingerprints import fingerprint
from medgauge.utils.errors import CallFailed, ImageError, RunStopped, SettingsError
from medgauge.utils.extras import require_extra
from medgauge.utils.types import Reply, Request

log = logging.getLogger(__name__)

CONFIG = "open_clip_config.json"
DEFAULT_ROWS = 32
ONLY_CHOICES = "open_clip answers only questions that have an image and one right option."
ZERO_SHOT = "open_clip chose the option nearest to the image, and did not read the question"


class ClipModel(BatchedModel):
    honours = ("device", "batch_size", "engine_args")

    def __init__(self, spec: ModelSpec, family: Family) -> None:
        super().__init__()
        arguments = dict(spec.options.engine_args)
        self.template = str(arguments.pop("template", "{}"))
        if arguments or "{}" not in self.template:
            raise SettingsError(
                'open_clip takes only --engine_args \'{"template": "a photo of {}"}\', '
                "in which {} stands for the option."
            )
        require_extra("open_clip", "open_clip", family.name)
        self.name, revision = _find(spec.path or "")
        self.device = choose_device(spec.options.device, "cuda")
        self.max_rows = spec.options.batch_size or DEFAULT_ROWS
        self.token_budget = 2**31
        self.concurrency = spec.concurrency or 2 * self.max_rows
        self.identity = {
            "engine": "open_clip",
            "model": spec.path,
            "revision": revision,
            "template": self.template,
        }
        self.model: Any = None

    def cannot_take(self, form: str, images: int) -> str | None:
        if form == "choice" and images:
            return None
        return f"{ONLY_CHOICES} Choose such items with --ids, or a model that writes text."

    def load(self) -> None:
        import open_clip

        try:
            # Unlike open_clip's other constructors, this one refuses to run with random weights.
            model, self.prepare = open_clip.create_model_from_pretrained(
                self.name, device=self.device
            )
            self.tokenize = open_clip.get_tokenizer(self.name)
        except (OSError, ValueError, RuntimeError, ImportError) as error:
            raise RunStopped(f"Could not load {self.name}: {error}") from error
        self.model = model.eval()
        log.info("Running %s on %s.", self.name, named(w.device for w in model.parameters()))

    def unload(self) -> None:
        import torch

        self.model = None
        gc.collect()
        torch.cuda.empty_cache()

    def run_batch(self, calls: Sequence[Call]) -> None:
        import torch

        pixels = {}
        for call in calls:
            try:
                if not (call.request.images and call.request.choices):
                    raise CallFailed(ONLY_CHOICES)
                pixels[call] = [self.prepare(image.load()) for image in call.request.images]
            except (CallFailed, ImageError) as error:
                call.answer(error)
        if not pixels:
            return
        with torch.inference_mode():
            batch = torch.stack([image for images in pixels.values() for image in images])
            seen = self.model.encode_image(batch.to(self.device), normalize=True)
            shares = seen.split([len(images) for images in pixels.values()])
            for call, share in zip(pixels, shares, strict=True):
                call.answer(self._choose(call.request, share.mean(dim=0)))

    def _choose(self, request: Request, image: Any) -> Reply:
        texts = [self.template.replace("{}", option) for option in request.choices.values()]
        tokens = self.tokenize(texts)
        nearness = self.model.encode_text(tokens.to(self.device), normalize=True) @ image
        best = int(nearness.argmax())
        notes = [ZERO_SHOT]
        if len(request.images) > 1:
            notes.append("the images' embeddings were averaged")
        # The tokenizer cuts silently: a full text stays the same when more is added.
        if (tokens == self.tokenize([f"{text} more" for text in texts])).all(dim=1).any():
            notes.append("an option was cut to the model's text length")
        if (tokens == tokens[best]).all(dim=1).sum() > 1 or nearness.isnan().any():
            return Reply("", notes=[*notes, "the model cannot tell the nearest options apart"])
        scores = zip(request.choices, nearness.tolist(), strict=True)
        shown = ", ".join(f"{letter} {score:.4f}" for letter, score in scores)
        shares = (self.model.logit_scale.exp() * nearness).cpu().double().softmax(dim=0).tolist()
        return Reply(
            f"Answer: {list(request.choices)[best]}",
            f"similarity: {shown}",
            notes=notes,
            scores=dict(zip(request.choices, shares, strict=True)),
        )


def _find(path: str) -> tuple[str, str]:
    """open_clip's name for the checkpoint, and its revision."""
    folder = Path(path).expanduser()
    if (folder / CONFIG).is_file():
        return f"local-dir:{folder}", fingerprint(folder)
    if folder.exists():
        raise SettingsError(f"{path} has no {CONFIG}, so it is not an open_clip checkpoint.")
    repo = path.removeprefix("hf-hub:")
    return f"hf-hub:{repo}", hub_file(repo, CONFIG, path).parent.name
