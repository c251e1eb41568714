"""Which wiki a checkout reaches, with real git and a real gateway, and a wiki's new name."""

import io
import json
import shutil
import subprocess
import threading
from itertools import count

import pytest
import uvicorn
from typer.testing import CliRunner

from hook_rig import git
from rig import Rig, Stubborn, quote, wait_until
from token_rig import issuing
from wikifact import owner_token, service
from wikifact.client import Client
from wikifact.context import Context
from wikifact.domain.inputs import Import, Search
from wikifact.domain.options import OptionsChange
from wikifact.errors import Conflict, Forbidden, InvalidInput, WikiFactError
from wikifact.store import bindings, wikis
from wikifact_cli import hooks
from wikifact_cli.checkout.identity import Project, UnknownWiki
from wikifact_cli.commands import build_app
from wikifact_cli.verify.run import verify
from wikifact_evals.scratch import free_port
from wikifact_gateway.app import create_app

_numbers = count()


@pytest.fixture(scope="module")
def served(backing, database):
    with service.open_redis(backing) as redis:
        app = create_app(Context(database, redis, backing))
        server = uvicorn.Server(uvicorn.Config(app, port=free_port(), log_config=None))
        thread = threading.Thread(target=server.run)
        thread.start()
        wait_until(lambda: server.started)
        yield Rig(backing, database, redis, Stubborn(), "").without_embedder(), server.config.port
        server.should_exit = True
        thread.join()


class Team:
    def __init__(self, rig, port, folder, patch):
        self.rig, self.folder, self.patch = rig, folder, patch
        self.url = f"http://127.0.0.1:{port}"
        patch.setenv("HOME", str(folder))
        patch.setenv("WIKIFACT_URL", self.url)
        self.teammate(owner_token.ensure(rig.settings.home))

    def teammate(self, token=None):
        """From now on, someone whose home remembers nothing."""
        self.patch.setenv("WIKIFACT_HOME", str(self.folder / f"home-{next(_numbers)}"))
        if token:
            self.patch.setenv("WIKIFACT_TOKEN", token)

    def new(self, origin=None, path=None):
        folder = self.folder / (path or f"checkout-{next(_numbers)}")
        git("init", "-q", "--initial-branch=main", folder)
        (folder / "app.ini").write_text("port = 1\n")
        git("-C", folder, "add", ".")
        git("-C", folder, "commit", "-m", f"Start {next(_numbers)}")
        if origin:
            git("-C", folder, "remote", "add", "origin", _url(origin))
        return folder

    def clone(self, source, origin=None, *options, **remotes):
        folder = self.folder / f"clone-{next(_numbers)}"
        git("clone", "-q", *options, source.as_uri(), folder)
        if origin:
            repoint(folder, origin)
        for name, url in remotes.items():
            git("-C", folder, "remote", "add", name, _url(url))
        return folder

    def fill(self, wiki, folder, repo):
        """A fact as a checkout of that name stamped it, which records no checkout."""
        commit = git("-C", folder, "rev-parse", "HEAD")
        piece = quote("port = 1", "app.ini:1", repo=repo, commit=commit, checked=True)
        filled = self.rig.beside(wiki)
        return filled.load({"text": f"The port of {repo} is 1.", "evidence": [piece]})[0]

    def use(self, folder):
        found = Project.at(folder)
        return self.fill(found.wiki, folder, found.repository.repo)

    def run(self, folder, *arguments):
        self.patch.chdir(folder)
        return CliRunner().invoke(build_app(arguments[0]), arguments, catch_exceptions=False)


def _url(given):
    return given if ":" in given else f"https://code.example/{given}.git"


def repoint(folder, origin):
    git("-C", folder, "remote", "set-url", "origin", _url(origin))


def wiki(folder):
    return Project.at(folder).wiki


def checked(folder):
    with Client() as client:
        return verify(client, wiki(folder), folder, None, send=False).present


@pytest.fixture
def team(served, tmp_path, monkeypatch):
    rig, port = served
    before = [row["name"] for row in rig.sql("SELECT name FROM wikis")]
    yield Team(rig, port, tmp_path, monkeypatch)
    rig.sql("DELETE FROM wikis WHERE name <> ALL(%s)", before)
    rig.sql("DELETE FROM checkouts WHERE wiki <> ALL(%s)", before)


@pytest.fixture
def token(team):
    with issuing(team.rig) as make:
        yield lambda *how: make(f"t{next(_numbers)}", *how)["authorization"].split()[1]


