"""`wikifact verify` on a real repository, against a running stack."""

import json
import math
import os
import subprocess
import sys

import pytest

from rig import quote
from wikifact.domain.inputs import Import

SETTINGS = "TIMEOUT_SECONDS = 30\n\nRETRIES = 5\n"
FACTS = [
    {
        "key": "timeout",
        "text": "The request timeout is 30 seconds.",
        "evidence": [quote("TIMEOUT_SECONDS = 30", "settings.py:1")],
    },
    {"text": "A request that takes 45 seconds times out.", "rests_on": ["timeout"]},
    {"text": "A request is retried 5 times.", "evidence": [quote("RETRIES = 5", "settings.py:3")]},
]


class Project:
    def __init__(self, stack, root, wiki):
        self.stack, self.root, self.wiki = stack, root, wiki
        self.git("init", "-b", "main")
        self.commit(SETTINGS)
        self.ids = stack.import_facts(wiki, Import(facts=FACTS), math.inf).fact_ids

    def git(self, *arguments):
        person = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", "-C", self.root, *person, *arguments], check=True)

    def commit(self, settings):
        (self.root / "settings.py").write_text(settings)
        self.git("add", "-A")
        self.git("commit", "--no-gpg-sign", "-m", "Change the settings")

    def verify(self, *options, code=0):
        done = subprocess.run(
            [sys.executable, "-m", "wikifact_cli", "verify", "--wiki", self.wiki, *options],
            cwd=self.root,
            env=os.environ | {"WIKIFACT_URL": self.stack.settings.gateway_url()},
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stderr
        return done.stdout or done.stderr

    def statuses(self):
        return [self.stack.fact(self.wiki, fact_id).status for fact_id in self.ids]


@pytest.fixture
def project(stack, tmp_path):
    return Project(stack, tmp_path, tmp_path.name)


def test_a_committed_change_doubts_its_fact_and_dependent_until_it_is_reverted(project):
    project.git("switch", "-c", "feature")
    project.commit(SETTINGS.replace("30", "60"))
    assert "2 present" in project.verify()
    shown = project.verify("--against", "main", "--annotations", "--check", code=1)
    assert shown.startswith(f"::warning file=settings.py,line=1,title=Fact {project.ids[0]}")
    assert project.statuses() == ["active"] * 3

    project.git("switch", "main")
    project.git("merge", "feature")
    checked = project.verify("--check", code=1)
    assert f"Would be doubted (1):\n  {project.ids[0]} The request timeout is 30" in checked
    assert project.statuses() == ["active"] * 3
    assert json.loads(project.verify("--json"))["changed"] == 1
    assert project.statuses() == ["doubted", "doubted", "active"]

    project.git("revert", "--no-gpg-sign", "--no-edit", "HEAD")
    assert f"Restored (1):\n  {project.ids[0]} The request timeout" in project.verify()
    assert project.statuses() == ["active"] * 3


def test_deleted_code_is_retired_in_one_command_that_can_be_undone(project):
    project.commit("TIMEOUT_SECONDS = 60\n")
    assert "Facts whose code is deleted: 1." in project.verify()
    report = json.loads(project.verify("--retire-deleted", "--json"))
    assert [fact["text"] for fact in report["retired"]] == [FACTS[2]["text"]]
    assert project.statuses() == ["doubted", "doubted", "retired"]
    project.stack.undo(project.wiki, *report["retirements"], math.inf)
    assert project.statuses() == ["doubted"] * 3


def test_a_check_fails_on_an_invented_quote_and_when_nothing_could_be_checked(project):
    project.commit("TIMEOUT_SECONDS=30\nRETRIES = (\n    5\n)\n")
    project.verify("--check")
    invented = {"text": "The pool has 9 workers.", "evidence": [quote("POOL = 9", "settings.py:5")]}
    project.stack.import_facts(project.wiki, Import(facts=[invented]), math.inf)
    assert "its quote was never in settings.py:5" in project.verify("--check", code=1)
    project.wiki += "-other"
    invented["evidence"][0]["repo"] = "acme/billing"
    project.stack.import_facts(project.wiki, Import(facts=[invented]), math.inf)
    assert "Nothing could be checked" in project.verify("--check", code=1)


def test_a_moved_quote_is_anchored_anew_and_the_wrong_folder_is_refused(project, tmp_path_factory):
    project.commit("import os\n" + SETTINGS)
    project.verify()
    refs = [found.ref for found in project.stack.quotes(project.wiki)]
    assert sorted(refs) == ["settings.py:2", "settings.py:4"]

    elsewhere = tmp_path_factory.mktemp("elsewhere")
    assert "nothing was changed" in project.verify(elsewhere, code=2)
    assert project.statuses() == ["active"] * 3
