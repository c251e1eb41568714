"""What becomes of a quote in real repositories and folders."""

import pytest

import checkout_rig
from wikifact.domain import limits
from wikifact.domain.verification import Finding, Findings, Quote
from wikifact.errors import InvalidInput
from wikifact_cli.checkout import MAX_BYTES
from wikifact_cli.verify.run import batches, check_nearby, check_quotes

CONFIG = "[server]\nhost = db\ntimeout = 30\nretries = 5\n\n[cache]\nsize = 100\n"
CHANGED = CONFIG.replace("30", "60")
TWINS = "search:\n  enabled: true\nmail:\n  enabled: true\n"


class Place(checkout_rig.Place):
    def cases(self, *quotes, below=""):
        return check_quotes(quotes, self.root / below, None, {"main"}).checks

    def case(self, *given, below="", **more):
        return self.cases(quote(*given, **more), below=below)[0]

    def found(self, *given, **more):
        case = self.case(*given, **more)
        return f"moved to {case.now_at}" if case.found == "moved" else case.found


def quote(text="timeout = 30", ref="app.ini:3", **more):
    blank = {"kind": "file", "repo": None, "branch": None, "commit": None, "symbol": None}
    state = {"fact_id": "f_1", "position": 0, "vanished": False, "anchored": True, "checked": True}
    return Quote(text=text, ref=ref, **state | blank | more)


@pytest.fixture
def folder(tmp_path):
    place = Place(tmp_path / "shop")
    place.write({"app.ini": CONFIG})
    return place


@pytest.fixture
def repo(folder):
    folder.git("init", "-b", "main")
    folder.first = folder.commit({})
    return folder


@pytest.fixture(params=["folder", "repo"])
def either(request):
    place = request.getfixturevalue(request.param)
    place.save = place.commit if request.param == "repo" else place.write
    return place


def test_a_quote_is_followed_to_another_line_and_another_file(either):
    for ref in ("app.ini", "./app.ini:3", "app.ini:2-4", f"{either.root}/app.ini#L3"):
        assert either.found(ref=ref) == "present"
    either.save({"app.ini": "\n\n" + CONFIG})
    assert either.found() == "moved to app.ini:5"
    either.save({"app.ini": None, "conf/a b.ini": CONFIG})
    either.save({"conf/a b.ini": None, "conf/é.ini": "\n" + CONFIG})
    assert either.found() == "moved to conf/é.ini:4"


@pytest.mark.parametrize("line", ["timeout = 300", "# timeout = 30", "read_timeout = 30"])
def test_a_changed_line_comes_with_its_context(either, line):
    either.save({"app.ini": "; top\n" + CONFIG.replace("timeout = 30", line)})
    finding = either.case().finding()
    assert (finding.found, finding.ref, finding.lines) == ("changed", "app.ini:4", line)
    assert finding.context == "[server]"


def test_in_a_file_without_symbols_a_changed_line_comes_with_its_neighbours(either):
    either.save({"app.txt": CONFIG})
    either.save({"app.txt": CHANGED})
    assert either.case(ref="app.txt:3").lines == "host = db\ntimeout = 60\nretries = 5"


def test_a_deleted_line_or_file_has_vanished(either):
    either.save({"app.ini": CONFIG.replace("timeout = 30\n", ""), "b.ini": "b = 1"})
    assert either.found() == "vanished"
    either.save({"app.ini": None})
    cases = either.cases(quote("size = 100"), quote("b = 1", "b.ini"))
    assert [case.found for case in cases] == ["vanished", "present"]


def test_a_twin_does_not_stand_in_for_a_changed_line(either):
    either.save({"a.yml": TWINS})
    either.save({"a.yml": TWINS.replace("true", "false", 1)})
    assert either.case("enabled: true", "a.yml:2").lines == "  enabled: false"
    assert either.found("enabled: true", "a.yml:4") == "present"


