"""Several clones of one repository, at different commits, verify one wiki."""

from datetime import UTC, datetime, timedelta

import pytest

from checkout_rig import Place
from rig import quote
from wikifact.domain.verification import QuoteListing
from wikifact.usecases import sources
from wikifact.usecases.requests import undo
from wikifact_cli.verify.run import check_quotes

OLD, NEW = {"app.ini": "timeout = 30\n"}, {"app.ini": "timeout = 60\n"}
START = datetime(2024, 1, 1, tzinfo=UTC)


class Team:
    def __init__(self, rig, root, monkeypatch):
        self.rig, self.monkeypatch = rig, monkeypatch
        self.origin = Place(root / "shop")
        self.origin.git("init", "-b", "main")
        self.commit(OLD, day=1)
        evidence = quote("timeout = 30", "app.ini:1")
        [self.fact] = rig.load({"text": "The timeout is 30 s.", "evidence": evidence})

    def commit(self, files, day):
        self.monkeypatch.setenv("GIT_COMMITTER_DATE", (START + timedelta(day)).isoformat())
        return self.origin.commit(files)

    def read(self, place):
        quotes = sources.list_quotes(self.rig.context, self.rig.wiki, QuoteListing()).quotes
        found = check_quotes(quotes, place.root, None, {"main"})
        return found.findings([finding for case in found.checks if (finding := case.finding())])

    def send(self, report):
        self.request = self.rig.finish(sources.verify(self.rig.context, self.rig.wiki, report))
        assert self.request.status == "done", self.request.reason
        return self.rig.fact(self.fact).status

    def verify(self, place):
        return self.send(self.read(place))


@pytest.fixture
def team(rig, tmp_path, monkeypatch):
    return Team(rig, tmp_path, monkeypatch)


@pytest.mark.parametrize("day", [2, 1, 0, 20_000], ids=["later", "same", "slow clock", "future"])
def test_a_clone_that_is_behind_restores_nothing_and_a_revert_does(team, day):
    behind = team.origin.clone()
    team.commit(NEW, day)
    assert team.verify(team.origin) == "doubted"
    assert team.read(behind).findings == []
    behind.git("fetch", "origin", "main:feature", "--refmap=")
    assert team.verify(behind) == "doubted"
    team.commit(OLD, day=1)
    assert team.verify(team.origin) == "active"


def test_a_clone_that_is_behind_does_not_doubt_what_was_found_standing(team):
    team.commit(NEW, day=2)
    behind = team.origin.clone("--depth=1")
    team.commit(OLD, day=3)
    assert (team.verify(team.origin), team.verify(behind)) == ("active", "active")


def test_an_older_look_that_arrives_late_changes_nothing(team):
    late = team.read(team.origin)
    team.commit(NEW, day=2)
    assert (team.verify(team.origin), team.send(late)) == ("doubted", "doubted")


def test_a_clone_that_saw_the_history_rewritten_counts_at_once(team):
    clone = team.origin.clone()
    team.commit(NEW, day=2)
    clone.git("fetch")
    assert team.verify(clone) == "doubted"
    team.origin.git("reset", "--hard", "HEAD~")
    clone.git("fetch")
    assert team.verify(clone) == "active"


def test_a_clone_that_never_had_the_rewritten_commit_counts_from_the_next_one(team):
    team.commit(NEW, day=2)
    assert team.verify(team.origin) == "doubted"
    team.origin.git("reset", "--hard", "HEAD~")
    team.commit({"other.ini": "a = 1"}, day=3)
    assert team.verify(team.origin.clone()) == "active"


def test_a_plain_folder_and_a_report_without_a_time_always_count(team, tmp_path):
    undated = team.read(team.origin).model_copy(update={"committed_at": None})
    plain = Place(tmp_path / "plain")
    plain.write(OLD)
    team.commit(NEW, day=2)
    assert (team.verify(team.origin), team.verify(plain)) == ("doubted", "active")
    assert (team.verify(team.origin), team.send(undated)) == ("doubted", "active")


def test_undoing_a_look_gives_back_the_commit_of_the_one_before(team, rig):
    first = team.origin.git("rev-parse", "HEAD")
    team.verify(team.origin)
    team.commit(NEW, day=2)
    assert team.verify(team.origin) == "doubted"
    rig.finish(undo(rig.context, rig.wiki, team.request.id))
    [held] = rig.fact(team.fact).evidence
    assert (held.state, held.verified_commit) == ("current", first)
    assert held.verified_commit_at == START + timedelta(1)
