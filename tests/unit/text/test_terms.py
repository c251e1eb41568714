from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wikifact.text.terms import TERM_CHARS, content_words, query_terms, terms


def shared(query, fact):
    return set(query_terms(query)) & set(terms(fact))


@pytest.mark.parametrize(
    ("query", "fact"),
    [
        ("凌晨", "缓存每天凌晨清空"),
        ("晨", "缓存每天凌晨清空"),
        ("redis", "缓存使用Redis存储"),
        ("サーバー", "ｻｰﾊﾞｰは毎晩再起動します"),
        ("캐시", "캐시는 매일 밤 비워집니다"),
        ("ทุกคืน", "แคชถูกล้างทุกคืน"),
        ("कैश", "कैश हर रात साफ़ होता है"),
        ("кэш", "Кэш очищается ночью"),
        ("серверы", "Сервер перезапускается ночью"),
        ("отчет", "Отчёт готов"),
        ("cafe STRASSE lodz", "Café an der Straße in Łódź"),
        ("What is the shop's retry policy?", "Shops have policies for retries"),
        ("configuration", "con\u00adfiguration"),
        ("search_index.py", "It is built in src/wiki/search_index.py."),
        ("wiki/search_index.py", "It is built in src\\wiki\\search_index.py."),
        ("src/app.py", "It is set at src/app.py:12"),
        ("models.Order", "shop.models.Order is immutable"),
        ("max retries", "MAX_RETRIES is 3"),
        ("maxRetries", "MAX_RETRIES is 3"),
        ("http server", "HTTPServer binds lazily"),
        ("github", "CI runs on GitHub"),
        ("status: done", "Finished rows have `status: done`."),
        ("C#", "The client is written in C#."),
        ("c++", "The core needs C++17"),
        ("-rf", "Never run `rm -rf` here"),
        ("--dry-run", "Pass --dry-run=true first"),
        ("dry run", "Pass --dry-run first"),
        ("@scope/pkg", "The app imports @scope/pkg."),
        ("<String>", "It returns List<String>"),
        ("30 s", "The timeout is 30s"),
        ("5.1", "Django is pinned at v5.1.4"),
        ("python 3.11", "The image has python3.11"),
        ("10000", "The cap is 10,000 rows"),
        ("3f2a9c1", "Fixed in 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b"),
        ("not", "The client doesn't retry"),
        ("??", "The `??` operator is banned"),
    ],
)
def test_every_term_of_a_query_is_found_in_the_fact_it_is_about(query, fact):
    assert query_terms(query)
    assert set(query_terms(query)) <= set(terms(fact))


@pytest.mark.parametrize(
    ("query", "other"),
    [
        ("C#", "C++ and C"),
        ("C++", "C# and C"),
        ("-rf", "RF shielding"),
        (".env", "the env command"),
        ("@scope/pkg", "@other/pkg in scope"),
        ("1.2.3", "3.2.1"),
        ("30s", "30ms"),
        ("-1", "1"),
        ("user_id", "the id of a user"),
        ("йод", "иод"),
        ("कैश", "कोश"),
    ],
)
def test_the_thing_itself_matches_more_terms_than_its_lookalike(query, other):
    assert shared(query, other) < shared(query, f"About {query}.")


@pytest.mark.parametrize("word", ["not", "no", "only", "before", "after", "OR", "не"])
def test_words_that_change_the_meaning_are_kept(word):
    assert len(query_terms(f"retry {word}")) == 2


def test_function_words_are_dropped_only_when_something_else_remains():
    assert query_terms("What is the port?") == ["port"]
    assert query_terms("the who") == ["the", "who"]
    assert content_words("The workers are not running.") == {"worker", "not", "run"}


@pytest.mark.parametrize("text", ["", '"', "'", "\x00", "\ud800", " \n"])
def test_text_without_words_has_no_terms(text):
    assert terms(text) == query_terms(text) == []


@pytest.mark.parametrize("unit", ["a/", "a.", "aB", "a_", "1.", "缓", "-", "y", "e\u0301"])
def test_terms_of_a_huge_token_grow_no_faster_than_the_token(unit):
    assert sum(map(len, terms(unit * 20_000))) < 20 * TERM_CHARS


def test_threads_get_the_same_stems_as_one_thread():
    words = [f"{a}{b}mpering" for a in "bcdfghklmn" for b in "aeiou"]
    with ThreadPoolExecutor(8) as pool:
        stems = list(pool.map(terms, words))
    assert stems == [[word.removesuffix("ing")] for word in words]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text() | st.text("aB1_-./\\:@#+'’ ,%éё缓ก้"))
def test_a_fact_is_found_by_its_own_text_with_distinct_storable_terms(text):
    found = terms(text)
    assert set(query_terms(text)) <= set(found)
    assert len(found) == len(set(found))
    assert all(0 < len(term) <= TERM_CHARS and "\x00" not in term for term in found)