@pytest.mark.parametrize(
    ("now", "found"),
    [
        ("mail:\n  enabled: true\n", "vanished"),
        ("a: 1\nb: 2\n" + TWINS, "moved to a.yml:4"),
        ("a: 1\nb: 2\nc: 3\nd: 4\n" + TWINS.replace("true", "false", 1), "changed"),
        ("mail:\n  enabled: true\nsearch:\n  enabled: true\n", "moved to a.yml:4"),
        ("find:\n  enabled: true\nmail:\n  enabled: true\n", "present"),
    ],
)
def test_the_quotes_commit_tells_it_from_its_twin(repo, now, found):
    stamp = repo.commit({"a.yml": TWINS})
    repo.commit({"a.yml": now})
    assert repo.found("enabled: true", "a.yml:2", commit=stamp[:8]) == found


def test_two_values_that_trade_places_have_changed(repo):
    repo.commit({"a.yml": "search:\n  enabled: true\nmail:\n  enabled: false\n"})
    repo.commit({"a.yml": "search:\n  enabled: false\nmail:\n  enabled: true\n"})
    assert repo.found("enabled: true", "a.yml:2") == "changed"


def test_the_part_after_an_ellipsis_is_not_borrowed_from_further_down(repo):
    stamp = repo.commit({"a.yml": TWINS})
    repo.commit({"a.yml": TWINS.replace("true", "false", 1)})
    assert repo.found("search:\n...\nenabled: true", "a.yml:1", commit=stamp) == "changed"


def test_a_quote_from_a_comment_stays_but_a_line_made_a_comment_does_not(repo):
    repo.commit({"a.py": "# see also retry(3)\nfrom shop import all the things\n"})
    repo.commit({"a.py": "# see also retry(3)\n# from shop import all the things\n"})
    assert repo.found("retry(3)", "a.py:1") == "present"
    assert repo.found("from shop import all the things", "a.py:2") == "changed"


def test_a_line_that_has_grown_has_changed_unless_only_its_start_was_quoted(repo):
    repo.commit({"a.ini": "hosts = a\nports = 1, 2\nsize = 3\n"})
    repo.commit({"a.ini": "hosts = a, b\nports = 1, 2\nsize = 3  # in MiB\n"})
    assert repo.found("hosts = a", "a.ini:1") == "changed"
    assert repo.found("ports = 1", "a.ini:2") == "present"
    assert repo.found("size = 3", "a.ini:3") == "present"
    repo.commit({"a.ini": "hosts = a\n# ports = 1, 2\n"})
    assert repo.found("ports = 1", "a.ini:2") == "changed"


def test_history_is_followed_through_renames_both_ways(repo):
    repo.commit({"app.ini": None, "new.ini": CHANGED})
    assert repo.case().now_at == "new.ini:3"
    assert repo.found(ref="new.ini:3") == "changed"
    repo.commit({"new.ini": None, "other.py": "a = 1\nb = 2\nretries = 5\n"})
    assert repo.found("retries = 5", "app.ini:4") == "moved to other.py:3"


def test_only_a_full_history_can_say_that_a_quote_was_never_there(repo):
    repo.commit({"app.ini": CHANGED})
    assert repo.found("workers: 4") == "unanchored"
    shallow = repo.clone("--depth=1")
    assert shallow.found("workers: 4") == "vanished"
    assert shallow.found(commit=repo.first, branch="main") == "changed"


def test_a_partial_clone_fetches_nothing(repo):
    repo.commit({"app.ini": None, "new.ini": CHANGED})
    repo.git("config", "uploadpack.allowFilter", "true")
    partial = repo.clone("--filter=blob:none")
    objects = partial.git("count-objects", "-v")
    assert partial.found(commit=repo.first) == "vanished"
    assert partial.git("count-objects", "-v") == objects


def test_a_feature_branch_and_unsaved_work_disturb_nothing(repo):
    repo.git("switch", "-c", "feature")
    repo.commit({"app.ini": CHANGED})
    repo.write({"app.ini": "timeout = 90", "new.ini": "fresh = 1"})
    assert repo.found() == "present"
    assert "not merged" in repo.case("timeout = 60").reason
    assert "unsaved" in repo.case("timeout = 90").reason
    assert "not track" in repo.case("fresh = 1", "new.ini").reason
    assert "not merged" in repo.case("timeout = 1", branch="elsewhere").reason