@pytest.fixture
def shop(team):
    team.use(folder := team.new("acme/shop"))
    return folder


def test_forks_aliases_worktrees_and_other_clones_reach_one_wiki_and_check_its_quotes(team, shop):
    git("-C", shop, "worktree", "add", "-q", team.folder / "tree")
    others = [
        team.folder / "tree",
        team.clone(shop),
        team.clone(shop, "me/my-store", upstream="acme/shop"),
        team.clone(shop, "you/shop"),
        team.clone(shop, "work:acme/shop.git"),
        team.clone(shop, "ssh://git@code.example:2222/Acme/shop", "--depth=1"),
    ]
    for folder in others:
        team.teammate()
        found = Project.at(folder).repository
        assert (found.wiki, found.repo, checked(folder)) == ("acme-shop", "acme/shop", 1)
    assert "code.example" not in str(team.rig.sql("SELECT * FROM checkouts"))


def test_a_renamed_origin_keeps_its_wiki_for_everyone_and_a_rename_is_offered_once(team, shop):
    repoint(shop, "acme/store")
    said = [team.run(shop, "facts").stderr for _ in range(2)]
    assert ["wikifact rename acme-shop acme-store" in text for text in said] == [True, False]
    assert (wiki(shop), checked(shop)) == ("acme-shop", 1)
    team.teammate()
    ci = team.clone(shop, "acme/store", "--depth=1")
    assert (wiki(ci), checked(ci)) == ("acme-shop", 1)

    team.run(shop, "rename", "acme-shop", "acme-store")
    assert (wiki(ci), checked(ci)) == ("acme-store", 1)
    assert Project.at(shop).repository.advice() == []


def test_a_folder_keeps_its_wiki_as_it_gains_git_moves_and_gains_an_origin(team):
    (folder := team.folder / "app").mkdir()
    assert wiki(folder) == "app"
    team.use(team.new(path="app"))
    moved = folder.rename(team.folder / "moved")
    assert (wiki(moved), checked(moved), wiki(team.clone(moved))) == ("app", 1, "app")
    git("-C", moved, "remote", "add", "origin", _url("acme/tool"))
    assert (wiki(moved), checked(moved)) == ("app", 1)
    assert wiki(team.new(path="app")) != "app"


PAIRS = [
    (
        "https://dev.azure.com/contoso/Payroll/_git/api",
        "https://dev.azure.com/fabrikam/Store/_git/api",
    ),
    ("team-a/svc/api", "team-b/svc/api"),
    ("data-hub/api", "data/hub-api"),
    ("acme/shop", "https://other.example/acme/shop"),
]


@pytest.mark.parametrize("down", [False, True])
def test_unrelated_repositories_and_folders_get_separate_wikis(team, down):
    if down:
        team.patch.delenv("WIKIFACT_URL")
        team.patch.delenv("WIKIFACT_TOKEN")
    folders = [team.new(origin) for pair in PAIRS for origin in pair]
    folders += [team.new(path=f"{owner}/app") for owner in ("work", "personal")]
    for owner in ("work", "personal"):
        folders.append(team.folder / owner / "notes")
        folders[-1].mkdir()
    names = [*map(wiki, folders)]
    assert names[::2] == ["payroll-api", "svc-api", "data-hub-api", "acme-shop", "app", "notes"]
    assert len(set(names)) == len(folders)
    if not down:
        team.teammate()
    assert [*map(wiki, reversed(folders))] == names[::-1]


def test_a_shared_root_alone_is_only_an_offer_which_can_be_taken(team, shop):
    blog = team.clone(shop, "acme/blog", template="acme/shop")
    copy = shutil.copytree(shop, team.folder / "copy")
    repoint(copy, "acme/news")
    assert (wiki(blog), wiki(copy)) == ("acme-blog", "acme-news")
    assert "wikifact repository --same-as acme-shop" in team.run(blog, "repository").stdout

    with pytest.raises(WikiFactError, match="no wiki named acme-shpo"):
        team.run(blog, "repository", "--same-as", "acme-shpo")
    assert "Wiki: acme-shop" in team.run(blog, "repository", "--same-as", "acme-shop").stdout
    team.teammate()
    assert (wiki(blog), checked(blog), wiki(copy)) == ("acme-shop", 1, "acme-news")


