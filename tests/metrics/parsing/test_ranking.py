import pytest

from medgauge.metrics.parsing.ranking import read_ranking


@pytest.mark.parametrize(
    "reply",
    [
        "1. Glioma\n2. Type 2 cyst, ruptured",
        "Signs:\n1. A mass\n\nList:\n1. **Glioma**\n   - It enhances.\n2) Type 2 cyst, ruptured",
        "The likeliest are: 1. Glioma, 2. Type 2 cyst, ruptured",
        "In order:\n* Glioma\n* Type 2 cyst, ruptured\nSee a specialist.",
        "Glioma\nType 2 cyst, ruptured",
        "Glioma; Type 2 cyst, ruptured",
        '```json\n["Glioma", "Type 2 cyst, ruptured"]\n```',
    ],
)
def test_a_list_in_any_notation(reply):
    assert read_ranking(reply) == ["Glioma", "Type 2 cyst, ruptured"]


@pytest.mark.parametrize("reply", ["", "1.\n2.", "[]"])
def test_an_empty_list(reply):
    assert read_ranking(reply) == []
