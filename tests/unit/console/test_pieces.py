import re
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikifact.domain import confidence
from wikifact.domain.confidence import KIND_WEIGHT, own_confidence
from wikifact.domain.facts import Fact, Reference
from wikifact.domain.fields import now
from wikifact.domain.questions import posed
from wikifact.errors import InvalidInput
from wikifact_console.markup import tag
from wikifact_console.pieces import word_diff
from wikifact_console.views import questions
from wikifact_console.views.add import decode

texts = st.lists(st.sampled_from([*"<>&\"' \n=ab1.缓", "<b>", "&amp;", "</p>"])).map("".join)


class Parsed(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, name, attributes):
        self.tags.append((name, attributes))

    def handle_data(self, data):
        self.text += data


@given(texts)
def test_text_stays_text_in_an_element_and_in_an_attribute(text):
    parsed = Parsed(tag("p", [text], title=text).source)
    assert (parsed.tags, parsed.text) == ([("p", [("title", text)])], text)


@given(texts, texts)
def test_a_word_diff_holds_both_texts_exactly(before, after):
    source = word_diff(before, after).source
    assert unescape(re.sub(r"<ins>.*?</ins>|</?del>", "", source)) == before
    assert unescape(re.sub(r"<del>.*?</del>|</?ins>", "", source)) == after


@pytest.mark.parametrize(
    ("before", "after", "marked"),
    [
        ("It is 1.5 s.", "It is 1.25 s.", "It is <del>1.5</del><ins>1.25</ins> s."),
        ("Use old tool now", "Use new kit now", "Use <del>old tool</del><ins>new kit</ins> now"),
        ("缓存每天清空", "缓存每周清空", "缓存每<del>天</del><ins>周</ins>清空"),
    ],
)
def test_a_word_diff_marks_whole_words_and_phrases(before, after, marked):
    assert word_diff(before, after).source == marked


references = st.builds(
    Reference,
    kind=st.sampled_from(sorted(KIND_WEIGHT)),
    ref=st.sampled_from(["a.py:1", "a.py:2", "b.py:1", "chat"]),
    text=st.sampled_from(["x = 1", "y = 2", "z = 3"]),
    observed_at=st.just(now()),
    version=st.just(1),
    support=st.sampled_from([0.5, 0.8, 1]),
    anchored=st.booleans(),
)


@given(st.lists(references, max_size=6), st.booleans(), st.booleans(), st.floats(0, 1))
def test_the_parts_of_a_confidence_end_at_the_confidence(evidence, derived, doubted, cap):
    fact = Fact("f", now(), evidence=evidence, support=0.9)
    fact.premises = {"p": "A premise."} if derived else {}
    fact.doubts = {"unverified": "unverified"} if doubted else {}
    fact.confidence = min(own_confidence(fact), cap if derived else 1)
    assert confidence.steps(fact)[-1].reached == pytest.approx(fact.confidence, abs=0.0011)


source_lines = st.lists(st.sampled_from(["-- sql", "+1", "x = 1", "x = 2", "", " <b>"]), max_size=5)


@given(source_lines, source_lines)
def test_a_drawn_diff_holds_the_old_lines_and_the_new_ones(old, new):
    old, new = ["a", *old, "y"], ["a", *new, "z"]
    held = {"observed_at": now(), "version": 1, "support": 1, "state": "vanished"}
    lost = Reference(kind="file", ref="a:1", text="\n".join(old), now_reads="\n".join(new), **held)
    fact = Fact("f", now(), evidence=[lost, lost], doubts={"source": "changed"})
    fact.add_version("A fact.", "created", "r")
    source = questions._draw_diff(posed("q", "changed", [fact], []).diff).source
    lines = [Parsed(line).text for line in re.findall(r'<span class="line.*?</span>', source)]
    assert [line[1:] for line in lines if line[0] != "+"] == old * 2
    assert [line[1:] for line in lines if line[0] != "-"] == new * 2


def test_an_upload_is_read_as_people_save_it_or_refused_by_name():
    assert {decode("Größe".encode(how)) for how in ("utf-8", "utf-8-sig", "utf-16")} == {"Größe"}
    with pytest.raises(InvalidInput, match=r"not UTF-8 \(at byte 3\)"):
        decode("Größe".encode("latin-1"))