def test_a_squashed_branchs_quote_is_checked_like_any_other(repo):
    repo.git("switch", "-c", "feature")
    stamp = {"commit": repo.commit({"app.ini": CHANGED}), "branch": "feature"}
    repo.git("switch", "main")
    repo.commit({"app.ini": CHANGED + "squashed = 1\n"})
    assert repo.found("timeout = 60", **stamp) == "present"
    repo.commit({"app.ini": CONFIG})
    assert repo.found("timeout = 60", **stamp) == "changed"


def test_a_clone_that_is_behind_skips_newer_quotes_until_it_has_fetched(repo):
    clone = repo.clone()
    stamp = repo.commit({"app.ini": CHANGED})
    assert clone.found("timeout = 60", commit=stamp) == "skipped"
    clone.git("fetch")
    assert (clone.found("timeout = 60", commit=stamp), clone.found()) == ("present", "changed")
    clone.git("merge")
    clone.commit({"app.ini": CONFIG})
    assert clone.found() == "present"


def test_the_default_branch_is_the_origins_whatever_its_name(repo):
    repo.git("switch", "-c", "develop")
    repo.commit({"app.ini": CHANGED})
    clone = repo.clone()
    clone.git("switch", "main")
    assert clone.found() == "changed"


def test_a_worktree_reads_the_default_branch_and_knows_its_repository(repo):
    tree = repo.root.with_name("tree")
    repo.git("worktree", "add", "-b", "feature", tree)
    Place(tree).commit({"app.ini": CHANGED})
    assert Place(tree).found(ref=f"{repo.root}/app.ini:3", repo="acme/shop") == "present"


def test_a_subfolder_takes_refs_from_itself_or_the_root_and_reads_nothing_above(repo):
    repo.commit({"api/b.ini": "\nb = 1", "api/app.ini": "other = 1", "top.ini": "t = 1"})
    assert repo.found("b = 1", "b.ini:1", below="api") == "moved to b.ini:2"
    assert repo.found("b = 1", "api/b.ini:1", below="api") == "moved to api/b.ini:2"
    assert repo.found("b = 1", "b.ini:2") == "moved to api/b.ini:2"
    for text, ref in [("t = 1", "top.ini"), ("t = 1", "../top.ini"), ("host = db", "app.ini")]:
        assert "outside" in repo.case(text, ref, below="api").reason


def test_a_folder_that_git_ignores_is_a_plain_folder(repo):
    repo.commit({".gitignore": "build/\n", "build/app.ini": CONFIG})
    assert repo.found(below="build") == "present"


def test_nothing_outside_the_folder_is_read(either):
    outside = either.root.with_name("outside.ini")
    outside.write_text(CONFIG)
    for name, target in {"out.ini": outside, "up": "..", "alias.ini": "app.ini"}.items():
        (either.root / name).symlink_to(target)
    either.save({})
    for ref in ("../outside.ini", str(outside), "out.ini", "up/outside.ini", "C:\\outside.ini"):
        assert "outside" in either.case(ref=ref).reason
    assert either.found(ref="alias.ini:3") == "present"


def test_odd_files_and_names_are_only_files_and_names(either):
    either.save({"--all": "a = 1", ":(top)*": "a = 1", "a.bin": "\0", "big": "x" * (MAX_BYTES + 1)})
    either.save({"--all": "a = 2", ":(top)*": "a = 2", "dir/x": ""})
    refs = ["--all", ":(top)*", "a.bin", "big", "dir", ".", "a\nb", "https://example.com/a"]
    found = [case.found for case in either.cases(*(quote("a = 1", ref) for ref in refs))]
    assert found == ["changed"] * 2 + ["skipped"] * 6


def test_a_minified_line_is_cut_to_the_part_that_changed(either):
    filler = "var a=1;" * 10_000
    either.save({"a.js": f"{filler}timeout=30;{filler}"})
    either.save({"a.js": f"{filler}timeout=60;{filler}"})
    assert "timeout=60" in either.case("timeout=30", "a.js:1").finding().lines


