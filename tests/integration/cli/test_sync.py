"""Two installations, each with its own database and gateway, that share only a bare repository."""

import shutil
import threading
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import count

import psycopg
import pytest
import uvicorn
from psycopg.conninfo import make_conninfo
from typer.testing import CliRunner

from checkout_rig import Place
from rig import Rig, Stubborn, quote, said, wait_until
from token_rig import issuing
from wikifact import owner_token, service
from wikifact.client import Client
from wikifact.context import Context
from wikifact.domain.archives import Purge
from wikifact.domain.inputs import Listing, Retraction
from wikifact.domain.options import OptionsChange
from wikifact.errors import Forbidden, InvalidInput
from wikifact.settings import Settings
from wikifact.store import checks
from wikifact.usecases.wikis import set_options
from wikifact_cli.commands import build_app
from wikifact_cli.ingest.files import documents_in
from wikifact_cli.submission import submit
from wikifact_cli.sync import report
from wikifact_cli.sync import run as syncing
from wikifact_cli.verify.run import verify
from wikifact_evals.scratch import free_port
from wikifact_gateway.app import create_app
from wikifact_worker.judges.questions import Relate, RelationAnswer

SOURCE = {"app.py": "PORT = 2525\nRETRIES = 3\n", "db.py": "POOL_SIZE = 20\n"}
PORT, RETRIES, POOL = "The port is 2525.", "It retries 3 times.", "The pool holds 20."
QUOTES = {
    PORT: quote("PORT = 2525", "app.py:1"),
    RETRIES: quote("RETRIES = 3", "app.py:2"),
    POOL: quote("POOL_SIZE = 20", "db.py:1"),
}
_numbers = count(1)


@pytest.fixture(scope="module")
def installations(backing, tmp_path_factory):
    with ExitStack() as stack:
        admin = stack.enter_context(psycopg.connect(backing.database_url, autocommit=True))
        rigs = []
        for name in ("sync_ann", "sync_bob"):
            admin.execute(f"CREATE DATABASE {name}")
            stack.callback(admin.execute, f"DROP DATABASE {name} WITH (FORCE)")
            own = {"database_url": make_conninfo(backing.database_url, dbname=name)}
            own |= {"home": tmp_path_factory.mktemp(name), "port": free_port()}
            settings = backing.model_copy(update=own)
            database = stack.enter_context(service.open_database(settings, 4))
            rig = Rig(settings, database, None, Stubborn(), "").without_embedder()
            app = create_app(Context(database, rig.redis, settings))
            server = uvicorn.Server(uvicorn.Config(app, port=settings.port, log_config=None))
            thread = threading.Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            wait_until(lambda server=server: server.started)
            rigs.append(rig)
        yield rigs


