"""Replies that correct a sentence, mark its entities, or open with a section's header."""

import pytest

from medgauge.benchmarks.clinical.note_section import read_section
from medgauge.metrics.parsing.corrections import NO_ERROR, Finding, read_finding
from medgauge.metrics.parsing.mentions import read_mentions

SENTENCES = "0 A boy has a fever.\n1 His throat is red.\n2 He is given insulin."
FIXED = "He is given penicillin."


@pytest.mark.parametrize(
    "reply",
    [
        *(f"2{mark}{FIXED}" for mark in (": ", " ", ". ", ") ", " - ", "\n", "\t")),
        f"**Sentence 2:** {FIXED}",
        f'1 2 "{FIXED}"',
        f"Insulin does not treat this.\n\nAnswer: 2: {FIXED}",
        f"Sentence 2: He is given insulin.\nCorrected: {FIXED}",
        f"Error in sentence 2: He is given insulin.\nCorrection: {FIXED}",
        f"The error is in sentence 2.\n\n2: {FIXED}",
        f"Sentence 2 is wrong, as this is an infection.\n\n2: {FIXED}",
        f"1. Fever is typical.\n2. A red throat fits.\n\nAnswer: 2: {FIXED}",
        f"Faulty sentence: 2\nCorrected sentence: {FIXED}",
        f"2 He is given insulin.\n2: {FIXED}",
        f"Error Flag: 1\nError Sentence ID: 2\nCorrected Sentence: {FIXED}",
        f'{{"error_flag": 1, "sentence_id": 2, "correction": "{FIXED}"}}',
    ],
)
def test_a_correction_is_read(reply):
    assert read_finding(reply, SENTENCES) == Finding(True, 2, FIXED)


@pytest.mark.parametrize(
    "reply",
    [
        *("CORRECT", "Correct.", "**CORRECT**", "No errors found.", "The text is correct."),
        "1. Fever is typical.\n2. A red throat fits.\n\nCORRECT",
        "After review, the text is CORRECT.",
        *("-1", "0 -1 NA", "Error flag: 0", "CORRECT\n\nAll is well.", f"{SENTENCES}\nCORRECT"),
    ],
)
def test_a_sound_text_is_read(reply):
    assert read_finding(reply, SENTENCES) == NO_ERROR


@pytest.mark.parametrize(
    "reply",
    [
        *("", "INCORRECT", "Correct treatment matters.", "I cannot say.", SENTENCES),
        SENTENCES[:-9],
        *("Sentence 2 is correct.", "Sentence 2 describes insulin, which fits. I see no mistake."),
        *(f"CORRECT\n2: {FIXED}", f"1: His throat is pale.\n2: {FIXED}", "2-year-olds cough."),
    ],
)
def test_a_reply_that_says_neither_or_both_is_not_read(reply):
    assert read_finding(reply, SENTENCES) is None


def test_a_correction_may_be_missing_unchanged_or_open_with_a_number():
    assert read_finding("2", SENTENCES) == Finding(True, 2, None)
    assert read_finding("2 He is given insulin.", SENTENCES).correction == "He is given insulin."
    assert read_finding("1 3 days on", "0 A.\n1 2 days on") == Finding(True, 1, "3 days on")


SENTENCE = "Gout , not T - cell leukaemia , mimics gout ( P < 0 . 05 ) ."


def mentions(reply, **more):
    marked = reply.replace("[", '<span class="disease">').replace("]", "</span>")
    return read_mentions(marked, SENTENCE.split(), **more)


@pytest.mark.parametrize(
    "reply",
    [
        "[Gout] , not [T - cell leukaemia] , mimics [gout] ( P < 0 . 05 ) .",
        "[Gout], not [T-cell leukemia], mimics [gout] (P &lt; 0.05).",
        f"Given:\n{SENTENCE}\n```html\n<p>[Gout], not [T-cell leukaemia], mimics [gout]</p>```",
        "[gout] but never [T-cell [leukaemia]], closely resembles [gout]",
        "[T-cell leukaemia] is not what [gout] mimics, and [gout] is.",
        "[Gout] , not [T - cell leukaemia] , mimics [gout] .\nI marked [gout] twice.",
    ],
)
def test_an_altered_sentence_is_aligned(reply):
    assert mentions(reply) == ([(0, 1), (3, 7), (9, 10)], [])


def test_a_repeated_word_is_found_in_its_own_place():
    assert mentions("Gout, not T-cell leukaemia, mimics [gout].") == ([(9, 10)], [])


@pytest.mark.parametrize(
    ("reply", "stray"),
    [
        ("[Lupus] , not T - cell leukaemia , mimics gout", "lupus"),
        ("Gout , not [T - cell acute leukaemia] , mimics gout", "t - cell acute leukaemia"),
        ("Gout , not [T leukaemia] , mimics gout", "t leukaemia"),
    ],
)
def test_a_mention_that_the_sentence_lacks_is_a_stray(reply, stray):
    assert mentions(reply) == ([], [stray])


def test_no_mention_is_an_answer_only_if_it_is_said():
    assert mentions(SENTENCE) == mentions("There are no diseases.") == ([], [])
    assert mentions("") is mentions("Sorry, I cannot help.") is None
    assert mentions("[Gout] , not [T - cell", cut_off=True) == ([(0, 1)], [])


@pytest.mark.parametrize(
    "reply",
    [
        *("Section: FAM/SOCHX\nHe smokes.", "FAM/SOCHX\n\nHe smokes.", "FAM/SOCHX: He smokes."),
        *("FAM/SOCHX He smokes.", "**Section:** fam/sochx\n**Text:** He smokes."),
        "Section header: FAM/SOCHX Section text: He smokes.",
        "Sure.\nSection: FAM/SOCHX (family and social history)\nHe smokes.",
        "## Family and Social History\nHe smokes.",
        "He smokes.\nHeader: FAM/SOCHX",
        '{"section_header": "FAM/SOCHX", "section_text": "He smokes."}',
    ],
)
def test_a_header_is_parted_from_its_text(reply):
    assert read_section(reply) == ("FAM/SOCHX", "He smokes.")


@pytest.mark.parametrize("text", ["Allergy to nuts.", "Plans to stop.", "He smokes.\nPlan: stop."])
def test_a_text_without_a_header_stays_whole(text):
    assert read_section(text) == (None, text)
    assert read_section(f"Section: SMOKING\n{text}") == (None, text)