def test_other_repositories_and_other_documents_are_skipped(either):
    assert either.found("x = 1", repo="git@example.com:acme/billing.git") == "skipped"
    assert either.found(repo="https://example.com/acme/shop.git") == "present"
    assert either.found(ref="Team handbook", kind="document") == "skipped"
    assert either.found(kind="document") == "present"
    assert either.found("[secret] ...") == "skipped"


def test_a_document_that_was_a_file_here_has_vanished(repo):
    repo.commit({"app.ini": None})
    assert repo.found(kind="document") == "vanished"


def test_the_wrong_folder_is_refused(either):
    stray = quote("a = 1", "src/other.py:1")
    with pytest.raises(InvalidInput, match=r"src/other\.py.*nothing was changed"):
        either.cases(stray)
    assert [c.found for c in either.cases(stray, quote(repo="shop"))] == ["skipped", "present"]
    with pytest.raises(InvalidInput, match="not a folder"):
        either.case(below="app.ini")


def test_a_checkout_that_is_empty_or_unreadable_is_not_read_as_a_plain_folder(folder):
    folder.git("init")
    with pytest.raises(InvalidInput, match="no commit yet"):
        folder.case()
    folder.write({".git/HEAD": "broken"})
    with pytest.raises(InvalidInput, match="git cannot read"):
        folder.case()


APP = """\
class App:
    def start(self, port):
        self.check(port)
        self.socket = listen(port, backlog=16)
        return self.socket

    def stop(self):
        self.log("stopping the server now")
        self.flush(everything=True, timeout=5)
        self.workers.join(timeout=None)
        self.socket.close(linger=False)
"""
LISTEN = "        self.socket = listen(port, backlog=16)"


def test_a_finding_names_its_symbol_unless_the_wiki_knows_it(either):
    finding = either.case().finding()
    assert (finding.symbol, finding.context) == ("server.timeout", "[server]")
    assert either.case().is_news
    known = either.case(symbol="server.timeout")
    assert (known.finding().symbol, known.is_news) == (None, False)
    assert either.case(symbol="server.timeout", vanished=True).is_news
    assert either.case(symbol="server.timeout", checked=False).is_news


def test_lines_that_have_grown_are_shown_whole_and_alone(repo):
    repo.commit({"app.py": APP})
    grown = "\n".join(f"        step_{number}()" for number in range(12))
    repo.commit({"app.py": "import os\n\n" + APP.replace(LISTEN, grown)})
    finding = repo.case(LISTEN, "app.py:4").finding()
    assert (finding.ref, finding.lines, finding.symbol) == ("app.py:6", grown, "App.start")
    assert finding.context == "class App:\n    def start(self, port):"


def test_a_rewritten_file_shows_the_same_symbol_and_not_the_likest_lines(either):
    either.save({"app.py": APP})
    start = "    def start(self, address):\n        return Server(address).run()"
    other = "def probe(self, port):\n    self.socket = listen(port, backlog=1)\n"
    either.save({"app.py": f"\n\n{other}\n\nclass App(Base):\n{start}\n"})
    finding = either.case(LISTEN, "app.py:4", symbol="App.start").finding()
    assert (finding.lines, finding.symbol) == (start, "App.start")


def test_a_deleted_definition_is_not_replaced_by_a_stranger_in_its_place(repo):
    repo.commit({"app.ini": CONFIG.replace("timeout = 30", "colour = red")})
    assert repo.found() == "vanished"


def test_a_twin_under_another_key_is_told_by_the_symbol_where_there_is_no_history(folder):
    folder.write({"a.yml": "a: 1\n" * 5 + TWINS.replace("true", "false", 1)})
    assert folder.case("enabled: true", "a.yml:2", symbol="search.enabled").now_at == "a.yml:7"