class Clone(Place):
    """A teammate's checkout, and their wiki."""

    def join(self, rig, patch):
        self.rig, self.patch, self.wiki = rig, patch, rig.wiki
        return self

    def another(self, *options):
        folder = self.root.with_name(f"clone-{next(_numbers)}")
        self.git("clone", *options, self.git("remote", "get-url", "origin"), folder)
        return Clone(folder).join(self.rig, self.patch)

    @property
    def client(self):
        self.patch.setenv("WIKIFACT_HOME", str(self.rig.settings.home))
        self.patch.setenv("WIKIFACT_URL", f"http://127.0.0.1:{self.rig.settings.port}")
        self.patch.setenv("WIKIFACT_TOKEN", owner_token.ensure(self.rig.settings.home))
        return Client()

    def git(self, *arguments):
        moment = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=next(_numbers))
        self.patch.setenv("GIT_COMMITTER_DATE", moment.isoformat())
        return super().git(*arguments)

    def sync(self, *share):
        with self.client as client:
            return syncing.sync(client, self.wiki, self.root, share)

    def learn(self, *claims):
        return self.rig.load(*({"text": claim, "evidence": QUOTES[claim]} for claim in claims))

    def correct(self, fact_id, claim, evidence):
        def agree(question):
            is_named = isinstance(question, Relate) and question.hinted
            return is_named and RelationAnswer(relation="contradict", judge="test")

        self.rig.break_judge(agree)
        request = self.rig.submit(claim, evidence | {"checked": True}, corrects=fact_id)
        assert request.outcome in ("corrected", "refined"), request.reason

    def retract(self, fact_id):
        with self.client as client:
            client.retract(self.wiki, fact_id, Retraction(reason="It is wrong."))

    def undo(self, report):
        with self.client as client:
            [request] = report.requests
            assert client.undo(self.wiki, request, 10).outcome in ("corrected", "retired")

    def push(self, files=None):
        self.commit(files or {})
        self.git("pull", "--no-rebase", "--no-edit")
        self.git("push")

    def publish(self):
        self.sync()
        self.push()

    def pull(self):
        self.git("pull", "--no-rebase", "--no-edit")
        return self.sync()

    @property
    def files(self):
        return {path.name: path.read_text() for path in self.root.glob(".wikifact/facts/*")}

    def file(self, claim):
        [name] = [name for name, text in self.files.items() if f"\n{claim}\n" in text]
        return self.root / ".wikifact/facts" / name

    def edit(self, claim, old, new):
        path = self.file(claim)
        path.write_text(path.read_text().replace(old, new))

    @property
    def active(self):
        return set(self.rig.texts())

    def fact(self, claim):
        with self.client as client:
            found = client.all_facts(self.wiki, Listing(status="all"))
            [fact_id] = [fact.id for fact in found if fact.text == claim]
        return self.rig.fact(fact_id)

    def is_at_rest(self):
        """Another sync files no request, and touches no file."""
        requests, files = self.rig.sql("SELECT count(*) FROM requests"), self.files
        self.sync()
        return (requests, files) == (self.rig.sql("SELECT count(*) FROM requests"), self.files)

    @property
    def is_clean(self):
        return not self.git("status", "--porcelain")


@pytest.fixture
def team(installations, tmp_path, monkeypatch):
    wiki = f"shop-{next(_numbers)}"
    rigs = [Rig(r.settings, r.database, r.redis, r.real_judge, wiki) for r in installations]

    def serve(redis, _):
        next(rig for rig in rigs if rig.redis is redis).work()

    monkeypatch.setattr("wikifact.queue.notify", serve)
    ann = Clone(tmp_path / "ann").join(rigs[0], monkeypatch)
    bare = tmp_path / f"{wiki}.git"
    ann.git("init", "--bare", "-b", "main", bare)
    ann.git("init", "-b", "main")
    ann.git("remote", "add", "origin", bare.as_uri())
    ann.commit(SOURCE)
    ann.git("push", "-u", "origin", "main")
    yield ann, ann.another().join(rigs[1], monkeypatch)
    for rig in rigs:
        with rig.database.connect() as db:
            assert not checks.violations(db)


@pytest.fixture
def sharing(team):
    """Both have PORT and RETRIES, which Ann wrote."""
    ann, bob = team
    ann.learn(PORT, RETRIES)
    ann.publish()
    assert bob.pull().added == 2
    return team


def test_two_homes_with_edits_on_both_sides_agree_through_a_bare_repository(team):
    ann, bob = team
    derived = "A dead port costs three tries."
    port, retries, _ = ann.rig.load(
        {"key": "p", "text": PORT, "evidence": QUOTES[PORT]},
        {"key": "r", "text": RETRIES, "evidence": QUOTES[RETRIES]},
        {"text": derived, "rests_on": ["r"]},
    )
    bob.learn(POOL, PORT)
    assert (len(ann.sync().written), len(bob.sync().written)) == (3, 2)
    assert ann.is_at_rest()
    ann.push()
    bob.push()
    assert (ann.pull().added, bob.pull().added) == (1, 2)
    assert ann.active == bob.active == {PORT, RETRIES, POOL, derived}
    assert bob.fact(derived).rests_on == [bob.fact(RETRIES).id]
    [held] = bob.fact(RETRIES).evidence
    assert (held.ref, held.text, held.checked) == ("app.py:2", "RETRIES = 3", True)
    assert held.symbol == "RETRIES"

    ann.commit({"app.py": "# The mailer.\nPORT = 4650\nRETRIES = 3\n"})
    ann.correct(port, "The port is 4650.", quote("PORT = 4650", "app.py:2"))
    assert len(ann.sync().written) == 1
    bob.edit(POOL, POOL, "The pool holds 20 connections.")
    bob.push()
    ann.push()
    assert (ann.pull().corrected, bob.pull().corrected) == (1, 2)
    assert ann.active == bob.active
    assert {"The port is 4650.", "The pool holds 20 connections."} < bob.active

    bob.retract(bob.fact(RETRIES).id)
    bob.publish()
    assert ann.pull().retracted == 1
    assert ann.rig.fact(retries).status == "retired"
    assert ann.active == bob.active == {"The port is 4650.", "The pool holds 20 connections."}
    bob.pull()
    assert ann.files == bob.files
    assert all(one.is_clean and one.is_at_rest() for one in team)


