"""Whatever a page holds, only the console's own elements and links come out."""

import random
from html.parser import HTMLParser

from wikifact.domain.pages import LinkView, PageView, ShownFact
from wikifact_console.article import article
from wikifact_console.session import Session

FACT = "f_7k2m9q4x0abc"
SCRAPS = [
    *"*_`~[]()<>|#!\\&\"'\n \ufdd0\ufdd1",
    *("\n\n", "\n- ", "\n7. ", "\n> ", "\n```", "\n    ", "\n## ", "\n|a|\n|-:|\n|", "<!--", "-->"),
    *("[[a]]", "[[a#b|<b>]]", "[[none]]", f"{{{{fact:{FACT}}}}}", "](a.md)", "](#b)", "![i]("),
    *("](javascript:x)", "](//example.com)", "<http://example.com>", "<img src=x>", "&#xfdd0;0"),
]
ELEMENTS = "article p ul ol li blockquote strong em s table thead tbody tr th td pre code br hr"
OURS = {*ELEMENTS.split(), "a", "span", "h2", "h3", "h4", "h5", "h6"}


def drawn(source):
    view = PageView.model_construct(
        slug="home",
        title="Home",
        source=source,
        links=[LinkView(target="a", slug="a"), LinkView(target="none", slug=None)],
        facts=[ShownFact(id=FACT, status="active", text="<img src=x> *is* [[a]]")],
    )
    return article(Session(None, "w"), view).source


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: found.append((name, dict(attributes)))
    parser.feed(html)
    return found


def test_any_markdown_gives_only_our_elements_and_links():
    chance, seen = random.Random(7), set()
    for _ in range(1000):
        source = "".join(chance.choices(SCRAPS, k=30))
        for name, attributes in elements(drawn(source)):
            seen.add(name)
            assert name in OURS, source
            assert attributes.keys() <= {"class", "dir", "href", "start", "title"}, source
            assert attributes.get("href", "./facts?").startswith(("./pages?", "./facts?")), source
    assert {"a", "table", "pre", "ol"} <= seen


def test_links_and_facts_work_in_tables_and_stay_text_in_code_and_comments():
    html = drawn(f"|x|\n|-|\n|[[a|b]] {{{{fact:{FACT}}}}}|\n\n`[[a]]` <!-- [[a]] --> [c](a.md#Up)")
    assert [attributes["href"] for name, attributes in elements(html) if name == "a"] == [
        "./pages?wiki=w&slug=a",
        f"./facts?wiki=w&id={FACT}",
        "./pages?wiki=w&slug=a&section=Up",
    ]
    assert "&lt;img src=x&gt; *is* [[a]]" in html
