"""What the blocks under one heading say, in units that each hold all that qualifies them.

A unit is a paragraph or a list item, with the code, the short list or the warning that follows it,
and with the paragraphs that point back to it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise, takewhile

from wikifact.documents import code_blocks, decisions, filters, markup, sentences
from wikifact.documents.markup import CODE, COMMENT, DELETED, Block, bare, prose, word_count
from wikifact.documents.sentences import NEGATIVE, Sentence, is_closed
from wikifact.domain.documents import Reason
from wikifact.domain.fields import one_line

# Past these, the parts of an entry or of a list are units of their own.
ENTRY_CHARS = 700
LIST_CHARS = 1200
JOINED_CHARS = 1600

# Headers that add nothing to their cells.
_UNNAMED = re.compile(r"|name|key|value|item|description|details|meaning|notes?|comments?", re.I)
_TERM = re.compile(r"((?:\x02[^\x03]{0,150}\x03|[^\x02.]){1,60}?)(?::| [-–—]{1,2}) +(?=\S)")
_ANNOUNCES = re.compile(r"\b(?:the following|as follows|these|below)\b", re.IGNORECASE)
# Closed classes: a demonstrative near its end, or a last word that needs a complement.
_UNFINISHED = re.compile(
    r"(?i)\b(?:this|these|here|below|following)\b(?: \S+){0,3}$|^(?:to|if|for|when)\b[^,]{0,50}$"
    r"|\b(?:that|so|is|are|be|do|with|to|by|as|of|in|via|from|like|and|or)$|, \S+(?: \S+)?$"
)
_RESUMES = re.compile(
    r"(?:and|or|which|to|in|for|then|will|would|should|gives|prints|if|when|where|with|as|but|so"
    r"|is|from|instead|before|after) |(?:Or|Also|Now|Next|Finally|Alternatively|Unless|Except)\b"
)
_THIS = re.compile(r"\b(?:This|These|(?:of|on|in) this)\b")
_LISTS = ("bullets", "steps")
_RUNS = ("frame", "definition")
_APART = (*_RUNS, "table")
_CONTENT = (*_LISTS, "table", "code")


@dataclass(frozen=True)
class Unit:
    sentence: Sentence
    lead_ins: tuple[str, ...] = ()
    # It holds a command or a definition, which is a fact however it is worded.
    certain: bool = False
    listed: bool = False
    # Its author marked it as a warning.
    warns: bool = False
    # It introduces code that no claim holds.
    illustrated: bool = False

    @property
    def text(self) -> str:
        return ": ".join([*self.lead_ins, self.sentence.text])

    def joined(self, other: "Unit") -> "Unit":
        sentence = self.sentence.joined(replace(other.sentence, text=other.text))
        certain, warns = self.certain or other.certain, self.warns or other.warns
        shown = self.illustrated or other.illustrated
        return replace(self, sentence=sentence, certain=certain, warns=warns, illustrated=shown)


def _under(lead: str, units: list[Unit]) -> list[Unit]:
    lead = lead.rstrip(":： ")
    return [replace(unit, lead_ins=(lead, *unit.lead_ins)) for unit in units] if lead else units


def _limits_the_rest(block: Block) -> bool:
    """Whether it opens by pointing ahead, and is brief or holds a rule, a value or a name."""
    text = markup.words_of(block)
    named = filters.is_rule(text) or filters.is_concrete(text) or re.search(r"\w [A-Z]", text)
    ahead = _ANNOUNCES.search(" ".join(prose(text).split()[:5])) and filters.points_elsewhere(text)
    return bool(ahead and is_closed(text)) and word_count(text) < (30 if named else 10)


def under_notices(notices: list[Block], unit: Unit) -> Unit:
    """After the nearest notice of each kind above it. A `warning` is about commands only."""
    above = {notice.kind: notice for notice in notices if notice.end <= unit.sentence.start}
    for notice in above.values():
        if notice.text not in unit.text and (unit.certain or notice.kind != "warning"):
            [unit] = _under(notice.text, [unit])
    return unit


def _opening_notices(blocks: list[Block]) -> Iterator[Block]:
    """Callouts that come before any command, list or table, and so are about what follows."""
    opening = takewhile(lambda b: all(p.kind not in _CONTENT for p in b.walk()), blocks)
    for at, block in enumerate(block for block in opening if not block.reason):
        said = markup.words_of(replace(block, text="")).replace(markup.UNRESOLVED, "…")
        text = ": ".join(filter(None, [block.text, said])).rstrip(".")
        # With nothing before it, "this" can only mean its section or its page.
        points = not at and _THIS.search(said[:60]) and (block.kind == "warning" or not block.text)
        deprecates = not at and block.kind == "change" and text.startswith("Deprecated")
        if word_count(text) < 30 and (points or deprecates or block.kind == "warning"):
            yield Block("frame" if points else block.kind, text, *block.span)


def _labels(blocks: list[Block]) -> Iterator[Block]:
    """A label above prose, or one of several alike, holds until the next. An empty one ends it."""
    texts = {at: one_line(block.text) for at, block in enumerate(blocks) if block.kind == "text"}
    short = {at for at, text in texts.items() if text[-1:] in ":：" and word_count(text) < 6}
    opening = {at: text.partition(" ")[0] for at, text in texts.items()}
    label: int | None = None
    for at, text in texts.items():
        alike = label is not None and opening[label] == opening[at]
        if at not in short and not alike:
            continue
        reach = at - label if label is not None and alike else 0
        # After the last one's code, prose is its own only if the one before had some too.
        sibling = " " in text and any(opening[o] == opening[at] for o in short if o > at)
        callout = bare(text[:-1]).lower() in markup.ADMONITIONS
        heads = is_closed(texts.get(at + 1, "")) and not callout
        holds = at in short and (heads or sibling or reach > 2)
        holds = holds and not (NEGATIVE.search(text) or filters.reason(text, []))
        label = at if holds else None
        yield Block("item", text.rstrip(":：") * holds, blocks[at].start, blocks[at].start)


def _size(units: list[Unit]) -> int:
    """Too much for any limit if a part is unresolved, which would take the others with it."""
    return sum(len(unit.text) + JOINED_CHARS * (markup.UNRESOLVED in unit.text) for unit in units)


def _whole(units: list[Unit]) -> Unit:
    sentence = replace(units[0].sentence, text=units[0].text)
    first = replace(units[0], sentence=sentence, lead_ins=(), listed=False)
    for before, unit in pairwise(units):
        # What the part before stands under is said once.
        said = before.lead_ins or (before.text.partition(": ")[0],)
        again = len(said) * (unit.lead_ins[: len(said)] == said)
        first = first.joined(replace(unit, lead_ins=unit.lead_ins[again:]))
    return first


class Section:
    def __init__(self, source: str, headings: list[str], record: bool) -> None:
        self.source, self.headings, self.record = source, headings, record
        self.skipped: list[Block] = []
        # What also governs the subsections, once the section's own blocks are read.
        self.notices: list[Block] = []

    def _skip(self, reason: Reason, *parts: Block | Sentence) -> list[Unit]:
        spans = (p.span if isinstance(p, Block) else (p.start, p.end) for p in parts)
        self.skipped += [markup.skipped(reason, *span) for span in spans]
        return []

    def units(self, blocks: list[Block], in_item: bool = False) -> list[Unit]:
        notices, blocks = list(_opening_notices(blocks)), self._unframed(blocks)
        notices += _labels(blocks)
        units: list[Unit] = []
        # The units just before, which the next block may point back to.
        near: list[Unit] = []
        at = 0
        while at < len(blocks):
            block, before = blocks[at], blocks[at - 1] if at else None
            taken = self._governed(block, blocks, at + 1, in_item)
            at += 1 + len(taken)
            if block.kind == "text" and not taken and _limits_the_rest(block):
                notices.append(replace(block, text=one_line(block.text).rstrip(".")))
                units, near = units + near, []
                if at < len(blocks):
                    continue
            found = self._passage(block, taken) if block.kind == "text" else self._block(block)
            if found and before:
                found = self._attached(found, block, before, near)
            if found and before and before.kind == "code" and block.kind == "text" and not near:
                found = self._after_code(found, before, taken, units)
            last = (taken or [block])[-1]
            # Its last words may have been skipped with the code that they introduce.
            whole = found and (last.kind != "code" or found[-1].sentence.end == last.end)
            reachable = whole and not last.reason and (in_item or last.kind not in _APART)
            units += near if reachable else near + found
            near = found if reachable else []
        # Beside code, a callout may be about that code alone, unless it opens the page.
        coded = any(part.kind == "code" for block in blocks for part in block.walk())
        spent = ["warning", *["frame"] * (len(self.headings) > 1)] * coded
        spent += ["item"] + ["text"] * (not blocks or not _limits_the_rest(blocks[-1]))
        self.notices = [notice for notice in notices if notice.kind not in spent]
        return [under_notices(notices, unit) for unit in units + near]

    def _attached(
        self, found: list[Unit], block: Block, before: Block, units: list[Unit]
    ) -> list[Unit]:
        """Takes the last of `units` into those that need it. Without it they are fragments."""
        text = sentences.split(block, self.source)[0].text if block.kind == "text" else ""
        resumes = _RESUMES.match(text) or (before.kind == "code" and re.match("[a-z]+ .*:$", text))
        leans = resumes or sentences.leans(text) or filters.is_adrift(text, self.headings)
        first = found[0]
        if leans and before.kind == "code" and units and not first.certain:
            # It speaks of the command's output, which is in no claim.
            names = re.findall(f"{CODE}([^{markup.END_CODE}]+)", text)
            if any(name in before.text and name not in _whole(units).text for name in names):
                return self._skip("fragment", *(unit.sentence for unit in found))
        if leans and len(units) > 1 and _size([*units, first]) <= JOINED_CHARS:
            # It may be an exception to any of them.
            shared = units[0].lead_ins * all(u.lead_ins == units[0].lead_ins for u in units)
            whole = _whole([replace(u, lead_ins=u.lead_ins[len(shared) :]) for u in units])
            units[:] = [replace(whole, lead_ins=shared)]
        elif len(units) > 1 and before.kind in _LISTS:
            units = []
        if units and _size([units[-1], first]) <= JOINED_CHARS:
            # A warning belongs to the command beside it, and a bare command to the one before.
            beside = block.kind in ("warning", "code") and units[-1].certain and len(found) == 1
            opened = units[-1].sentence.text.endswith((":", "："))
            warned = before.kind == "warning" and first.certain
            if first.lead_ins and len(found) > 1 and (leans or opened or warned):
                return _under(units[-1].text.rstrip("."), found)
            points = leans or sentences.points_back(text)
            # A short rule under a command limits it, and so does a note under any passage.
            noted = block.note and filters.is_concrete(text)
            ruled = (before.kind == "code" or block.note) and filters.is_rule(text)
            brief = len(units) == len(found) == 1 and word_count(first.text) < 30
            points = points or ((noted or ruled) and brief and not first.certain)
            if points or beside or opened or warned or block.kind == "change":
                return [units.pop().joined(first), *found[1:]]
        # A rule or a command mostly names its own subject.
        firm = (first.certain or filters.is_rule(text)) and not re.match("[a-z]|Or ", text)
        firm = firm and not sentences.leans(text.removeprefix("Then"))
        if (leans and not firm) or (block.kind == before.kind == "code" and not units):
            return self._skip("fragment", *(unit.sentence for unit in found))
        return found

    def _after_code(
        self, found: list[Unit], code: Block, taken: list[Block], units: list[Unit]
    ) -> list[Unit]:
        """A lone sentence that follows skipped code, and names nothing itself, is about that code.

        It goes on with an example, or joins the last of `units` if that introduced the code.
        """
        text = found[0].text
        lone = len(found) == 1 == len(sentences.sentences_of(text)) and is_closed(text)
        if not lone or filters.is_concrete(text) or filters.is_rule(text):
            return found
        reason = next((one.reason for one in self.skipped if one.span == code.span), None)
        if reason == "example" and taken and taken[0].kind == "code":
            return self._skip("example", found[0].sentence)
        if not taken and units and units[-1].illustrated:
            lead = units[-1].sentence
            between = self.source[lead.end : code.start]
            # The quote takes the code in.
            if word_count(between) < 4 and found[0].sentence.end - lead.start <= ENTRY_CHARS:
                return [units.pop().joined(found[0])]
        return found

    def _unframed(self, blocks: list[Block]) -> list[Block]:
        """A frame without a label, and a comment, come between nothing."""
        found: list[Block] = []
        for block in blocks:
            if block.kind == "frame" and not block.text and block.children:
                inside = self._unframed(block.children)
                found += [replace(inside[0], note=True)] if len(inside) == 1 else inside
            elif block.reason == "comment" or block.text == COMMENT:
                self._skip("comment", block)
            elif block.kind == "heading":
                found.append(replace(block, kind="text", text=block.text.rstrip(":") + ":"))
            elif block.text or block.kind not in ("text", "frame"):
                found.append(block)
        return found

    def _governed(self, block: Block, blocks: list[Block], at: int, in_item: bool) -> list[Block]:
        """What a paragraph introduces: one block of code, one list, one table or a run of tabs."""
        if block.kind != "text" or at == len(blocks):
            return []
        text, following = block.text.rstrip(), blocks[at]
        opens = not is_closed(text) or bool(_ANNOUNCES.search(prose(text)[-160:]))
        if following.kind in _LISTS and following.children:
            opens = opens or sentences.leans(markup.words_of(following.children[0]))
        first = [part.kind for part in following.walk() if part.kind != "frame"][:1]
        if following.kind in _RUNS and (opens or first == ["code"]):
            run = (blocks[place] for place in range(at, len(blocks)))
            return list(takewhile(lambda one: one.kind == following.kind, run))
        if following.kind in (*_LISTS, "table") or (following.reason and text.endswith(":")):
            return [following] if opens or (in_item and following.kind in _LISTS) else []
        return [following] if following.kind == "code" else []

    def _block(self, block: Block) -> list[Unit]:
        if block.reason:
            return self._skip(block.reason, block)
        if block.kind == "code":
            found = [Unit(said, certain=True) for said in code_blocks.stated(block, "")]
            return found or self._skip("program", block)
        if block.kind == "table":
            rows: list[Unit] = []
            for row in (row for row in block.children if any(cell for _, cell in row.cells)):
                # With an empty first cell, it goes on with the row above.
                goes_on = bool(rows) and not bare(row.cells[0][1])
                rows += [rows.pop().joined(u) if goes_on else u for u in self._row(row, goes_on)]
            return rows
        if block.kind in _LISTS:
            return self._list(block, None)
        if reason := self._skips(block.text):
            return self._skip(reason, block)
        if block.kind == "change":
            said = [Unit(Sentence(block.text + ":" * bool(block.children), *block.span))]
            return [_whole(said + self.units(block.children, in_item=True))]
        if block.kind == "definition":
            return _under(block.text, [replace(u, certain=True) for u in self._item(block, "")])
        warns = block.kind == "warning"
        inside = self.units(block.children, warns)
        return _under(block.text, [replace(u, warns=u.warns or warns) for u in inside])

    def _skips(self, lead: str) -> Reason | None:
        """Why all that it introduces is skipped."""
        lead = lead.rstrip(":： ")
        undecided = decisions.skips_section(lead) and word_count(lead) < 6
        if self.record and (undecided or decisions.is_weighing(lead)):
            return "not decided"
        if DELETED in lead and not word_count(lead):
            return "deleted"
        example = filters.EXAMPLE.search(prose(lead))
        return filters.skips_section(lead) or ("example" if example else None)

    def _sentences(self, block: Block, introduces: bool, usage: bool) -> list[Sentence]:
        """A sentence is left out only if it can neither bind nor limit the others."""
        long = len(block.text) > markup.PARAGRAPH_CHARS
        if long or re.search(r"(?m)^[-=+| ]{8,}$", block.text):
            self._skip("too long" if long else "unresolved", block)
            return []
        if DELETED in block.text or COMMENT in block.text:
            self._skip("deleted" if DELETED in block.text else "comment", block)
            if block.text.startswith(DELETED) and not bare(block.text)[:1].isupper():
                return []
        shown = re.sub(f"[{DELETED}{COMMENT}](?:(?<![^\\s].)[.,;])?", "", block.text)
        found = sentences.split(replace(block, text=shown), self.source)
        kept: list[Sentence] = []
        judged: list[tuple[Sentence, Reason | None]] = []
        reason: Reason | None = None
        for sentence in found:
            text = filters.ASIDE.sub("", sentence.text)
            # The rest of a paragraph goes on with its example.
            goes_on = reason == "example" or sentences.leans(text) or sentences.points_back(text)
            if not (reason and goes_on):
                reason = filters.reason(text, self.headings)
                leads = introduces and sentence is found[-1]
                if usage if reason == "example" else leads:
                    reason = None
                elif not reason and len(found) == 1 and filters.points_elsewhere(text):
                    reason = "fragment"
            if self.record and decisions.is_weighing(text):
                reason = "not decided"
            elif judged and not judged[-1][1] and reason != "talk":
                reason = None if NEGATIVE.search(text) or filters.is_rule(text) else reason
            judged.append((replace(sentence, text=text), reason))
        # Talk before a sentence that is kept may be what that sentence is about.
        last = max((at for at, (_, why) in enumerate(judged) if not why), default=-1)
        for at, (sentence, why) in enumerate(judged):
            # So may a long pointer before a command, which says more than where to look.
            tells = why == "navigation" and usage and word_count(sentence.text) > 12
            if why and not ((why == "talk" or tells) and at < last):
                self._skip(why, sentence)
            else:
                kept.append(sentence)
        return kept

    def _passage(self, block: Block, taken: list[Block]) -> list[Unit]:
        """A paragraph, with what it introduces."""
        shown = code_blocks.stated(taken[0], "") if taken and taken[0].kind == "code" else []
        # As an example, a command still shows how a thing is done, unless it sets a number.
        usage = bool(shown) and not re.search(r"[ =:]\d", shown[0].text)
        found = self._sentences(block, bool(taken), usage)
        if not taken:
            return self._paragraph(found)
        first = taken[0]
        own = self._skips(found[-1].text) if found else None
        own = None if usage and own == "example" else own
        if not found or own or found[-1].end < block.end - 3:
            # The sentence that introduces it is gone, and may have said what it is.
            reason = own or (self.skipped[-1].reason if self.skipped else None) or "fragment"
            self._skip(reason, *taken, *found[-1:] if own else ())
            return self._paragraph(found[:-1] if own else found)
        lead = reduce(Sentence.joined, found)
        if first.kind == "code":
            said = code_blocks.stated(first, found[-1].text)
            # A colon would tie a command to the last of several sentences.
            if len(found) > 1 and is_closed(lead.text):
                lead = replace(lead, text=f"{lead.text} Command")
            if len(said) == 1:
                text = f"{lead.text.rstrip('.:： ')}: {said[0].text}"
                return [Unit(Sentence(text, lead.start, first.end), certain=True)]
            units = [Unit(one, certain=True) for one in said] or self._skip("program", first)
        elif first.kind in _LISTS:
            units = self._list(first, lead)
            if len(units) == 1 and not units[0].lead_ins:
                text = f"{lead.text.rstrip('.:： ')}: {units[0].text}"
                return [replace(units[0], sentence=Sentence(text, lead.start, first.span[1]))]
        else:
            units = [unit for one in taken for unit in self._block(one)]
        if not units:
            left = self._paragraph(self._without_opener(found))
            return [replace(unit, illustrated=first.kind == "code") for unit in left]
        # Of a long paragraph, the last sentence is lead-in enough if it needs no other.
        alone = not (sentences.leans(found[-1].text) or sentences.points_back(found[-1].text))
        if len(found) > 1 and len(lead.text) > 160 and alone:
            return self._paragraph(found[:-1]) + _under(found[-1].text.rstrip("."), units)
        return _under(lead.text.rstrip("."), units)

    def _without_opener(self, found: list[Sentence]) -> list[Sentence]:
        """What is left of a paragraph whose code, list or table is skipped."""
        last = found[-1]
        text = last.text.rstrip(":：., ")
        # With no value or rule of its own, it only announces.
        states = filters.is_concrete(text) or filters.is_rule(text)
        # Nor is it a mere announcement if it draws the conclusion of the sentence before.
        states = (states or (len(found) > 1 and sentences.leans(text))) and word_count(text) > 3
        whole = is_closed(last.text) or (states and not _UNFINISHED.search(prose(text)))
        if whole and not filters.points_elsewhere(text) and not filters.reason(text, self.headings):
            return [*found[:-1], last if is_closed(last.text) else replace(last, text=f"{text}.")]
        self._skip("fragment", last)
        return found[:-1]

    def _paragraph(self, found: list[Sentence]) -> list[Unit]:
        """One unit, unless each sentence is a short one with a value and a subject of its own."""
        plain = all(
            filters.has_value(one.text)
            and 3 < word_count(one.text) <= 12
            and not re.search(r"[,:;]|\b(?:it|its)\b", prose(one.text), re.IGNORECASE)
            and not (sentences.leans(one.text) or sentences.points_back(one.text))
            and not (NEGATIVE.search(one.text) or _RESUMES.match(one.text) or CODE in one.text)
            for one in found
        )
        return [Unit(one) for one in (found if plain else [reduce(Sentence.joined, found)])]

    def _item(self, item: Block, number: str) -> list[Unit]:
        """One unit if it is short. If not, each later part goes under what the first is about."""
        units = self.units(item.children, in_item=True)
        # Under a mere label, sub-items are separate rules.
        labelled = not number and all(unit.lead_ins and unit.listed for unit in units)
        if len(units) < 2 or labelled:
            return units
        if _size(units) <= ENTRY_CHARS and not any(unit.lead_ins for unit in units):
            return [_whole(units)]
        if item.kind == "definition":
            return units
        term = _TERM.match(units[0].text)
        about = term[1] if term else re.split(r"(?<=[.:]) ", units[0].text)[0].rstrip(".")
        later = (u for unit in units[1:] for u in _under(about * (about not in unit.text), [unit]))
        return [units[0], *later]

    def _list(self, block: Block, lead: Sentence | None) -> list[Unit]:
        """One unit if its order matters, or if its items only complete the sentence above them."""
        ordered, count = block.kind == "steps", len(block.children) + max(block.level - 1, 0)
        items: list[tuple[str, list[Unit]]] = []
        # A step that only sends the reader elsewhere is still a step, unless they all do.
        firsts = (sentences.split(part, self.source)[:1] for part in block.walk() if part.text)
        procedure = ordered and any(not filters.is_navigation(s.text) for f in firsts for s in f)
        for place, item in enumerate(block.children, max(block.level, 1)):
            number = str(place) if ordered else ""
            term = _TERM.match(item.children[0].text) if item.children else None
            reason = item.reason or (term and self._skips(term[1]))
            known = len(self.skipped)
            units = self._skip(reason, item) if reason else self._item(item, number)
            pointer = [part.reason for part in self.skipped[known:]] == ["navigation"]
            if procedure and pointer and not units and len(item.children) == 1:
                units = [Unit(Sentence(markup.words_of(item), *self.skipped.pop().span))]
            leans = units and not ordered and sentences.leans(units[0].text)
            if leans and items and _size(items[-1][1] + units) <= JOINED_CHARS:
                items[-1][1].append(_whole([items[-1][1].pop(), *units]))
            elif units:
                items.append((number, units))
        units = [unit for _, found in items for unit in found]
        sentence = lead and word_count(lead.text) > (3 if lead.text[-1] in ":.：" else 6)
        entries = all(one[0].text[:1] == CODE and _TERM.match(one[0].text) for _, one in items)
        if ordered or (sentence and not entries):
            whole = _size(units) <= LIST_CHARS
        else:
            short = all(word_count(unit.text) <= 4 and not _TERM.match(unit.text) for unit in units)
            negated = any(map(NEGATIVE.search, [lead.text] if lead else self.headings[-1:]))
            whole = short and not negated and _size(units) <= ENTRY_CHARS
        if whole and len(items) > 1:
            texts = [f"({n}) " * ordered + _whole(found).text.rstrip(".,;") for n, found in items]
            # Without this, a procedure that lost a step would pass for whole.
            texts += [f"(of {count} steps)"] * (ordered and len(items) < len(block.children))
            certain = ordered or any(unit.certain for unit in units)
            return [Unit(Sentence("; ".join(texts), *block.span), (), certain, listed=True)]
        if not ordered:
            return [replace(u, listed=True, certain=u.certain or entries) for u in units]
        numbered = (_under(f"{n} of {count}" * (count > 1), found) for n, found in items)
        return [replace(unit, certain=True) for found in numbered for unit in found]

    def _row(self, row: Block, goes_on: bool) -> list[Unit]:
        if DELETED in row.cells[0][1] and not word_count(row.cells[0][1]):
            return self._skip("deleted", row)
        parts = [
            cell if _UNNAMED.fullmatch(bare(header)) else f"{bare(header)}: {cell}"
            for header, cell in row.cells
            if bare(cell).strip("-–—") and not filters.skips_section(header)
        ]
        if goes_on and parts:
            return [Unit(Sentence("; ".join(parts), row.start, row.end))]
        if len(parts) < 2:
            return self._skip("fragment", row)
        if filters.is_navigation(" ".join(parts[1:])) and markup.END_CODE not in parts[0]:
            return self._skip("navigation", row)
        between = "; " if ": " in parts[0] + parts[1] else ": "
        rest = "; ".join(part.removesuffix(".") for part in parts[1:])
        return [Unit(Sentence(parts[0] + between + rest, row.start, row.end), certain=True)]
