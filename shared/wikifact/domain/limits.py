"""Stated limits. Input past one is refused, never cut."""

# Characters in a claim. Send a longer text to ingest.
CLAIM_CHARS = 2_000
# Sentences or list items in a claim.
CLAIM_SENTENCES = 50
# Characters in a query.
QUERY_CHARS = 1_000
# Characters in a prompt or a command's output, which `POST /search` searches in passages.
PROMPT_CHARS = 30_000
# Characters in a query that is searched only as a whole, and not also in passages.
PASSAGE_CHARS = 300
# Characters in one quote.
QUOTE_CHARS = 20_000
# Characters in all the quotes of a claim.
EVIDENCE_CHARS = 50_000
# Pieces of evidence for a claim.
EVIDENCE_ITEMS = 20
# Characters in the headers above a quote.
CONTEXT_CHARS = 1_000
# Characters that say where a lost quote's names are now.
LEADS_CHARS = 3_000
# Characters in the diff that a question shows.
DIFF_CHARS = 4_000
# Characters in a ref.
REF_CHARS = 2_000
# Characters in a document's name.
NAME_CHARS = 1_000
# Characters in a key, a glob, a symbol, or the name of a repository or branch.
LABEL_CHARS = 200
# Premises of a fact.
PREMISES = 50
# Hits of a search.
SEARCH_HITS = 50
# Facts in one page of a list.
PAGE_FACTS = 1_000
# Questions in one page of a list.
PAGE_QUESTIONS = 200
# Answers in one request.
ANSWERS = 200
# Paths in one URL, which may have 64 KiB in all.
PATHS = 100
# Characters in the `path` of a search or a list.
PATH_CHARS = 500
# Globs in a scope.
SCOPE_GLOBS = 50
# Alternatives that the braces of one glob make.
GLOB_ALTERNATIVES = 32
# Facts in one import request.
IMPORT_FACTS = 100_000
# Characters in a document.
DOCUMENT_CHARS = 500_000
# Statements in a document.
DOCUMENT_STATEMENTS = 2_000
# Claims that a caller sends with one document.
DRAWN_CLAIMS = 100
# Findings in one report of verify. The command sends several.
FINDINGS = 20_000
# Facts in `.wikifact/`.
SYNC_FILES = 20_000
# Bytes in one file of `.wikifact/`.
SYNC_FILE_BYTES = 1024**2
# Files in one request of a sync. Each request is undone on its own.
SYNC_BATCH = 1_000
# Seconds of `?wait=`.
WAIT_SECONDS = 60
# Days for a claim's quote to reach the default branch.
WAITING_DAYS = 90
# Days before a command's output or a web page that is still served is asked about.
FRESH_DAYS = 30
# Bytes in a tool's reply. Claude Code and Codex cut one at about 25,000 tokens, and no token is
# under a byte.
REPLY_BYTES = 24_000
# Bytes in a request's body.
BODY_BYTES = 4 * 1024**2
# Bytes in the body of an import, verify, sync or reindex.
BULK_BODY_BYTES = 64 * 1024**2
# Bytes in an archive, which is read as a stream.
ARCHIVE_BODY_BYTES = 16 * 1024**3