def test_only_the_repositorys_own_quotes_are_written_unasked(team):
    ann, bob = team
    ann.write({"local.py": "DRAFT = 1\n"})
    private, *_ = ann.rig.load(
        {"key": "u", "text": "Zoe leaves in May.", "evidence": said("Zoe told me so")},
        {"text": "Staging is up.", "evidence": quote("200 OK", "curl zoe", "command")},
        {"text": "Hire before June.", "rests_on": ["u"]},
        {"text": "A draft is on.", "evidence": quote("DRAFT = 1", "local.py:1")},
        {"text": "Far is 2.", "evidence": quote("PORT = 2525", "app.py:1", repo="zoe/far")},
        {"text": "Nobody says why."},
        {
            "text": PORT,
            "rests_on": ["u"],
            "evidence": [
                quote("PORT = 2525", f"{ann.root}/app.py:1"),
                quote("Zoe's page", "https://zoe.example", "url"),
            ],
        },
    )
    assert ann.sync().not_written == {
        report.PRIVATE: 2,
        **dict.fromkeys((report.ON_UNSHARED, report.NOT_STANDING), 1),
        **dict.fromkeys((report.ELSEWHERE, report.NO_EVIDENCE), 1),
    }
    [text] = ann.files.values()
    assert "`app.py`" in text
    assert "zoe" not in text.lower()

    ann.sync(private)
    ann.file("Zoe leaves in May.").unlink()
    ann.sync()
    assert "Zoe told" not in str(ann.files)
    ann.sync(private)
    assert ann.is_at_rest()
    ann.push()
    bob.pull()
    assert bob.active == {PORT, "Zoe leaves in May.", "Hire before June."}
    assert bob.fact("Zoe leaves in May.").evidence[0].kind == "user"
    assert bob.is_clean


def test_a_correction_on_a_users_word_removes_the_file_and_says_nothing(sharing):
    ann, bob = sharing
    ann.rig.judge_all("contradict")
    fact = ann.fact(PORT).id
    ann.rig.submit("The port is Zoe's 99.", said("Use 99"), corrects=fact)
    assert ann.rig.fact(fact).text == "The port is Zoe's 99."
    ann.publish()
    assert "Zoe" not in str(ann.files)
    ann.sync()
    bob.pull()
    assert (ann.active, bob.active) == ({"The port is Zoe's 99.", RETRIES}, {RETRIES})


def handwritten(claim, path, text):
    return f"\ufeff{claim}\r\n\r\n## Evidence\r\n- file: {path}\r\n```\r\n{text}\r\n```\r\n"


