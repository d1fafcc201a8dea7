"""Choices and closed answers in many languages, from the made-up replies of wordings.yaml."""

from pathlib import Path
from typing import get_args

import pytest
import yaml

from medgauge.metrics.answers import read_choice, read_yes_no
from medgauge.metrics.parsing.languages import Kind, tables

DRUGS = {"A": "Atropin", "B": "Digoxin", "C": "Heparin", "D": "Insulin"}
TEN = DRUGS | dict(zip("EFGHIJ", ["Iron", "Zinc", "Urea", "Talc", "Salt", "Soda"], strict=True))
WORDINGS = yaml.load(Path(__file__).with_name("wordings.yaml").read_bytes(), yaml.BaseLoader)
MAIN_LANGUAGES = ["zh", "ja", "ko", "es", "pt", "fr", "de", "it", "ru", "ar", "he", "hi"]


def misread(language, read, **expected):
    return {
        reply: reading
        for name, value in expected.items()
        for reply in WORDINGS[language].get(name, [])
        if (reading := read(reply)).value != value
    }


@pytest.mark.parametrize("options", [DRUGS, TEN], ids=["four", "ten"])
@pytest.mark.parametrize("language", WORDINGS)
def test_an_option_is_read_unless_it_is_turned_down(language, options):
    assert not misread(language, lambda reply: read_choice(reply, options), C="C", none=None)


@pytest.mark.parametrize("language", WORDINGS)
def test_yes_and_no_are_read(language):
    assert not misread(language, read_yes_no, yes="yes", no="no", neither=None)


@pytest.mark.parametrize("language", MAIN_LANGUAGES)
def test_a_main_language_has_its_words_and_its_replies(language):
    assert {"answer", "right", "wrong", "yes", "no", "not", "or"} <= tables()[language].keys()
    assert WORDINGS[language].keys() == {"C", "none", "yes", "no", "neither"}


def test_the_tables_hold_only_known_lists_of_lower_case_words():
    for table in tables().values():
        assert table.keys() <= set(get_args(Kind))
        words = [word for kind in table.keys() - {"letters"} for word in table[kind]]
        assert all(word and word == word.lower() for word in words)
