"""Stated limits. Input past one is refused, never cut."""

CLAIM_CHARS = 2_000
CLAIM_SENTENCES = 50
QUERY_CHARS = 1_000
# A prompt or a command's output, which is searched in passages.
PROMPT_CHARS = 30_000
PASSAGE_CHARS = 300
QUOTE_CHARS = 20_000
EVIDENCE_CHARS = 50_000
EVIDENCE_ITEMS = 20
CONTEXT_CHARS = 1_000
LEADS_CHARS = 3_000
DIFF_CHARS = 4_000
REF_CHARS = 2_000
NAME_CHARS = 1_000
LABEL_CHARS = 200
PREMISES = 50
SEARCH_HITS = 50
PAGE_FACTS = 1_000
PAGE_QUESTIONS = 200
ANSWERS = 200
PATHS = 100
PATH_CHARS = 500
SCOPE_GLOBS = 50
# That the braces of one glob make.
GLOB_ALTERNATIVES = 32
IMPORT_FACTS = 100_000
DOCUMENT_CHARS = 500_000
DOCUMENT_STATEMENTS = 2_000
# That a caller sends with one document.
DRAWN_CLAIMS = 100
FINDINGS = 20_000
SYNC_FILES = 20_000
SYNC_FILE_BYTES = 1024**2
SYNC_BATCH = 1_000
WAIT_SECONDS = 60
# For a claim's quote to reach the default branch.
WAITING_DAYS = 90
# Before a command's output or a page that is still served is asked about.
FRESH_DAYS = 30
# Claude Code and Codex cut a tool's reply at about 25,000 tokens, and no token is under a byte.
REPLY_BYTES = 24_000
BODY_BYTES = 4 * 1024**2
# For import, verify, sync and reindex.
BULK_BODY_BYTES = 64 * 1024**2
# An exported wiki, which is read as a stream.
ARCHIVE_BODY_BYTES = 16 * 1024**3