def test_two_used_clones_of_a_template_are_not_both_its_rename(team, shop):
    one, other = team.clone(shop, "acme/shop"), team.clone(shop, "acme/shop")
    assert wiki(one) == wiki(other)
    repoint(one, "acme/blog")
    repoint(other, "acme/news")
    assert (wiki(one), wiki(other)) == ("acme-shop", "acme-news")


def test_a_shallow_clone_goes_by_its_remotes(team, shop):
    git("-C", shop, "commit", "--allow-empty", "-m", "More")
    ci = team.clone(shop, "acme/shop", "--depth=1")
    assert wiki(ci) == "acme-shop"
    repoint(ci, "other/shop")
    assert wiki(ci) == "other-shop"


@pytest.mark.parametrize(
    ("name", "repo", "owner", "stranger"),
    [
        ("_git-api", "_git/api", *PAIRS[0]),
        ("svc-api", "svc/api", *PAIRS[1]),
        ("data-hub-api", "data-hub/api", *PAIRS[2]),
        ("work-acme-shop", "work:acme/shop", "work:acme/shop.git", "work-acme/shop"),
    ],
)
def test_an_older_wiki_is_found_by_the_checkout_that_used_it_even_if_a_stranger_asks_first(
    team, name, repo, owner, stranger
):
    team.fill(name, used := team.new(owner), repo)
    assert wiki(team.new(stranger)) != name
    assert (wiki(used), Project.at(used).repository.repo, checked(used)) == (name, repo, 1)


def test_a_chosen_wiki_wins_is_found_by_teammates_and_knows_an_older_name_by_its_commits(team):
    folder, other = team.new("acme/store"), team.new("acme/billing")
    team.fill("company", folder, "acme/shop")
    team.fill("company", other, "acme/billing")
    git("-C", folder, "config", "wikifact.wiki", "company")
    assert (wiki(folder), checked(folder)) == ("company", 1)
    team.teammate()
    assert wiki(team.clone(folder, "acme/store")) == "company"
    team.patch.setenv("WIKIFACT_WIKI", "scratch")
    assert wiki(folder) == "scratch"


def test_a_read_only_token_resolves_and_records_nothing(team, shop, token):
    team.teammate(token("read"))
    rows = team.rig.sql("SELECT * FROM checkouts")
    fork = team.clone(shop, "me/shop")
    mine = team.clone(shop, "acme/shop")
    assert wiki(fork) == wiki(mine) == "acme-shop"
    repoint(mine, "acme/store")
    assert [wiki(mine), wiki(mine), checked(mine)] == ["acme-shop", "acme-shop", 1]
    assert team.rig.sql("SELECT * FROM checkouts") == rows


def test_a_limited_token_learns_nothing_of_other_wikis_and_draws_nobody_in(team, shop, token):
    owner = owner_token.ensure(team.rig.settings.home)
    team.teammate(token("write", ["mine"]))
    for origin in ("me/shop", "acme/blog"):
        assert "acme-shop" not in (answer := str(Project.at(team.clone(shop, origin)).repository))
        assert "acme/shop" not in answer
    secret = team.new("acme/secret")
    git("-C", secret, "config", "wikifact.wiki", "mine")
    team.use(secret)
    clone = team.clone(secret, "acme/secret")
    assert wiki(clone) == "mine"
    team.teammate(owner)
    assert wiki(clone) == "acme-secret"


def test_with_the_gateway_down_only_a_remembered_wiki_is_named(team, shop, capsys):
    stranger = team.new("https://other.example/acme/shop")
    known = team.new("https://third.example/acme/shop")
    name = wiki(known)

    def refuse(*_):
        raise ConnectionRefusedError

    team.patch.setattr("socket.create_connection", refuse)
    for folder, printed in ((known, f"{name}\n"), (stranger, "")):
        team.patch.chdir(folder)
        capsys.readouterr()
        assert hooks.main(["wiki"]) == 0
        assert capsys.readouterr().out == printed


def test_a_gateway_that_refuses_for_now_is_not_answered_with_a_guess(team, shop):
    team.patch.setattr(wikis, "checkouts", lambda *_: 1 / 0)
    with pytest.raises(UnknownWiki):
        wiki(team.new("https://other.example/acme/shop"))
    assert wiki(shop) == "acme-shop"