def test_a_definition_is_followed_to_the_file_that_took_it(repo):
    stamp = repo.commit({"app.py": APP, "copy.py": APP})
    kept, _, stop = APP.partition("\n\n")
    stop = stop.replace("linger=False", "linger=True")
    repo.commit({"app.py": kept, "base.py": "class Base:\n" + stop})
    flush = "self.flush(everything=True, timeout=5)"
    assert repo.found(flush, "app.py:9", commit=stamp) == "moved to base.py:4"
    closed = repo.case("self.socket.close(linger=False)", "app.py:11", commit=stamp).finding()
    assert (closed.found, closed.symbol) == ("changed", "Base.stop")
    assert "linger=True" in closed.lines


def test_a_changed_value_has_not_moved_to_a_new_file_that_sets_the_old_one(repo):
    stamp = repo.commit({"a.py": "PORT = 80\n"})
    repo.commit({"a.py": "PORT = 81\n", "b.py": "PORT = 80\n"})
    assert repo.case("PORT = 80", "a.py:1", commit=stamp).lines == "PORT = 81"


def test_a_copy_that_another_file_had_all_along_is_no_move(repo):
    stamp = repo.commit({"a.py": "PORT = 80\nB = 1\n", "b.py": "PORT = 80\n"})
    repo.commit({"a.py": "B = 1\n"})
    assert repo.found("PORT = 80", "a.py:1", commit=stamp) == "vanished"
    repo.commit({"c.py": "\nPORT = 80\n"})
    assert repo.found("PORT = 80", "a.py:1", commit=stamp) == "moved to c.py:2"


def test_only_a_tracked_file_can_show_that_a_quote_was_invented(repo):
    repo.commit({".gitignore": ".env*\n"})
    repo.write({".env": "A=1\n", "new.ini": "a = 1\n"})
    refs = ["app.ini", ".env", ".env.local", "new.ini", "nowhere.ini"]
    found = [case.found for case in repo.cases(*(quote("B=2", ref) for ref in refs))]
    assert found == ["unanchored"] + ["skipped"] * 4


def test_a_plain_folders_ignored_file_is_not_read(folder):
    folder.write({".gitignore": ".env\n", ".env": "PORT=2\n"})
    assert folder.found("PORT=1", ".env:1") == "skipped"


def test_a_quote_from_uncommitted_work_counts_once_it_has_reached_the_default_branch(repo):
    unsaved = {"branch": "uncommitted", "commit": repo.commit({"app.ini": CHANGED})}
    # The first commit held these words, but not as this quote.
    assert repo.found(**unsaved) == repo.found("timeout = 90", **unsaved) == "skipped"
    repo.commit({"app.ini": CONFIG})
    assert repo.found(**unsaved) == "present"
    repo.commit({"app.ini": CHANGED})
    assert repo.found(**unsaved) == "changed"


def test_an_uncommitted_quote_has_not_arrived_because_its_twin_is_there(repo):
    stamp = repo.commit({"a.yml": TWINS.replace("true", "false", 1)})
    unsaved = {"branch": "uncommitted", "commit": stamp, "symbol": "search.enabled"}
    assert repo.found("enabled: true", "a.yml:2", **unsaved) == "skipped"


def test_a_check_of_a_few_quotes_leaves_those_of_other_folders_alone(either):
    stray = quote("a = 1", "src/other.py:1")
    for quotes in ([stray], [stray, quote()]):
        assert check_nearby(quotes, either.root, {"main"}).checks[0].found == "skipped"


def test_findings_go_in_batches_that_the_gateway_takes():
    small = Finding(fact_id="f_1", position=0, found="present")
    large = Finding(fact_id="f_2", position=0, found="changed", ref="a", lines="\x01" * 20_000)
    sent = list(batches([large] * 600 + [small] * (limits.FINDINGS + 1)))
    assert sum(map(len, sent)) == limits.FINDINGS + 601
    for batch in sent:
        assert len(Findings(findings=batch).model_dump_json()) < limits.BULK_BODY_BYTES


