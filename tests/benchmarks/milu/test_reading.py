"""Reading concepts and triples from replies, in both modes."""

import json
import time

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from medgauge.benchmarks.milu.items import CONCEPTS, TASKS, TRIPLES, read_as_paper, read_corrected
from medgauge.metrics.parsing.json_objects import MAX_DEPTH, objects

TEXT = "CT uses a ramp filter. Ohm’s law — the X–ray\x0btube, a femur, bone and the US course."


def concept(term, category="physics"):
    return json.dumps({"term": term, "category": category}, ensure_ascii=False)


def listed(*items, task="concepts"):
    return f'{{"{task}": [{", ".join(items)}]}}'


def terms(reading):
    return None if reading is None else [" ".join(key) for key in reading.items]


CT, RAMP = concept("CT"), concept("Ramp filter")
BOTH = ["ct", "ramp filter"]
ECHO = f"user \nAnswer like {listed(concept('tube'))}\nassistant\n"


@pytest.mark.parametrize(
    ("reply", "paper", "corrected"),
    [
        (listed(CT, RAMP), BOTH, BOTH),
        (f"```json\n{listed(CT, RAMP, CT)}\n```", BOTH, BOTH),
        (listed(CT, RAMP)[:-2] + ', {"term": "tu', ["ramp filter"], BOTH),
        (f"{listed(CT)}, {RAMP}]}}", None, BOTH),
        (listed(CT, RAMP[1:]), None, ["ct"]),
        (listed(CT, '{"term": "a "b" c", "category": "physics"}', RAMP), None, BOTH),
        (listed('{"term": "ramp\nfilter", "category": "physics"}'), None, ["ramp filter"]),
        (listed(CT, '{"term": 7, "category": "physics"}', '"tube"', "null"), ["ct"], ["ct"]),
        (listed(CT)[:-1] + ', "evidence": ["a } b"]}', None, ["ct"]),
        (concept("not on the slide"), ["not on the slide"], []),
        (listed(concept("Ohm's law"), concept("x-ray tube")), [], ["ohm's law", "x-ray tube"]),
        (listed(), [], []),
        ('{"answer": "none"}', [], None),
        ('{"concepts": [{"term": "CT", "categ', None, None),
        ("", None, None),
        (ECHO + listed(CT), ["ct"], ["ct"]),
        (ECHO + "Sorry.", ["tube"], None),
    ],
)
def test_reply_shapes(reply, paper, corrected):
    assert terms(read_as_paper(CONCEPTS, reply, TEXT)) == paper
    assert terms(read_corrected(CONCEPTS, reply, TEXT)) == corrected


def test_paper_mode_breaks_curly_quotes_only_after_an_echoed_system_turn():
    reply = listed(CT)[:-1] + ', "evidence": ["the “ramp”"]}'
    echoed = f"system\nBe brief.\nuser\nList them.\nassistant\n{reply}"
    assert terms(read_as_paper(CONCEPTS, reply, TEXT)) == ["ct"]
    assert read_as_paper(CONCEPTS, echoed, TEXT) is None
    assert terms(read_corrected(CONCEPTS, echoed, TEXT)) == ["ct"]


@pytest.mark.parametrize("read", [read_as_paper, read_corrected])
def test_the_filter(read):
    kept = [concept(" ct ", "Modality"), concept("bone", "anatomy")]
    dropped = [
        concept("tube", "hardware"),
        concept("gantry"),
        concept("course"),
        concept("law"),
        concept("femur", "anatomy"),
    ]
    reading = read(CONCEPTS, listed(*kept, *dropped), TEXT)
    assert (terms(reading), reading.dropped) == (["ct", "bone"], len(dropped))

    triples = [
        ("CT", "uses", "bone"),
        ("CT", "uses|via", "bone"),
        ("CT", "via", ""),
        ("MR", "via", "CT"),
    ]
    items = [json.dumps(dict(zip("spo", triple, strict=True))) for triple in triples]
    assert terms(read(TRIPLES, listed(*items, task="triples"), TEXT)) == ["ct uses bone"]


PIECES = [*'{}[]":,\\ \n1', '"a"', '{"a":', '"concepts":', '"term":', CT, RAMP, listed(), "\ud800"]
DEBRIS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
seeded = settings(max_examples=300, deadline=None, database=None)


def decoded_at_every_brace(text):
    decoder, position = json.JSONDecoder(strict=False), 0
    while (start := text.find("{", position)) >= 0:
        position = start + 1
        try:
            found, end = decoder.raw_decode(text, start)
        except ValueError:
            continue
        if found:
            yield found
        if CONCEPTS.is_item(found):
            position = end


VALUES = st.recursive(
    st.sampled_from([1, None, "{", "}", '"', "\\", CT, json.loads(CT)]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["a", "{", "concepts"]), inner),
    max_leaves=MAX_DEPTH - 2,
)


@seed(0)
@seeded
@given(DEBRIS, VALUES, st.integers(0, 200), DEBRIS)
def test_the_scan_finds_what_the_decoder_finds_at_every_brace(before, value, length, after):
    text = before + json.dumps(value)[:length] + after
    assert list(objects(text, CONCEPTS.is_item)) == list(decoded_at_every_brace(text))


@seed(0)
@seeded
@given(DEBRIS | st.text(), st.sampled_from(TASKS))
def test_any_reply_gives_keys_of_text_or_nothing(reply, task):
    for read in (read_as_paper, read_corrected):
        reading = read(task, reply, TEXT)
        for key in reading.items if reading else ():
            assert [type(part) for part in key] == [str] * len(task.key_fields)


def test_a_cut_loses_only_the_unfinished_item():
    reply = listed(CT, RAMP)
    for length in range(len(reply)):
        whole = sum(item in reply[:length] for item in (CT, RAMP))
        assert terms(read_corrected(CONCEPTS, reply[:length], TEXT)) == (BOTH[:whole] or None)


def seconds_to_read(reply):
    started = time.process_time()
    read_as_paper(CONCEPTS, reply, TEXT)
    assert "ct" in terms(read_corrected(CONCEPTS, reply + CT, TEXT))
    return time.process_time() - started


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("{", ""), ("}", ""), ("{", "}"), ('{"', ""), ('{"a":', "}"), ('{"\\"', ""), ("{ ", "")],
)
def test_a_megabyte_of_braces_is_read_quickly(opening, closing):
    count = 1_000_000 // len(opening + closing)
    assert seconds_to_read(opening * count + closing * count) < 5


def test_what_the_decoder_refuses_is_passed_over():
    for value in ("[" * 500_000 + "]" * 500_000, "9" * 1_000_000):
        assert seconds_to_read(f'{{"a": {value}}}') < 5


@seed(0)
@settings(seeded, max_examples=25)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join))
def test_no_repeated_pattern_is_slow(pattern):
    assert seconds_to_read(pattern * (100_000 // len(pattern))) < 1
