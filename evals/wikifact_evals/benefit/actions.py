"""What the agent may do in one step."""

from typing import Annotated, Literal

from wikifact_worker.judges.remote.caller import ANY_CASE, Reason, Structured


class ListFiles(Structured):
    do: Annotated[Literal["list"], ANY_CASE]
    folder: str


class Grep(Structured):
    do: Annotated[Literal["grep"], ANY_CASE]
    text: str


class Read(Structured):
    do: Annotated[Literal["read"], ANY_CASE]
    path: str
    from_line: int


class Write(Structured):
    do: Annotated[Literal["write"], ANY_CASE]
    path: str
    content: str


class Edit(Structured):
    do: Annotated[Literal["edit"], ANY_CASE]
    path: str
    old: str
    new: str


class Finish(Structured):
    do: Annotated[Literal["finish"], ANY_CASE]
    answer: str


class Search(Structured):
    do: Annotated[Literal["search"], ANY_CASE]
    query: str


class Submit(Structured):
    do: Annotated[Literal["submit"], ANY_CASE]
    claim: str
    ref: str
    quote: str
    corrects: str


PlainAction = ListFiles | Grep | Read | Write | Edit | Finish
Action = PlainAction | Search | Submit


class PlainStep(Structured):
    note: Reason
    action: PlainAction


class WikiStep(Structured):
    note: Reason
    action: Action