def test_quotes_are_checked_and_text_is_masked_on_the_way_in(team):
    ann, bob = team
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    (ann.root / "away.py").symlink_to("../outside.py")
    (ann.root.parent / "outside.py").write_text("AWAY = 1\n")
    files = {
        "good": handwritten(f"The pool holds 20, says {token}.", "db.py", "POOL_SIZE = 20"),
        "invented": handwritten("The port is 1.", "app.py", "PORT = 1"),
        "changed": handwritten(RETRIES, "app.py", "RETRIES = 3"),
        "no-file": handwritten("Cats purr.", "cats.py", "PURR = True"),
        "linked": handwritten("Away is 1.", "away.py", "AWAY = 1"),
        "itself": handwritten("It says so.", ".wikifact/facts/itself.md", "It says so."),
        "orphan": "So it follows.\n## Rests on\n- [x](gone.md)\n",
        "broken": "A claim.\n\n<<<<<<< HEAD\n",
        "newer": "---\nwikifact: 2\n---\nA claim.\n",
    }
    ann.commit({f".wikifact/facts/{name}.md": text for name, text in files.items()})
    (ann.root / ".wikifact/facts/link.md").symlink_to("../../../outside.py")
    ann.push({"app.py": "PORT = 2525\nRETRIES = 5\n"})
    report = bob.pull()
    assert bob.active == {"The pool holds 20, says [secret]."}
    assert len(report.doubted) == 6
    assert bob.fact(RETRIES).evidence[0].now_reads == "RETRIES = 5"
    assert [problem.split(": ")[0] for problem in report.problems] == [
        f".wikifact/facts/{place}" for place in ("broken.md:3", "link.md:1", "newer.md:2")
    ]
    assert (report.written, report.deleted) == ([], [])
    assert bob.is_at_rest()


def test_a_public_wiki_leaves_out_only_the_unfit_file(team):
    ann, bob = team
    set_options(bob.rig.context, bob.wiki, OptionsChange(public=True))
    ann.learn(PORT)
    ann.write({".wikifact/facts/mail.md": "Write to zoe.smith@gmail.com about it.\n"})
    ann.publish()
    [problem] = bob.pull().problems
    assert problem.startswith(".wikifact/facts/mail.md: this wiki is public")
    assert bob.active == {PORT}


def test_only_the_default_branch_is_taken_in_and_a_persons_edit_is_kept(sharing):
    ann, bob = sharing
    bob.git("switch", "-c", "feature")
    bob.file(RETRIES).unlink()
    bob.commit({".wikifact/facts/new.md": "Unreviewed.\n"})
    bob.edit(PORT, PORT, "The port is mine.")
    files = bob.files
    bob.correct(bob.fact(PORT).id, "Mail uses 2525.", QUOTES[PORT])
    report = bob.sync()
    assert (bob.active, bob.files) == ({"Mail uses 2525.", RETRIES}, files)
    assert len(report.left) == 1
    bob.git("push", "origin", "feature")
    with pytest.raises(InvalidInput, match="cannot see the default branch"):
        ann.another("--single-branch", "--branch=feature").sync()


def test_two_branches_of_one_clone_merge_without_conflict(team):
    ann, _ = team
    for branch, claim in (("one", PORT), ("two", POOL)):
        ann.git("switch", "-c", branch, "main")
        ann.learn(claim)
        ann.rig.load({"text": PORT, "evidence": [QUOTES[PORT], QUOTES[claim]]})
        ann.sync()
        ann.commit({})
    ann.git("switch", "main")
    ann.git("merge", "one")
    ann.git("merge", "--no-edit", "two")
    ann.sync()
    assert (len(ann.files), ann.is_clean) == (2, True)


def test_a_stale_or_shallow_clone_neither_retracts_nor_reverts_nor_brings_back(sharing):
    ann, bob = sharing
    stale = bob.another()
    ann.learn(POOL)
    ann.edit(PORT, PORT, "Mail uses 2525.")
    ann.publish()
    bob.pull()
    stale.commit({"later.txt": "Its clock is later."})
    stale.sync()
    assert (bob.active, stale.is_clean) == ({"Mail uses 2525.", RETRIES, POOL}, True)

    ann.file(RETRIES).unlink()
    ann.push()
    ann.push({"other.txt": "More."})
    shallow = bob.another("--depth=1")
    assert shallow.sync().left
    assert (RETRIES in bob.active, shallow.is_clean) == (True, True)
    assert bob.pull().retracted == 1
    stale.sync()
    assert (bob.active, stale.is_clean) == ({"Mail uses 2525.", POOL}, True)


