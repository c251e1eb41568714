"""Follows the manual as a new user would: in an empty home, from `wikifact init` on."""

import os
import sys
from pathlib import Path

from huggingface_hub.constants import HF_HOME

from manual_rig import DOCS, Reader, examples
from wikifact.settings import as_variables
from wikifact_evals.scratch import free_port, scratch_settings
from wikifact_infra import stack

# These two make the repository and the wiki that the others use.
FIRST = [DOCS / "quickstart.md", DOCS / "guides/concepts.md"]


def test_every_example_runs_and_prints_what_the_page_shows(tmp_path, subtests):
    (tmp_path / ".gitconfig").write_text("[user]\nname = Reader\nemail = reader@example.com\n")
    (tmp_path / ".claude").mkdir()
    others = [page for page in sorted(DOCS.glob("*/*.md")) if page not in FIRST]
    with scratch_settings() as settings:
        # With these, a command would find the developer's own agents or repository.
        theirs = ("CLAUDE", "CODEX", "COPILOT", "GIT_", "XDG_")
        env = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
        env |= as_variables(settings) | {
            "HOME": str(tmp_path),
            "HF_HOME": HF_HOME,
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
            "WIKIFACT_CONSOLE_PORT": str(free_port()),
        }
        reader = Reader(tmp_path, env)
        try:
            for page in FIRST:
                reader.follow(page)
            assert "wikifact" in (tmp_path / ".claude.json").read_text()
            for page in others:
                if any(examples(page)):
                    with subtests.test(page.name):
                        reader.follow(page)
        finally:
            stack.stop(settings)
