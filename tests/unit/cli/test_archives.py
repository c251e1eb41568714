"""Erasing a text, and cutting a file of facts into batches."""

import json
from io import BytesIO
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact.archive.purge import Eraser
from wikifact.domain.facts import Reference
from wikifact.domain.undo import Piece
from wikifact.errors import InvalidInput
from wikifact.text.json_lines import json_lines
from wikifact_cli import imports

_SOME = st.text("aB.*\\\"'(é \n", max_size=12)


@given(_SOME, _SOME.filter(lambda text: len(text.strip()) > 3), _SOME)
def test_no_occurrence_survives_and_erasing_again_changes_nothing(before, text, after):
    eraser = Eraser(text)
    clean = eraser.erased(before + text + text.swapcase() + after)
    assert text.strip().lower() not in clean.lower()
    assert eraser.erased(clean) == clean


@given(st.binary(max_size=40))
def test_any_bytes_are_read_or_refused_with_a_line_number(data):
    refusal = "line 1"
    try:
        list(json_lines(BytesIO(data)))
    except InvalidInput as error:
        refusal = str(error)
    assert "line " in refusal


def survey(*rows):
    return imports._survey(BytesIO("\n".join(map(json.dumps, rows)).encode()))


@given(st.sets(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=4))
def test_no_batch_ends_between_a_fact_and_its_premise(links):
    links = {(fact, premise) for fact, premise in links if fact != premise}
    rows = [
        {"text": "A fact.", "key": f"k{n}", "rests_on": [f"k{p}" for f, p in links if f == n]}
        for n in range(20)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(imports, "BATCH_FACTS", 3)
        ends = list(accumulate(imports._batch_sizes(survey(*rows))))
    assert ends[-1] == 20
    assert not any(min(link) < end <= max(link) for link in links for end in ends)
    assert links or len(ends) == 7


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"text": "B.", "key": "a"}, "line 2 repeats the key of line 1"),
        ({"text": "B.", "rests_on": ["z"]}, "line 2 rests on 'z'"),
        ({"txt": "B."}, r"line 2: unknown argument txt \(did you mean text"),
        (["B."], "line 2 is not a JSON object"),
    ],
)
def test_a_faulty_line_of_facts_is_named_before_anything_is_sent(row, message):
    with pytest.raises(InvalidInput, match=message):
        survey({"text": "A.", "key": "a"}, row)


def test_what_undo_keeps_of_a_quote_can_hold_each_of_its_fields():
    assert {*Piece.__required_keys__, *Piece.__optional_keys__} == {
        "position",
        *Reference.model_fields,
    }