@pytest.mark.parametrize("how", ["uncommitted", "committed", "forced push"])
def test_a_folder_that_is_gone_retracts_nothing_and_is_written_again(sharing, how):
    _, bob = sharing
    files = bob.files
    if how == "forced push":
        bob.git("reset", "--hard", "HEAD~")
        bob.git("push", "--force")
    else:
        shutil.rmtree(bob.root / ".wikifact")
    if how == "committed":
        bob.push()
    bob.sync()
    assert (bob.active, bob.files) == ({PORT, RETRIES}, files)
    assert (bob.root / ".wikifact/README.md").exists()
    assert bob.is_at_rest()


def test_an_undone_edit_or_removal_is_not_applied_again_but_offered_back(sharing):
    ann, bob = sharing
    files = bob.files
    ann.edit(PORT, PORT, "Mail uses 2525.")
    ann.file(RETRIES).unlink()
    ann.push()
    report = bob.pull()
    assert (report.corrected, report.retracted, bob.active) == (1, 1, {"Mail uses 2525."})
    ann.sync()
    bob.undo(report)
    bob.sync()
    assert (bob.active, bob.files) == ({PORT, RETRIES}, files)
    assert bob.is_at_rest()
    bob.push()
    ann.pull()
    assert ann.active == {PORT, RETRIES}
    assert len(ann.rig.texts("all")) == 2


def test_a_clone_that_is_behind_a_files_removal_does_not_bring_its_fact_back(sharing):
    ann, bob = sharing
    behind = bob.another()
    ann.file(RETRIES).unlink()
    ann.push({"app.py": "PORT = 2525\n"})
    assert bob.pull().retracted == 1
    with behind.client as client:
        given = {"claim": RETRIES, "evidence": [QUOTES[RETRIES]]}
        assert "waiting" in submit(client, bob.wiki, behind.root, given, 10).reason
    assert bob.active == {PORT}


def test_an_undone_first_sync_stays_undone_and_deletes_no_file(team):
    ann, bob = team
    ann.learn(PORT)
    ann.publish()
    bob.undo(bob.pull())
    assert bob.is_at_rest()
    assert (bob.active, bob.is_clean) == (set(), True)


def test_an_undone_ingest_takes_from_the_team_only_what_was_never_shared(team):
    ann, bob = team
    rules = {"AGENTS.md": "Mail is never sent from tests.", "NOTES.md": "Backups run every night."}
    ann.push(rules)

    def ingest(name):
        return ann.rig.ingest(rules[name], name, checked=True).id

    requests = [ingest("AGENTS.md")]
    ann.publish()
    shared = ann.files
    requests.append(ingest("NOTES.md"))
    ann.sync()
    assert (len(shared), len(ann.files)) == (1, 2)
    with ann.client as client:
        for request in requests:
            assert client.undo(ann.wiki, request, 10).outcome == "retired"
    [why] = ann.sync().left.values()
    assert "undone only here" in why
    assert (ann.active, ann.files, ann.is_clean) == (set(), shared, True)
    assert bob.pull().added == 1
    ingest("AGENTS.md")
    assert (ann.sync().left, ann.files, len(ann.active)) == ({}, shared, 1)


def test_an_undone_claim_is_taken_from_the_team(team):
    ann, _ = team
    request = ann.rig.submit(PORT, QUOTES[PORT])
    ann.publish()
    with ann.client as client:
        client.undo(ann.wiki, request.id, 10)
    assert (len(ann.sync().deleted), ann.files) == (1, {})


def test_what_the_wiki_left_behind_comes_back_only_with_a_new_claim(sharing):
    ann, bob = sharing
    bob.retract(bob.fact(RETRIES).id)
    port = bob.fact(PORT).id
    bob.correct(port, "Bob's port is 2525.", QUOTES[PORT])
    ann.edit(RETRIES, "- symbol: `RETRIES`\n", "")
    ann.edit(PORT, PORT, "Ann's port is 2525.")
    ann.push()
    assert bob.pull().overruled == {port: "Bob's port is 2525."}
    assert bob.active == {"Ann's port is 2525."}
    assert len(bob.files) == 1


