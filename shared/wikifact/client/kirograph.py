"""`Client.kirograph`. The gateway waits for each edit to commit."""

from wikifact.client.transport import Namespace, wiki_path
from wikifact.domain.documents import Document
from wikifact.domain.kirograph import Applied, DiffText, Edited, Ingested, Overview, Synthesized


class KiroClient(Namespace):
    def init(self, wiki: str) -> Edited:
        return self._call(Edited, "POST", wiki_path(wiki, "kirograph/init"))

    def overview(self, wiki: str) -> Overview:
        return self._call(Overview, "GET", wiki_path(wiki, "kirograph"))

    def ingest(self, wiki: str, document: Document) -> Ingested:
        return self._call(Ingested, "POST", wiki_path(wiki, "kirograph/ingest"), body=document)

    def apply_diff(self, wiki: str, text: str) -> Applied:
        path = wiki_path(wiki, "kirograph/diffs")
        return self._call(Applied, "POST", path, body=DiffText(diff=text))

    def synthesize(self, wiki: str) -> Synthesized:
        return self._call(Synthesized, "POST", wiki_path(wiki, "kirograph/synthesize"))
