"""A file as a source."""

from pathlib import Path

from wikifact.domain.documents import Document
from wikifact.domain.validation import build
from wikifact.errors import InvalidInput
from wikifact.settings import Settings
from wikifact_cli.ingest import files
from wikifact_cli.ingest.origins import Origins


def read_source(path: Path, root: Path, name: str | None) -> Document:
    """Named as `wikifact ingest` names it, so that its quotes can be verified."""
    try:
        if not path.is_file():
            raise InvalidInput("does not exist, or is not a plain file")
        text = files.read(path)
    except (InvalidInput, OSError) as error:
        raise InvalidInput(f"the source file {getattr(error, 'strerror', error)}") from None
    origin = Origins(Settings().default_branches).in_git(path)
    fields = origin or {"name": path.relative_to(root).as_posix()}
    if name and name != fields["name"]:
        # Under another name it is no file of the repository, but is as old and as unmerged.
        fields = {f: fields[f] for f in ("observed_at", "branch") if f in fields} | {"name": name}
    return build(Document, fields | {"text": text})
