"""What the blocks under one heading say, each statement with the lead-ins that govern it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from wikifact.documents import decisions, lead_ins, noise, sentences
from wikifact.documents.lead_ins import LeadIns
from wikifact.documents.markup import LINK, Block, bare, code, prose, word_count
from wikifact.documents.noise import is_example
from wikifact.documents.sentences import JOINED_CHARS, NEGATIVE, SOURCE_CHARS, Sentence, is_generic

# Headers that add nothing to their cells.
_UNNAMED = re.compile(r"|name|key|value|item|description|details|meaning|notes?|comments?", re.I)
_EMPTY = re.compile(r"[-–—]*|n/a", re.I)

WHOLE_ITEM_CHARS = 280
JOINED_ITEMS = 40

_COMMAND_LINES = 3
_COMMAND_CHARS = 200
_SHELL = re.compile(r"|(?:ba|z|fi|pw)?sh|(?:power)?shell\S*|console|terminal|cmd|bat|te?xt|none")
_PROMPT = re.compile(r"(?:\(\w+\) )?[$%>] +")
_PLACEHOLDER = re.compile(
    r"example\.(?:com|org|net)|path/to|\b(?:your|my)[_ -]?\w|\b(?:foo|bar|baz|xxx+)\b|\.\.\.|>>>"
    r"|\bsome[_-]?(?:package|project|name|file|thing)|\b(?:sample|example)\.(?!env)\w",
    re.IGNORECASE,
)
_PROGRAM = re.compile(
    r"^(?:import|from|def|class|with|for|const|let|var|function) |\w\(|[{;]$|[│├└]"
)
_OFFERED = re.compile(
    r"\b(?:can|could|might|may|if you|want|like (?:this|so)|such as|sample|example|e\.g|override"
    r"|customi[sz]e|change)\b",
    re.IGNORECASE,
)
_SETS_VALUE = re.compile(r"=|: |[\"']|\s\d+\b")
_OUTPUT = re.compile(r"\b(?:outputs?|prints?|you(?: will| should|['’]ll) (?:see|get)|prompted)\b")


def row_in_words(row: Block, render: Callable[[str], str]) -> Sentence | None:
    if len(row.text) > 3 * SOURCE_CHARS:
        return None
    parts = []
    for header, cell in row.cells:
        header, cell = bare(render(header[:200])), noise.trimmed(render(cell))
        if not (_EMPTY.fullmatch(bare(cell)) or noise.skips_section(header)):
            parts.append(cell if _UNNAMED.fullmatch(header) else f"{header}: {cell}")
    if len(parts) < 2 or noise.is_navigation(" ".join(parts[1:])):
        return None
    between = "; " if ": " in parts[0] + parts[1] else ": "
    rest = "; ".join(part.removesuffix(".") for part in parts[1:])
    return Sentence(parts[0] + between + rest, row.start, row.end)


@dataclass(frozen=True)
class Said:
    sentence: Sentence
    lead_ins: list[str]
    # It is read as the continuation of its heading or lead-in.
    fragment: bool
    # The block that it comes from, or that introduces its code or list.
    block: Block


def _between(before: Sentence) -> str:
    return " " if sentences.is_closed(before.text) else ". "


class Section:
    def __init__(
        self, blocks: list[Block], headings: list[str], render: Callable[[str], str], record: bool
    ) -> None:
        self.blocks, self.headings, self.render, self.record = blocks, headings, render, record
        self.open_lead_ins = LeadIns()
        self.said: list[Said] = []
        self.at = 0
        self.block: Block
        # What the last sentence was, for the next one that points back to it.
        self.last: Literal["nothing", "said", "dropped", "example"] = "nothing"

    def statements(self) -> list[Said]:
        self._steps()
        while block := self._peek():
            self.at, self.block = self.at + 1, block
            self.open_lead_ins.reach(block)
            if self.open_lead_ins.skipping:
                self.last = "example"
            elif block.kind == "text":
                self._text(block)
            elif block.kind == "row":
                self._row(block)
            elif self.at == 1 or block.marker:
                self._code(block)
            elif self.last != "example" or self.blocks[self.at - 2].kind == "code":
                self._commented(block)
        return self.said

    def _peek(self, ahead: int = 0) -> Block | None:
        return self.blocks[self.at + ahead] if self.at + ahead < len(self.blocks) else None

    def _say(self, sentence: Sentence, fragment: bool = False) -> None:
        self.said.append(Said(sentence, self.open_lead_ins.texts(), fragment, self.block))
        self.last = "said"

    def _is_noise(self, text: str) -> bool:
        return noise.is_noise(text, self.headings) or (self.record and decisions.is_weighing(text))

    def _text(self, block: Block) -> None:
        found = [
            replace(sentence, text=noise.trimmed(sentence.text))
            for sentence in sentences.split(block, self.render)
        ]
        if not found:
            return
        if self.at > 1 and lead_ins.continues_code(self.blocks[self.at - 2], block, found[0].text):
            found, self.last = found[1:], "example"
            if not found:
                return
        if block.marker == "term":
            self._lead(" ".join(sentence.text for sentence in found), lead_ins.within(block))
            return
        term = lead_ins.term(block, found[0].text)
        if term and self._skips(term):
            self.open_lead_ins.push(term, lead_ins.within(block) + (not block.marker), skipped=True)
            return
        if block.marker or term:
            self.last = "nothing"
        following = self._peek()
        opener = (
            found.pop() if following and lead_ins.opens(found[-1].text, block, following) else None
        )
        self._sentences(found, block, term)
        if opener and following:
            self._open(opener, block, following, term if found else "")
        if block.marker and following and lead_ins.level(following) >= lead_ins.within(block):
            if term and (found or not self.open_lead_ins.governs(lead_ins.below(block))):
                self.open_lead_ins.push(term, lead_ins.within(block))
            elif not opener and following.marker and word_count(found[0].text) <= 15:
                self._lead(found[0].text, lead_ins.below(block))

    def _sentences(self, found: list[Sentence], block: Block, term: str) -> None:
        whole = bool(block.marker) and not term and len(block.text) <= WHOLE_ITEM_CHARS
        for place, sentence in enumerate(found):
            text = sentence.text
            leaning = sentences.leans(text) or (place > 0 and sentences.points_back(text))
            if term and place and sentences.gives_default(text):
                leaning = False
            if noise.is_example(text) or (leaning and self.last == "example"):
                self.last = "example"
            elif self._is_noise(text) or noise.points_elsewhere(text):
                self.last = "dropped"
            elif (leaning or (whole and place)) and self._can_join(sentence):
                self._join(sentence)
            elif leaning and self._is_orphan(text, block):
                self.last = "dropped"
            elif self._is_enough(text, bool(block.marker or term)):
                if term and place:
                    sentence = replace(sentence, text=f"{term}: {text}")
                self._say(sentence, fragment=leaning or not sentences.is_closed(text))
            else:
                self.last = "dropped"

    def _is_orphan(self, text: str, block: Block) -> bool:
        """Whether a sentence that points back, and was not joined, has lost its meaning."""
        if not sentences.leans(text):
            return not noise.is_concrete(text)
        if self.last == "nothing":
            return text.isascii() and not (block.marker or sentences.opens_section(text))
        return not sentences.survives_alone(text)

    def _is_enough(self, text: str, listed: bool) -> bool:
        if text.endswith((":", "：", "...", "…")) or lead_ins.breaks_off(text):
            return False
        words = word_count(text)
        if noise.is_licence_section(self.headings) or (
            self.at == len(self.blocks) == 1 and self.headings and noise.is_concrete(text)
        ):
            # A lone value answers its heading.
            return words > 0
        placed = bool(self.open_lead_ins.texts()) or any(map(NEGATIVE.search, self.headings))
        if listed and (placed or not all(map(is_generic, self.headings))):
            return words >= (1 if placed else 2)
        return words >= (2 if noise.is_concrete(text) or ":" in text else 3 if listed else 4) or (
            words == 3 and sentences.is_closed(text) and not text.endswith("!")
        )

    def _can_join(self, sentence: Sentence) -> bool:
        if self.last != "said" or self.said[-1].lead_ins != self.open_lead_ins.texts():
            return False
        return len(self.said[-1].sentence.text) + len(sentence.text) <= JOINED_CHARS

    def _join(self, sentence: Sentence) -> None:
        last = self.said[-1]
        if resolved := sentences.with_antecedent(sentence, last.sentence):
            self._say(resolved)
        else:
            joined = last.sentence.joined(sentence, _between(last.sentence))
            self.said[-1] = replace(last, sentence=joined)

    def _open(self, opener: Sentence, block: Block, following: Block, term: str) -> None:
        """A sentence that the next block completes."""
        if following.kind == "row" and sentences.leans(opener.text):
            # A table's headers say more than a lead-in that needs the sentence before it.
            self.last = "dropped"
            return
        text = lead_ins.without_opening(opener.text)
        leaning = sentences.leans(text)
        joins = leaning and self._can_join(opener)
        if joins and (named := sentences.with_antecedent(opener, self.said[-1].sentence)):
            text = lead_ins.without_opening(named.text)
        elif joins and not (
            following.marker and sentences.is_far_from(opener, self.said[-1].sentence)
        ):
            before = self.said.pop().sentence
            opener = before.joined(replace(opener, text=text), _between(before))
            text = opener.text
        elif leaning and following.kind == "code" and self._is_orphan(text, block):
            self.at, self.last = self.at + 1, "example"
            return
        elif term and following.kind == "code":
            text = f"{term}: {text}"
        if following.kind == "code":
            self.at += 1
            self._introduce(replace(opener, text=text), following)
        elif self.record and text.startswith("Chosen") and text.endswith(" because"):
            # Apart from its reasons, so that a changed choice is one changed statement.
            self._say(replace(opener, text=text.removesuffix(" because").rstrip(",")))
            self._lead("Chosen because", lead_ins.below(block))
        elif following.kind == "text" and not following.marker and not block.marker:
            self._lead(text, lead_ins.within(block), once=True)
        elif items := self._short_items(lead_ins.below(block), text):
            self.at += len(items)
            listed = self._listed(items)
            links = noise.is_navigation(listed) and not re.search("requir|support|depend", text)
            idle = self._is_noise(f"{text} {listed}") or sentences.leans(text)
            if not (self._skips(text) or links or (idle and not noise.is_concrete(listed))):
                self._say(Sentence(f"{text}: {listed}", opener.start, items[-1].end))
        else:
            if (
                block.marker
                and not (leaning or self.open_lead_ins.negated)
                and lead_ins.is_statement(opener.text)
            ):
                self._sentences([opener], block, "")
            self._lead(text, lead_ins.within(block) if block.marker else lead_ins.below(block))

    def _skips(self, lead: str) -> bool:
        undecided = self.record and decisions.skips_section(lead) and word_count(lead) < 6
        return undecided or noise.skips_section(lead) or noise.is_example(lead)

    def _lead(self, text: str, level: int, once: bool = False) -> None:
        skipped = self._skips(text) or (self.record and decisions.is_weighing(text))
        skipped = skipped or (noise.is_navigation(text) and not text.startswith(LINK))
        idle = noise.is_filler(text) and not NEGATIVE.search(text)
        self.open_lead_ins.push("" if idle else text, level, skipped, once)
        self.last = "nothing"

    def _short_items(self, at: int, lead: str) -> list[Block]:
        """The list that follows, if its items are too short to be statements of their own."""
        items: list[Block] = []
        while (item := self._peek(len(items))) and lead_ins.level(item) >= at:
            if len(items) == JOINED_ITEMS or not lead_ins.is_short_item(
                item, at, lead, self.render
            ):
                return []
            items.append(item)
        long = sum(len(item.text) for item in items if item.marker == "number") > JOINED_CHARS
        return [] if NEGATIVE.search(lead) or len(items) < 2 or long else items

    def _listed(self, items: list[Block]) -> str:
        return "; ".join(self.render(item.text).rstrip(".,;") for item in items)

    def _steps(self) -> None:
        """A short procedure that only its heading introduces is one statement."""
        first = self._peek()
        if not (first and first.marker == "number" and self.headings):
            return
        heading = self.headings[-1]
        if lead_ins.is_procedure(heading) and (items := self._short_items(1, heading)):
            self.at, self.block = len(items), first
            self._say(Sentence(self._listed(items), first.start, items[-1].end), fragment=True)

    def _introduce(self, lead: Sentence, block: Block) -> None:
        of_example = self.last == "example" and lead.text.endswith(" that")
        if self._skips(lead.text):
            self.last = "example"
        elif noise.is_filler(lead.text) or lead.text.startswith("See ") or of_example:
            self.last = "dropped"
        elif _is_annotated(block) and self._commented(block, lead.text):
            pass
        elif not lead.text:
            self._code(block)
        elif command := _short_command(block, lead.text):
            self._say(lead.joined(command, ": "), fragment=word_count(lead.text) < 5)
        else:
            if lead_ins.is_complete(lead.text) and not self._is_noise(lead.text):
                self._say(replace(lead, text=f"{lead.text}."))
            self.last = "example"

    def _code(self, block: Block) -> None:
        """Code that only a heading introduces."""
        if _is_annotated(block) and self._commented(block):
            return
        if (self.headings or self.open_lead_ins.texts()) and (command := _short_command(block, "")):
            self._say(command, fragment=True)
        else:
            self.last = "example"

    def _commented(self, block: Block, lead: str = "") -> bool:
        found = list(_commented_commands(block, lead))
        for sentence in found:
            kept = f"{lead}: " if NEGATIVE.search(lead) or 0 < word_count(lead) <= 6 else ""
            self._say(replace(sentence, text=kept + sentence.text), fragment=True)
        self.last = "dropped"
        return bool(found)

    def _row(self, block: Block) -> None:
        if sentence := row_in_words(block, self.render):
            self._say(sentence)
        self.last = "dropped"


def _is_shell(block: Block) -> bool:
    return bool(_SHELL.fullmatch(block.language))


def _short_command(block: Block, lead: str) -> Sentence | None:
    """The block on one line, unless it is long, a program, or shows example values."""
    if len(block.text) > 2 * _COMMAND_CHARS or is_example(lead) or _OUTPUT.search(lead):
        return None
    if lead.endswith(" like"):
        return None
    lines = [line.strip() for line in re.sub(r"\\ *\n", "", block.text).split("\n")]
    if any(map(_PROMPT.match, lines)):
        lines = [line[prompt.end() :] for line in lines if (prompt := _PROMPT.match(line))]
    lines = [line.partition(" # ")[0].strip() for line in lines if line and line[0] != "#"]
    text = "; ".join(lines)
    if not lead and not re.match(r"[a-z./$A-Z_]+[ =]|[a-z./]", text):
        return None
    if (
        not 0 < len(lines) <= _COMMAND_LINES
        or len(text) > _COMMAND_CHARS
        or _PLACEHOLDER.search(text)
    ):
        return None
    if any(map(_PROGRAM.search, lines)) and (len(lines) > 1 or not lead or not _is_shell(block)):
        return None
    if (_OFFERED.search(prose(lead)) or not (lead or _is_shell(block))) and (
        _SETS_VALUE.search(text) or not _is_shell(block)
    ):
        return None
    return Sentence(code(text), block.start, block.end)


def _is_annotated(block: Block) -> bool:
    return "\n" in block.text and "# " in block.text


def _commented_commands(block: Block, lead: str) -> Iterator[Sentence]:
    """Each command that a comment beside it or just above it explains."""
    if not _is_shell(block) or any(
        _PROGRAM.search(line.strip()) for line in block.text.split("\n")
    ):
        return
    for found in re.finditer(
        r"^ *+(?:(?P<above># +\S.*)\n *+(?P<command>[^\s#].*(?:\n *+[^\s#].*){0,2})"
        r"|(?P<line>[^\s#].*))",
        block.text,
        re.MULTILINE,
    ):
        source = found.group().strip()
        lines = [line.strip() for line in (found["command"] or found["line"]).split("\n")]
        start = block.start + found.start("above" if found["above"] else "line")
        if found["above"] and not any(" # " in line for line in lines):
            pairs = [(found["above"][1:], "; ".join(lines), start, start + len(source))]
        else:
            pairs = []
            for line in lines:
                command, _, comment = line.partition(" # ")
                at = start + source.index(line)
                pairs.append((comment, command, at, at + len(line)))
        for comment, command, at, end in pairs:
            comment, command = (
                comment.strip(" .:").removeprefix("or "),
                _PROMPT.sub("", command.strip(), count=1),
            )
            plain = len(command) <= _COMMAND_CHARS and not command.endswith("\\")
            offered = _OFFERED.search(f"{lead} {comment}") and _SETS_VALUE.search(command)
            if (
                comment not in ("", "or")
                and plain
                and not (offered or _PLACEHOLDER.search(command))
            ):
                yield Sentence(f"{comment}: {code(command)}", at, end)
