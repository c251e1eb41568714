"""A page's Markdown as HTML. It is untrusted, so only our own elements and links come out."""

import posixpath
import re
from collections.abc import Iterable
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from wikifact.domain.pages import PageView
from wikifact.pages.parsing import FACT, LINK, Page, link_parts, parse_page, relative_to
from wikifact.pages.render import Allowance, standing_for
from wikifact.pages.sections import find_heading
from wikifact.usecases import facts
from wikifact_console import pieces, rows
from wikifact_console.markup import Content, Html, join, tag
from wikifact_console.session import Session

_BLOCKS = MarkdownIt("js-default", {"html": False, "maxNesting": 100}).disable("inline")
# Each level is another pass over a run of brackets. What lies deeper stays as text.
_INLINE = MarkdownIt("js-default", {"html": False, "maxNesting": 6})
# An address that is defined once can be used on every line.
_ADDRESS_CHARS = 500
_ELEMENTS = {
    **{name: name for name in ("p", "ul", "ol", "li", "blockquote", "strong", "em", "s")},
    **{name: name for name in ("table", "thead", "tbody", "tr", "th", "td")},
    **{f"h{level}": f"h{max(level, 2)}" for level in range(1, 7)},
}
_ALIGNED = {"text-align:right": ".right", "text-align:center": ".centre"}
# Emphasis nests without limit, and each level would copy all that it holds.
_DEEPEST = 40
# Noncharacters keep the places of links and facts while the Markdown is parsed.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_PLACE = re.compile(f"({_OPEN}[0-9]+{_CLOSE})")


def article(session: Session, view: PageView, sought: str | None = None) -> Html:
    """The heading named `sought` gets the class of that name."""
    return _Article(session, view, sought).html()


class _Article:
    def __init__(self, session: Session, view: PageView, sought: str | None) -> None:
        self.session, self.title = session, view.title
        self.page = parse_page(view.slug, re.sub(f"[{_OPEN}{_CLOSE}]", "\ufffd", view.source))
        self.slugs = {link.target: link.slug for link in view.links}
        self.facts = {fact.id: fact for fact in view.facts}
        doubted = [fact.id for fact in view.facts if fact.status == "doubted"]
        marked = facts.whole_facts(session.context, session.wiki, doubted) if doubted else []
        self.marks = {fact.id: rows.status_of(fact) for fact in marked}
        self.sought = find_heading(self.page.meta, sought) if sought else None
        self.allowance = Allowance()
        self.places: dict[str, Html] = {}
        self.definitions: dict[str, object] = {}

    def html(self) -> Html:
        lines = self._with_places(self.page).split("\n")
        lines[: self.page.front_matter_lines] = [""] * self.page.front_matter_lines
        tokens = _BLOCKS.parse("\n".join(lines), self.definitions)
        if tokens and tokens[0].tag == "h1" and tokens[1].content == self.title:
            del tokens[:3]
        return tag("article", self._flow(tokens), dir="auto")

    def _with_places(self, page: Page) -> str:
        """`live` has code and comments blanked, so this finds just what lint and backlinks do."""
        found = [*FACT.finditer(page.live), *LINK.finditer(page.live)]
        parts, done = [], 0
        for match in sorted(found, key=re.Match.start):
            if match.start() >= done:
                place = f"{_OPEN}{len(self.places)}{_CLOSE}"
                draw = self._fact if match.re is FACT else self._wiki_link
                self.places[place] = draw(match[1])
                parts += [page.source[done : match.start()], place]
                done = match.end()
        return "".join([*parts, page.source[done:]])

    def _flow(self, tokens: Iterable[Token]) -> Html:
        opened: list[Token] = []
        held: list[list[Content]] = [[]]
        for token in tokens:
            if token.nesting == 0:
                held[-1].append(self._leaf(token))
            elif token.nesting > 0:
                opened.append(token)
                if len(opened) <= _DEEPEST:
                    held.append([])
            else:
                opener = opened.pop()
                if len(opened) < _DEEPEST:
                    inside = held.pop()
                    held[-1].append(self._element(opener, inside))
        return join(held)

    def _leaf(self, token: Token) -> Content:
        match token.type:
            case "inline":
                [parsed] = _INLINE.parseInline(token.content, self.definitions)
                return self._flow(parsed.children or [])
            case "fence" | "code_block":
                return tag("pre", tag("code", self._text(token.content)))
            case "code_inline":
                return tag("code", self._text(token.content))
            case "image":
                said = [self._text(token.content), _address(str(token.attrs["src"]))]
                return tag("span.muted", pieces.badge("image"), " ", said)
            case "softbreak":
                return "\n"
            case "hardbreak":
                return Html("<br>")
            case "hr":
                return Html("<hr>")
        return self._text(token.content)

    def _element(self, token: Token, inside: Content) -> Content:
        if token.type == "link_open" and token.markup != "autolink":
            return self._file_link(str(token.attrs["href"]), inside)
        if token.hidden or token.tag not in _ELEMENTS:
            return inside
        name = _ELEMENTS[token.tag] + _ALIGNED.get(str(token.attrs.get("style")), "")
        if self.sought and token.map and token.map[0] + 1 == self.sought.line:
            name += ".sought"
        start = token.attrs.get("start")
        return tag(name, inside, start=None if start is None else str(start))

    def _text(self, text: str) -> Html:
        return join(self.places.get(part, part) for part in _PLACE.split(text))

    def _file_link(self, address: str, label: Content) -> Content:
        """A link to a page's file works. Any other is shown with its address, as text."""
        path, _, heading = map(unquote, address[:_ADDRESS_CHARS].partition("#"))
        name, extension = posixpath.splitext(path)
        target = relative_to(self.page.slug, f"./{name}") if extension.lower() == ".md" else ""
        slug = self.slugs.get(target) if path else self.page.slug
        if slug:
            return self.session.link(label, "pages", slug=slug, section=heading)
        return [label, _address(address)]

    def _wiki_link(self, inside: str) -> Html:
        target, heading, label = link_parts(inside)
        text = label or " › ".join(filter(None, [target, heading])) or inside
        name = relative_to(self.page.slug, target)
        if slug := self.slugs.get(name):
            return self.session.link(text, "pages", slug=slug, section=heading)
        # An attachment is no link, and so not a broken one.
        return tag("span.broken", text, title="No such page") if name in self.slugs else join(text)

    def _fact(self, fact_id: str) -> Html:
        fact = standing_for(fact_id.lower(), self.facts)
        if fact is None:
            return tag("span.broken", f"unknown fact {fact_id}")
        address = self.session.url("facts", id=fact.id)
        wording = fact.text if self.allowance.covers(fact) else None
        text = tag("a.fact", wording or pieces.mono(fact.id), href=address)
        return join(text, " ", pieces.badge(self.marks.get(fact.id, fact.status)))


def _address(address: str) -> Html:
    cut = "…" if len(address) > _ADDRESS_CHARS else None
    return tag("span.muted", " (", pieces.mono(address[:_ADDRESS_CHARS]), cut, ")")