def test_a_prompt_pays_two_git_processes_and_no_call_for_its_wiki(team, shop, capsys):
    started, run = [], subprocess.run
    team.patch.setattr(subprocess, "run", lambda *a, **k: started.append(a) or run(*a, **k))
    team.patch.setattr(wikis, "checkouts", lambda *_: started.append("a call"))
    team.patch.setenv("WIKIFACT_HOOK_WAIT_SECONDS", "30")
    team.patch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    event = {"hook_event_name": "SubagentStart", "session_id": "one", "cwd": str(shop)}
    team.patch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
    hooks.main([])
    assert 'wiki=\\"acme-shop\\"' in capsys.readouterr().out
    assert len(started) == 2


def test_after_a_rename_tokens_rules_bindings_and_the_old_name_keep_working(team, shop, token):
    fact = team.fill("acme-shop", shop, "shop")
    limited, outsider = token("admin", ["acme-shop"]), token("admin", ["other"])
    team.fill("other", shop, "other")
    with Client() as client, team.rig.database.connect() as db:
        rules = OptionsChange(public=True, deny=["heron"], repository="acme/wiki")
        client.pages.set_options("acme-shop", rules)
        bindings.bind(db, wikis.find(db, "acme-shop").id)
        assert client.rename("acme-shop", "Store").former_names == ["acme-shop"]
        assert wiki(team.new("https://other.example/acme/shop")) not in ("store", "acme-shop")
        wiki(team.new("acme/held"))
        for taken in ("store", "acme-shop", "acme-held"):
            with pytest.raises(Conflict):
                client.rename("other", taken)
        with pytest.raises(Conflict, match="renamed"):
            client.delete("acme-shop")

    git("-C", shop, "config", "wikifact.wiki", "acme-shop")
    team.teammate(limited)
    assert wiki(shop) == "store"
    with Client() as client:
        for name in ("acme-shop", "store"):
            assert client.fact(name, fact).id == fact
            assert client.pages.options(name).bound
            assert client.search(name, Search(q="port", log=False)).hits
            with pytest.raises(InvalidInput, match="denied"):
                client.import_facts(name, Import(facts=[{"text": "The heron is blue."}]))
        with pytest.raises(Forbidden):
            client.rename("store", "elsewhere")
        assert client.rename("store", "acme-shop").former_names == ["store"]
    team.teammate(outsider)
    with Client() as client, pytest.raises(Forbidden):
        client.fact("store", fact)


def test_an_archive_brings_a_wikis_repositories_back(team, shop):
    repoint(shop, "acme/store")
    assert wiki(shop) == "acme-shop"
    with Client() as client:
        client.export("acme-shop", file := io.BytesIO())
        client.delete("acme-shop")
        assert team.rig.sql("SELECT id FROM checkouts WHERE wiki = 'acme-shop'") == []
        client.import_archive("back", [file.getvalue()])
    team.teammate()
    assert (wiki(shop), checked(shop)) == ("back", 1)


def test_a_public_host_is_remembered_for_links_without_its_credentials(team):
    public, inner = team.new(), team.new()
    git("-C", public, "remote", "add", "origin", "https://me:hunter2x9@github.com/Acme/Linked.git")
    git("-C", inner, "remote", "add", "origin", "git@git.inner.test:acme/unlinked.git")
    names = [Project.at(folder).wiki for folder in (public, public, inner)]

    rows = team.rig.sql("SELECT * FROM checkouts WHERE wiki = ANY(%s) ORDER BY id", names)
    assert [row["web"] for row in rows] == ["github.com/acme/linked", None]
    assert "hunter2x9" not in str(rows)


def test_commands_take_a_path_from_where_they_run_and_count_what_they_show(team, shop):
    (web := shop / "web").mkdir()
    claim, said = "The web port is 2.", ("--kind", "user", "--ref", "chat", "--quote", "It is 2.")
    team.run(shop, "submit", claim, *said, "--scope", f"{web}/**", "--wait", "0")
    (worker := team.rig.beside(wiki(shop))).judge_all()
    worker.work()

    [cited] = team.run(web, "facts", "--path", "../app.ini").output.splitlines()
    assert "The port of acme/shop is 1." in cited
    found = team.run(web, "search", "web port", "--path", "./new.js").output
    [hit] = (line for line in found.splitlines() if line.startswith("[f_"))
    assert claim in hit
    assert "only in /web/**" in hit
    stats = team.run(shop, "stats").output
    assert "Facts served: 1\n  CLI: 1," in stats
    assert "Facts never served: 1 of 2" in stats