def test_the_wikis_own_older_write_does_not_take_back_its_correction(sharing):
    ann, _ = sharing
    port = ann.fact(PORT).id
    ann.sync()
    ann.correct(port, "Mail uses 2525.", QUOTES[PORT])
    ann.publish()
    ann.correct(port, "SMTP is on 2525.", QUOTES[PORT])
    ann.sync()
    assert ann.active == {"SMTP is on 2525.", RETRIES}
    assert ann.file("SMTP is on 2525.")


def test_a_scope_travels_and_so_does_an_edit_of_it(team):
    ann, bob = team
    ann.rig.load(*({"text": PORT, "evidence": QUOTES[PORT], "scope": s} for s in ("eu", "us")))
    ann.publish()

    def scopes(one):
        with one.client as client:
            facts = client.all_facts(one.wiki, Listing(status="active"))
            return sorted(glob for fact in facts for glob in fact.scope)

    bob.pull()
    assert scopes(bob) == ["eu", "us"]
    ann.push({f".wikifact/facts/{n}": t.replace("`us`", "`asia`") for n, t in ann.files.items()})
    ann.sync()
    report = bob.pull()
    assert scopes(ann) == scopes(bob) == ["asia", "eu"]
    assert all(one.is_clean for one in team)
    bob.undo(report)
    bob.publish()
    ann.pull()
    assert scopes(ann) == scopes(bob) == ["eu", "us"]


def test_a_renamed_file_keeps_its_fact(sharing):
    ann, bob = sharing
    fact = bob.fact(PORT)
    ann.file(PORT).rename(ann.file(PORT).with_name("port.md"))
    ann.push()
    for one in sharing:
        one.pull()
        assert (one.active, one.is_clean) == ({PORT, RETRIES}, True)
    assert (bob.fact(PORT).id, bob.fact(PORT).version) == (fact.id, 1)


def test_a_purge_is_not_undone_by_the_file_that_still_holds_the_text(sharing):
    _, bob = sharing
    with bob.client as client:
        client.purge(bob.wiki, Purge(text="retries 3"), 10)
    bob.sync()
    assert bob.active == {PORT, "It [secret] times."}
    assert "retries 3" not in str(bob.files)


def test_the_folder_is_not_ingested_and_no_quote_moves_into_it(sharing):
    ann, _ = sharing
    ann.learn(POOL)
    ann.sync()
    ann.commit({"db.py": None, "notes.md": "Notes.\n"})
    assert documents_in(ann.root) == [ann.root / "notes.md"]
    with ann.client as client:
        verify(client, ann.wiki, ann.root, None, send=True)
    assert ann.active == {PORT, RETRIES}
    assert ann.fact(POOL).evidence[0].state == "vanished"


def test_a_link_in_the_folders_place_and_a_writers_token_are_refused(team):
    ann, _ = team
    ann.learn(PORT)
    with ann.client, issuing(ann.rig) as issue:
        token = issue("writer", "write")["authorization"].split()[1]
        with Client(Settings(token=token)) as client, pytest.raises(Forbidden, match="admin"):
            syncing.sync(client, ann.wiki, ann.root)
    assert ann.is_clean
    (ann.root / ".wikifact").symlink_to(ann.root.parent)
    with pytest.raises(InvalidInput, match="is a link"):
        ann.sync()


def test_the_command_counts_and_names_a_mistake_before_it_is_committed(team, monkeypatch):
    ann, _ = team
    ann.learn(PORT)
    ann.rig.load({"text": "Zoe leaves.", "evidence": said("She told me")})
    ann.write({".wikifact/facts/mine.md": "A claim.\n## Proof\n"})
    monkeypatch.chdir(ann.root)
    with ann.client:
        done = CliRunner().invoke(build_app("sync"), ["sync", "--wiki", ann.wiki])
    assert done.exit_code == 1
    assert "1 written" in done.stdout
    assert f"1 {report.PRIVATE}" in done.stdout
    assert ".wikifact/facts/mine.md:2: the only headings" in done.stderr
