"""The open_clip engine, on tiny random-weight checkpoints in the authors' layout."""

import json
import re
import shutil

import numpy as np
import PIL.Image
import pytest
import safetensors.torch
import torch
import transformers
from sklearn.metrics import roc_auc_score

open_clip = pytest.importorskip("open_clip")

OPTIONS = ["lung", "liver", "brain scan", "bone"]
HEADER = "id,question,image,A,B,C,D,answer"


def own_text_tower(folder):
    return {"context_length": 8, "width": 16, "heads": 1, "layers": 1}


def bert_text_tower(folder):
    """As BiomedCLIP has."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *" ".join(OPTIONS).split()]
    transformers.BertTokenizer({word: n for n, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=len(words), num_hidden_layers=1, **sizes)
    config.initializer_range = 1.0
    transformers.BertModel(config).save_pretrained(folder / "bert")
    names = {"hf_model_name": str(folder / "bert"), "hf_tokenizer_name": str(folder)}
    return {**names, "hf_proj_type": "mlp", "hf_pooler_type": "mean_pooler", "context_length": 8}


@pytest.fixture(scope="module", params=[own_text_tower, bert_text_tower])
def checkpoint(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    torch.manual_seed(0)
    vision = {"image_size": 16, "patch_size": 8, "width": 16, "head_width": 16, "layers": 1}
    config = {"embed_dim": 16, "vision_cfg": vision, "text_cfg": request.param(folder)}
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    weights = open_clip.create_model(f"local-dir:{folder}").state_dict()
    safetensors.torch.save_file(weights, folder / "open_clip_model.safetensors")
    return folder


@pytest.fixture
def ask(command, checkpoint, tmp_path):
    colours = np.random.default_rng(0).integers(256, size=(6, 2, 2, 3), dtype="uint8")
    for n, pixels in enumerate(colours):
        PIL.Image.fromarray(pixels).resize((20, 20)).save(tmp_path / f"{n}.png")

    def run(*images, options=OPTIONS, answer="A", **settings):
        rows = [f"q{n},Item {n}?,{i},{','.join(options)},{answer}" for n, i in enumerate(images)]
        (tmp_path / "quiz.csv").write_text("\n".join([HEADER, *rows]))
        settings = {"model_name": "BiomedCLIP", "model_path": checkpoint} | settings
        return command(eval_datasets=tmp_path / "quiz.csv", **settings)

    return run


def similarities(run):
    rows = sorted(run.rows("quiz"), key=lambda row: row["id"])
    return np.array([re.findall(r"-?\d\.\d+", row["reasoning"]) for row in rows], dtype=float)


def test_it_chooses_as_open_clip_itself_does(ask, checkpoint, tmp_path):
    run = ask(*(f"{n}.png" for n in range(6)))
    model, prepare = open_clip.create_model_from_pretrained(f"local-dir:{checkpoint}")
    images = torch.stack([prepare(PIL.Image.open(tmp_path / f"{n}.png")) for n in range(6)])
    with torch.no_grad():
        tokens = open_clip.get_tokenizer(f"local-dir:{checkpoint}")(OPTIONS)
        seen, read, _ = model.eval()(images, tokens)
    expected = (seen @ read.T).numpy()
    assert similarities(run) == pytest.approx(expected, abs=2e-4)
    chosen = {row["id"]: row["prediction"] for row in run.rows("quiz")}
    assert chosen == {f"q{n}": "ABCD"[row.argmax()] for n, row in enumerate(expected)}
    assert any("did not read the question" in line for line in run.metrics("quiz")["warnings"])


def test_batched_equals_single_and_each_image_counts(ask, tmp_path):
    images = ["0.png", "0.png;1.png", "1.png"]
    batched = similarities(ask(*images))
    single = similarities(ask(*images, batch_size=1, output_path=tmp_path / "single"))
    assert batched == pytest.approx(single, abs=2e-4)
    assert abs(batched[0] - batched[2]).max() > 0.01
    assert batched[1] == pytest.approx((batched[0] + batched[2]) / 2, abs=2e-4)


def test_a_template_changes_what_is_compared(ask):
    plain = similarities(ask("0.png"))
    assert abs(plain - similarities(ask("0.png", engine_args='{"template": "scan {}"}'))).max() > 0
    assert ask("0.png", engine_args='{"template": "no option"}').code == 2


def test_options_that_are_cut_to_the_same_text_get_no_guess(ask):
    (row,) = ask("0.png", options=[f"{'lung ' * 9}{option}" for option in OPTIONS]).rows("quiz")
    assert row["status"] == "unparsed"
    assert any("was cut" in note for note in row["notes"])


@pytest.mark.parametrize(
    ("images", "kind"),
    [
        (["0.png", ""], {}),
        (["0.png"], {"answer": "AB"}),
        (["0.png"], {"options": [""] * 4, "answer": "yes"}),
        (["0.png"], {"options": [""] * 4, "answer": "a nodule"}),
    ],
)
def test_other_kinds_are_refused_before_it_loads(ask, monkeypatch, images, kind):
    monkeypatch.delattr(open_clip, "create_model_from_pretrained")
    run = ask(*images, **kind)
    assert run.code == 2
    assert "only questions that have an image and one right option" in " ".join(run.text.split())


@pytest.mark.parametrize("lost", ["the file", "one tensor"])
def test_missing_weights_stop_the_run(ask, checkpoint, tmp_path, lost):
    file = shutil.copytree(checkpoint, tmp_path / "copy") / "open_clip_model.safetensors"
    weights = {name: t.clone() for name, t in safetensors.torch.load_file(file).items()}
    file.unlink()
    if lost == "one tensor":
        del weights["visual.proj"]
        safetensors.torch.save_file(weights, file)
    run = ask("0.png", model_path=file.parent)
    assert (run.code, "Could not load" in run.text) == (3, True)


@pytest.mark.parametrize("checkpoint", [own_text_tower], indirect=True)
def test_findings_and_classes_get_an_auroc(ask, command, checkpoint, tmp_path):
    golds = [1, 0, 0, 1, 1, 0]
    rows = [f"q{n},{n}.png,{gold},{['lung', 'bone'][gold]}" for n, gold in enumerate(golds)]
    (tmp_path / "films.csv").write_text("\n".join(["id,image,bone,answer", *rows]))
    model, prepare = open_clip.create_model_from_pretrained(f"local-dir:{checkpoint}")
    images = torch.stack([prepare(PIL.Image.open(tmp_path / f"{n}.png")) for n in range(6)])
    for asked, other in [({"labels": "bone"}, "no bone"), ({"kind": "labels"}, "lung")]:
        with torch.no_grad():
            tokens = open_clip.get_tokenizer(f"local-dir:{checkpoint}")(["bone", other])
            seen, read, scale = model.eval()(images, tokens)
        expected = (scale * seen @ read.T).softmax(dim=1)[:, 0].tolist()
        settings = {"model_name": "BiomedCLIP", "model_path": checkpoint, **asked}
        for _ in ("asked", "replayed"):
            run = command(eval_datasets=tmp_path / "films.csv", **settings)
            scores = [row["label_scores"]["bone"] for row in run.rows("films")]
            assert scores == pytest.approx(expected, abs=1e-4)
            assert run.score("films", "macro_auroc") == pytest.approx(
                roc_auc_score(golds, expected)
            )
