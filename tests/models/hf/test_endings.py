"""Where a reply ends, what may shape it, and when an earlier release's replies are of no use."""

import pytest

from tests.support.tiny_checkpoints import edit_json, reciting, template, tokenizer
from tests.support.tiny_checkpoints_runs import ask, model_at, request

END = "<|endoftext|>"
MARKS = ("<|start|>", "<|end|>", "<|last|>", "<|user|>", "</answer>")
USUAL_KEYS = {"engine", "model", "revision", "dtype", "processor"}
WHY = request("Why?", max_new_tokens=16)


def chat_words(reply, before_user="", last=""):
    """Its prompts end in `=`. `reply` is an assistant's turn, and `last` follows a whole chat."""
    words = tokenizer(*MARKS)
    words.chat_template = (
        "{% for m in messages %}{% if m.role == 'assistant' %}"
        + reply.replace("{}", "{{ m.content }}")
        + f"{{% else %}}{before_user}{{{{ m.content }}}}{{% endif %}}{{% endfor %}}"
        + f"{{% if add_generation_prompt %}}={{% else %}}{last}{{% endif %}}"
    )
    return words


@pytest.mark.parametrize(
    ("turns", "closer"),
    [
        (("<|start|>{}<|end|>\n", "<|start|>"), "<|end|>"),
        (("{} \n<|end|>",), "<|end|>"),
        (("{}</answer><|end|>",), "<|end|>"),
        (("{}<|end|>\n", "<|user|>", END), "<|end|>"),
        (("{}", "<|user|>"), "<|user|>"),
        (("{}{{ '<|last|>' if loop.last else '<|end|>' }}",), "<|last|>"),
    ],
)
def test_a_reply_ends_where_the_template_closes_a_turn(tmp_path, turns, closer):
    model = model_at(reciting(tmp_path, chat_words(*turns), *"=C", closer, *"Why?", END))
    [reply] = ask(model, WHY)
    assert (reply.text, reply.finish, model.identity["end_of_turn"]) == ("C", "stop", closer)


@pytest.mark.parametrize(
    ("turns", "configured"),
    [
        (("{}<|end|>",), ["<|end|>"]),
        (("{}" + END, "<|user|>"), []),
        (("{}<|end|>" + END,), []),
        (("{}\n", "### User: "), []),
        (("{}{{ '<|last|>' if loop.last else '<|end|>' }}",), ["<|last|>"]),
    ],
)
def test_a_checkpoint_that_ended_rightly_keeps_its_saved_replies(tmp_path, turns, configured):
    words = chat_words(*turns)
    ends = words.convert_tokens_to_ids([END, *configured])
    model = model_at(reciting(tmp_path, words, *"=C", "<|start|>", *"D", END, eos_token_id=ends))
    assert model.identity.keys() == USUAL_KEYS
    assert ask(model, WHY)[0].text == "CD"


def heparin(folder, **generation):
    words = tokenizer()
    words.chat_template = template() + "Heparin="
    return reciting(folder, words, *"=Heparin", END, **generation)


@pytest.mark.parametrize(
    "setting",
    [
        {"no_repeat_ngram_size": 3},
        {"min_new_tokens": 12},
        {"bad_words_ids": [[ord("p") - 33]]},
        {"suppress_tokens": [ord("p") - 33]},
        {"begin_suppress_tokens": [ord("H") - 33]},
        {"sequence_bias": [[[1], 99.0]]},
        {"forced_eos_token_id": 0},
        {"max_time": 1e-9},
        {"prompt_lookup_num_tokens": 3},
    ],
)
def test_no_decoding_setting_of_the_checkpoint_applies(tmp_path, setting):
    model = model_at(heparin(tmp_path, **setting))
    [reply] = ask(model, WHY)
    assert (reply.text, reply.finish) == ("Heparin", "stop")
    assert model.identity["generation_config_ignored"] == list(setting)


def test_an_older_checkpoint_has_such_settings_in_its_config(tmp_path):
    (heparin(tmp_path) / "generation_config.json").unlink()
    edit_json(tmp_path / "config.json", no_repeat_ngram_size=3)
    model = model_at(tmp_path)
    assert ask(model, WHY)[0].text == "Heparin"
    assert model.identity["generation_config_ignored"] == ["no_repeat_ngram_size"]


def test_settings_that_never_applied_leave_the_saved_replies(tmp_path):
    overridden = {"do_sample": True, "temperature": 9.0, "top_k": 20, "min_p": 0.1, "num_beams": 4}
    overridden |= {"repetition_penalty": 99.0, "max_length": 3, "use_cache": False}
    idle = {"no_repeat_ngram_size": 0, "suppress_tokens": [], "encoder_repetition_penalty": 1.0}
    model = model_at(heparin(tmp_path, **overridden, **idle), dtype="auto", max_model_len=-1)
    assert ask(model, WHY)[0].text == "Heparin"
    assert (model.identity.keys(), model.identity["dtype"]) == (USUAL_KEYS, "float32")