def test_a_lost_quote_says_where_its_names_are_now_and_which_are_nowhere(repo):
    old = "def bundle():\n    return env.get('CERT_FILE') or env.get('CERT_FOLDER')\n"
    commit = repo.commit({"utils.py": old, "tls.py": "import ssl\n"})
    new = "import ssl\n\nif path := environ['CERT_FILE']:\n    ssl.load(path)\n"
    repo.commit({"utils.py": "", "tls.py": new, "NEWS.md": "CERT_FOLDER is gone."})

    leads = repo.case(old, "utils.py:1", commit=commit).finding().leads
    assert leads.startswith("No .py file now has: CERT_FOLDER\nCERT_FILE now also at tls.py:1\n")
    assert "ssl.load(path)" in leads


def test_a_quote_whose_commit_was_rebased_away_is_checked_in_every_clone(repo, monkeypatch):
    def on(day):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2024-01-0{day}T00:00:00Z")

    on(1)
    repo.git("commit", "--amend", "--no-edit")
    author = repo.clone()
    stamp = {"commit": author.commit({"b.ini": "b = 1\n"}), "branch": "main"}
    stamp["observed_at"] = "2024-01-02T00:00:00Z"
    repo.commit({"app.ini": CHANGED})
    assert repo.found("b = 1", "b.ini:1", repo="shop", **stamp) == "skipped"
    # This clone may be behind a commit that put the old value back.
    assert repo.found(**stamp) == "skipped"
    on(3)
    author.git("pull", "--rebase")
    author.commit({"b.ini": "b = 2\n"})
    repo.git("pull", author.root, "main")
    for clone in (author, repo):
        assert clone.found("b = 1", "b.ini:1", **stamp) == clone.found(**stamp) == "changed"


def test_a_quote_whose_commit_was_reset_away_is_lost_unless_a_branch_keeps_it(repo):
    stamp = {"commit": repo.commit({"app.ini": CHANGED}), "branch": "main"}
    repo.git("branch", "feature")
    repo.git("reset", "--hard", "HEAD~")
    assert repo.found("timeout = 60", **stamp) == "skipped"
    repo.git("branch", "-D", "feature")
    assert repo.found("timeout = 60", **stamp) == "changed"


@pytest.mark.parametrize(
    ("now", "found"),
    [
        ("mail:\n  enabled: true\nsearch:\n  enabled: false\n", "changed"),
        ("mail:\n  enabled: true\nsearch:\n  enabled: true\n", "moved to a.yml:4"),
        ("find:\n  enabled: true\nmail:\n  enabled: true\n", "present"),
    ],
)
def test_without_a_commit_its_symbol_tells_a_quote_from_a_twin_on_its_line(either, now, found):
    either.save({"a.yml": TWINS})
    either.save({"a.yml": now})
    assert either.found("enabled: true", "a.yml:2", symbol="search.enabled") == found


def test_a_twin_that_slid_into_a_deleted_keys_place_is_not_the_quote(repo):
    repo.commit({"a.yml": TWINS})
    repo.commit({"a.yml": "mail:\n  enabled: true\n"})
    assert repo.found("enabled: true", "a.yml:2", symbol="search.enabled") == "vanished"


@pytest.mark.parametrize(
    ("line", "masked"),
    [
        ("PASSWORD = {}", "PASSWORD = [secret]"),
        ('URL = "db://app:{}@host/shop"', 'URL = "db://app:[secret]@host/shop"'),
    ],
)
def test_another_secret_loses_the_quote_and_is_not_sent(repo, line, masked):
    stamp = repo.commit({"a.py": line.format("first1") + "\n"})
    repo.commit({"a.py": "\n" + line.format("first1") + "  # rotate it\n"})
    assert repo.found(masked, "a.py:1", commit=stamp) == "moved to a.py:2"
    repo.commit({"a.py": line.format("second2") + "\n"})
    finding = repo.case(masked, "a.py:1", commit=stamp).finding()
    assert finding.found == "vanished"
    assert not any(secret in finding.model_dump_json() for secret in ("first1", "second2"))
    repo.commit({"a.py": line.format("first1") + "\n"})
    assert repo.found(masked, "a.py:1", commit=stamp) == "present"
