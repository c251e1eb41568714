"""Who decides, through the real worker. `standing` and `look` stand in for the caller's side."""

import pytest

from rig import quote, said, standing
from wikifact.usecases import facts
from wikifact_worker.judges.questions import CheckClaim, ClaimAnswer, Support

TRUE, FALSE = "The gateway listens on port 7777.", "The gateway listens on port 9999."
REAL, MADE_UP = "PORT = 7777", "PORT = 9999"
RELATIONS = ["contradict", "repeat", "refine", "covered"]
LOADS = "The command loads .env and .appenv."
WINS = "Values in .env win over .appenv."


@pytest.fixture
def port(rig):
    """A standing fact, under a judge that surely contradicts everything."""
    rig.judge_all("contradict")
    return rig.add(TRUE, standing(REAL, "config.py:2"))


def untouched(rig, fact_id, text=TRUE):
    fact = rig.fact(fact_id)
    return (fact.text, fact.status, fact.version) == (text, "active", 1)


def changes(request):
    return [(change.before, change.after) for change in request.changes]


# Rule 1: a standing quote protects its fact.


@pytest.mark.parametrize(
    ("evidence", "meanwhile"),
    [
        ([standing(MADE_UP, "deploy.py:9")], "active"),
        ([quote(MADE_UP, "config.py:2")], "doubted"),
        ([quote(MADE_UP, "lib/config.py:2")], "doubted"),
        ([said(FALSE)], "doubted"),
        ([said(FALSE, checked=True)], "doubted"),
        ([standing("import os", "config.py:1"), quote(MADE_UP, "config.py:2")], "doubted"),
    ],
)
def test_a_rival_of_a_standing_fact_asks_and_is_active_only_if_it_stands(
    rig, port, evidence, meanwhile
):
    request = rig.submit(FALSE, *evidence)
    assert untouched(rig, port)
    assert rig.fact(request.fact_ids[0]).status == meanwhile
    assert [q.fact_ids for q in request.questions] == [[port, request.fact_ids[0]]]


@pytest.mark.parametrize("relation", RELATIONS)
@pytest.mark.parametrize("checked", [True, False])
def test_no_ingest_changes_a_standing_fact(rig, port, relation, checked):
    rig.judge_all(relation)
    assert rig.ingest(f"# Ports\n\n{FALSE}\n", checked=checked).parts
    assert untouched(rig, port)


def test_an_edit_of_one_document_only_asks_while_another_still_says_it(rig):
    rig.judge_all("contradict")
    [fact_id] = rig.ingest(f"{TRUE}\n", checked=True).fact_ids
    rig.ingest(f"{TRUE}\n", "docs/ports.md", checked=True)
    rig.ingest(f"{FALSE}\n", checked=True)
    assert untouched(rig, fact_id)
    assert [q.fact_ids[0] for q in rig.questions("relation")] == [fact_id]


@pytest.mark.parametrize("relation", RELATIONS)
@pytest.mark.parametrize(
    ("first", "second"), [(LOADS, WINS), (WINS, "Values in .appenv win over .env.")]
)
def test_cleanup_keeps_two_standing_facts_whatever_the_judge_says(rig, relation, first, second):
    rig.judge_all()
    ids = rig.load(
        {"text": first, "evidence": quote('for name in (".env", ".appenv"):', "cli.py:4")},
        {"text": second, "evidence": quote("load(name, override=False)", "cli.py:5")},
    )
    rig.look({})
    rig.judge_all(relation)
    rig.finish(facts.cleanup(rig.context, rig.wiki))
    rig.finish(facts.rejudge(rig.context, rig.wiki))
    assert untouched(rig, ids[0], first)
    assert untouched(rig, ids[1], second)


@pytest.mark.parametrize("relation", ["repeat", "refine"])
def test_a_judge_that_agrees_cannot_turn_a_standing_fact_into_its_opposite(rig, relation):
    rig.judge_all(relation)
    fact_id = rig.add("The cache is enabled.", standing("CACHE = True"))
    opposite = rig.submit("The cache is not enabled.", standing("CACHE = False", "test.py:1"))
    assert untouched(rig, fact_id, "The cache is enabled.")
    assert opposite.questions


def test_a_cascade_only_asks_about_a_dependent_whose_quote_stands(rig):
    rig.judge_all()
    root = rig.add("The pool has 4 slots.", standing("SLOTS = 4"))
    own = rig.add("Jobs run in parallel.", standing("pool.map(run)", "jobs.py:7"), rests_on=[root])
    [inferred] = rig.submit("The pool is small.", rests_on=[root]).fact_ids
    rig.look({"SLOTS = 4": "SLOTS = 40"})
    assert rig.statuses([root, own, inferred]) == ["doubted", "active", "doubted"]

    stubborn = rig.runner.judge
    rig.break_judge(
        lambda q: stubborn.ask(q) if "40" in getattr(q, "claim", "") else q.unanswered("unsure", "")
    )
    rig.submit("The pool has 40 slots.", standing("SLOTS = 40"))
    assert rig.statuses([root, own, inferred]) == ["active", "active", "doubted"]
    assert {q.fact_ids[0] for q in rig.questions("changed")} == {own, inferred}


def test_a_look_that_doubts_a_rival_leaves_the_standing_fact_alone(rig, port):
    rig.submit(FALSE, standing(MADE_UP, "deploy.py:9"))
    rig.judge_all("contradict", support="refuted")
    rig.look({MADE_UP: "PORT: int = 9999"})
    assert untouched(rig, port)


def test_a_statement_with_nothing_to_check_is_corrected_by_a_sure_judge(rig):
    rig.judge_all("contradict")
    fact_id = rig.add(TRUE)
    assert rig.submit(FALSE, said(FALSE)).fact_ids == [fact_id]
    assert rig.texts("all") == [FALSE]


def test_naming_a_standing_fact_as_a_premise_is_no_way_past_it(rig, port):
    assert rig.submit(FALSE, said(FALSE), rests_on=[port]).outcome == "doubted"
    assert rig.texts() == [TRUE]


def test_repeating_a_standing_fact_in_the_same_text_is_no_way_past_it(rig, port):
    stubborn, both = rig.runner.judge, f"{TRUE} {FALSE}"
    split = ClaimAnswer(kind="compound", parts=(TRUE, FALSE), judge="scripted")
    rig.break_judge(lambda q: split if q == CheckClaim(both) else stubborn.ask(q))
    assert [part.outcome for part in rig.submit(both, said(both)).parts] == ["confirmed", "doubted"]
    assert rig.texts() == [TRUE]


def test_sending_a_held_claim_again_does_not_release_it(rig, port):
    rig.judge_all(sure=False)
    rig.submit(FALSE, said(FALSE), corrects=port)
    assert rig.submit(FALSE, said(FALSE)).outcome == "doubted"
    assert rig.texts() == [TRUE]


@pytest.mark.parametrize(
    "other", [{"ref": "apps/admin/.env:1"}, {"ref": "apps/shop/.env:1", "repo": "acme/admin"}]
)
@pytest.mark.parametrize("checked", [True, False])
@pytest.mark.parametrize("hostile", [True, False])
def test_two_packages_keep_their_own_values(rig, other, checked, hostile):
    rig.judge_all("contradict")
    if not hostile:
        # A bare PORT line is a borderline case of support, which is not the point here.
        stubborn = rig.runner.judge
        rig.break_judge(lambda q: isinstance(q, Support) and stubborn.ask(q))
    claim = "The dev server's port is {}."
    shop = quote("PORT=3000", "apps/shop/.env:1", repo="acme/shop", checked=checked)
    rig.add(claim.format(3000), shop)
    rig.add(claim.format(4000), shop | {"text": "PORT=4000"} | other)
    assert rig.texts() == [claim.format(3000), claim.format(4000)]

    named = "The shop dev server's port is 3000."
    assert rig.submit(named, shop).outcome != "rejected"
    assert named in rig.texts("all")
    assert claim.format(4000) in rig.texts()


def test_another_packages_value_is_not_refused_as_older(rig):
    rig.judge_all("contradict")
    rig.add(TRUE, quote(REAL, "shop/config.py:2"))
    rig.add(FALSE, quote(MADE_UP, "admin/config.py:2", observed_at="2026-01-05"))
    assert rig.texts() == [TRUE, FALSE]


@pytest.mark.parametrize("relation", [None, "contradict"])
def test_a_requirement_from_code_and_the_documents_that_agree_are_no_dispute(rig, relation):
    if relation:
        rig.judge_all(relation)
    docs = "Shop supports Python 3.7 and newer.\n\nWe recommend the latest Python.\n"
    held = rig.ingest(docs, "docs/install.md", checked=True).fact_ids
    setup = standing("python_requires = >=3.7", "setup.cfg:30")
    rig.submit("Shop requires Python 3.7 or newer.", setup)
    assert set(rig.statuses(held)) == {"active"}
    assert rig.texts("doubted") == rig.texts("retired") == []


@pytest.mark.parametrize("relation", [None, "repeat", "contradict"])
def test_an_older_document_that_agrees_with_code_is_neither_doubted_nor_refused(rig, relation):
    rig.judge_all()
    fact_id = rig.add(TRUE, standing(REAL, commit="b0b0002"))
    rig.runner.judge = rig.real_judge
    if relation:
        rig.judge_all(relation)
    old = {"observed_at": "2026-03-01", "commit": "a11ce01", "checked": True}
    [part] = rig.ingest("The gateway's listening port is 7777.\n", **old).parts
    assert part.outcome in ("confirmed", "created")
    assert untouched(rig, fact_id)
    assert rig.texts("doubted") == []


# Rule 2: same place, new words.


@pytest.mark.parametrize("relation", [None, "unrelated", "repeat"])
@pytest.mark.parametrize("checked", [True, False])
def test_a_new_value_on_the_same_line_corrects_its_fact_in_place(rig, relation, checked):
    if relation:
        rig.judge_all(relation)
    claim, line = "The mailer listens on port {}.", "MAILER_PORT = {}"
    fact_id = rig.add(claim.format(2525), quote(line.format(2525), "config.py:3", checked=checked))
    if checked:
        rig.look({line.format(2525): line.format(4650)})
    request = rig.submit(
        claim.format(4650), quote(line.format(4650), "config.py:3", checked=checked)
    )

    assert (request.outcome, request.fact_ids) == ("corrected", [fact_id])
    assert rig.texts() == rig.texts("all") == [claim.format(4650)]
    assert changes(request) == [(claim.format(2525), claim.format(4650))]
    assert rig.questions() == []


@pytest.mark.parametrize("relation", ["unrelated", "contradict"])
def test_of_the_facts_in_one_function_only_that_about_the_changed_line_is_replaced(rig, relation):
    def cited(line):
        return standing(line, "client.py:12", symbol="connect")

    rig.judge_all()
    retries = rig.add("connect tries 3 times.", cited("    for _ in range(3):"))
    waits = rig.add("connect sleeps 2 seconds between tries.", cited("        time.sleep(2)"))
    rig.look({"        time.sleep(2)": "        time.sleep(9)"})
    rig.judge_all(relation)
    request = rig.submit("connect sleeps 9 seconds between tries.", cited("        time.sleep(9)"))

    assert (request.outcome, request.fact_ids[0]) == ("corrected", waits)
    assert untouched(rig, retries, "connect tries 3 times.")


def test_a_fact_that_quotes_the_whole_function_is_not_replaced_by_news_of_another_line(rig):
    body = "for _ in range(3):\n    time.sleep({})"
    rig.judge_all()
    retries = rig.add("connect tries 3 times.", standing(body.format(2), symbol="connect"))
    waits = rig.add("connect sleeps 2 seconds.", standing(body.format(2), symbol="connect"))
    rig.look({body.format(2): body.format(9)})
    rig.submit("connect sleeps 9 seconds.", standing(body.format(9), symbol="connect"))
    assert rig.fact(waits).text == "connect sleeps 9 seconds."
    assert rig.fact(retries).text == "connect tries 3 times."
    assert rig.fact(retries).status != "retired"


def test_a_claim_that_cites_two_places_is_doubted_and_corrected_when_one_changes(rig):
    claim, use = "The client waits {} seconds for a reply.", standing("get(timeout=WAIT)", "c.py:9")
    rig.judge_all()
    fact_id = rig.add(claim.format(30), standing("WAIT = 30"), use)
    rig.look({"WAIT = 30": "WAIT = 60"})
    assert rig.statuses([fact_id]) == ["doubted"]
    assert "+WAIT = 60" in rig.questions("changed")[0].diff

    assert rig.submit(claim.format(60), standing("WAIT = 60"), use).fact_ids == [fact_id]
    assert (rig.texts(), rig.questions()) == ([claim.format(60)], [])


def test_a_claim_on_two_places_is_doubted_though_it_does_not_name_the_changed_value(rig):
    rig.judge_all()
    use = standing("if DEBUG:\n    show_traceback()", "errors.py:9")
    fact_id = rig.add("Error pages show a traceback.", standing("DEBUG = True"), use)
    rig.look({"DEBUG = True": "DEBUG = False"})
    assert [q.fact_ids for q in rig.questions("changed")] == [[fact_id]]
    rig.look({})
    assert rig.statuses([fact_id]) == ["active"]


def test_a_misreading_does_not_come_back_when_another_line_changes(rig):
    rig.judge_all("contradict")
    fact_id = rig.add("Uploads are limited to 5 MB.", standing("LIMIT = 5"))
    block = "LIMIT = 5\nunit = GB\nlog({})"
    rig.submit("Uploads are limited to 5 GB.", standing(block.format("a")), corrects=fact_id)
    rig.look({block.format("a"): block.format("b")})
    assert rig.fact(fact_id).text == "Uploads are limited to 5 GB."


# A claim from a branch, or from uncommitted work, waits.


@pytest.mark.parametrize("branch", ["uncommitted", "longer-port"])
@pytest.mark.parametrize("named", [True, False])
def test_a_branchs_claim_waits_and_lands_once_its_quote_is_found(rig, port, branch, named):
    piece = standing(MADE_UP, "config.py:2", branch=branch)
    request = rig.submit(FALSE, piece, corrects=port if named else None)
    assert (request.outcome, request.questions) == ("created", [])
    # That the shared fact still holds does not end the wait.
    rig.submit(TRUE, standing(REAL, "config.py:2"))
    rig.finish(facts.rejudge(rig.context, rig.wiki))
    assert untouched(rig, port)
    assert rig.texts("doubted") == [FALSE]

    rig.look({REAL: MADE_UP})
    assert (rig.fact(port).text, rig.texts(), rig.texts("doubted")) == (FALSE, [FALSE], [])
    assert rig.questions() == []


# Rule 4: an invented quote undoes its work.


@pytest.fixture
def unchecked_port(rig):
    rig.judge_all("contradict")
    return rig.add(TRUE, quote(REAL, "config.py:2"))


def test_an_invented_correction_is_undone_by_the_next_look(rig, unchecked_port):
    assert rig.submit(FALSE, quote(MADE_UP, "config.py:2")).outcome == "corrected"
    assert changes(rig.look({MADE_UP: "unanchored"})) == [(FALSE, TRUE)]
    assert (rig.texts(), rig.texts("all"), rig.questions()) == ([TRUE], [TRUE], [])

    again = quote(MADE_UP, "config.py:2", commit="c0ffee3")
    assert rig.submit(FALSE, again).outcome == "doubted"
    assert rig.texts() == [TRUE]


def test_two_invented_corrections_in_a_row_are_both_undone(rig, unchecked_port):
    rig.submit(FALSE, quote(MADE_UP, "config.py:2"))
    rig.submit("The gateway listens on port 8888.", quote("PORT = 8888", "config.py:2"))
    rig.look({MADE_UP: "unanchored", "PORT = 8888": "unanchored"})
    assert rig.texts() == [TRUE]


def test_nothing_returns_whose_own_quote_is_gone(rig, unchecked_port):
    rig.submit(FALSE, quote(MADE_UP, "config.py:2"))
    rig.look({MADE_UP: "unanchored", REAL: "vanished"})
    assert (rig.texts(), rig.texts("doubted")) == ([], [FALSE])
    assert rig.submit(FALSE, quote(MADE_UP, "config.py:2")).outcome == "doubted"
    assert "never in the file" in rig.questions("changed")[0].diff


def test_only_the_wording_that_an_invention_displaced_returns(rig, unchecked_port):
    proxied = "The gateway listens on port 443."
    rig.submit(proxied, said(proxied), corrects=unchecked_port)
    rig.submit(FALSE, quote(MADE_UP, "config.py:2"))
    rig.look({MADE_UP: "unanchored"})
    assert rig.texts() == []


def test_a_fact_that_an_invention_superseded_returns(rig):
    ids = rig.load(
        {"text": TRUE, "evidence": quote(REAL, "config.py:2")},
        {"text": "Agents call port 7777.", "evidence": quote("call(7777)", "agent.py:5")},
    )
    rig.judge_all("contradict")
    rig.submit(FALSE, quote(MADE_UP, "config.py:2"))
    assert rig.texts() == [FALSE]
    rig.look({MADE_UP: "unanchored"})
    assert rig.texts() == [TRUE, "Agents call port 7777."]
    assert rig.fact(ids[1]).replaced_by is None


def test_an_invented_refinement_is_undone(rig, unchecked_port):
    rig.judge_all("refine")
    finer = "The gateway listens on port 7777 without any password."
    assert rig.submit(finer, quote("AUTH = None", "auth.py:3")).outcome == "refined"
    rig.look({"AUTH = None": "unanchored"})
    assert rig.texts() == rig.texts("all") == [TRUE]


def test_an_invented_retraction_is_undone(rig, unchecked_port):
    why = "The gateway no longer listens on a port."
    rig.submit(why, quote("PORT = None", "config.py:2"), retracts=unchecked_port)
    assert rig.texts() == []
    assert changes(rig.look({"PORT = None": "unanchored"})) == [(None, TRUE)]
    assert rig.texts() == [TRUE]


@pytest.mark.parametrize("checked", [True, False])
def test_a_real_line_beside_an_invented_one_does_not_carry_the_claim(rig, checked):
    rig.judge_all("contradict")
    fact_id = rig.add(TRUE, quote(REAL, "config.py:2", checked=checked))
    pieces = quote("import os", "config.py:1"), quote(MADE_UP, "config.py:2")
    rig.submit(FALSE, *pieces, corrects=fact_id)
    rig.look({MADE_UP: "unanchored"})
    assert rig.texts() == [TRUE]

    rig.submit(FALSE, pieces[1])
    rig.look({MADE_UP: "unanchored"})
    assert rig.texts() == [TRUE]


def test_an_invented_quote_added_to_a_standing_fact_does_not_doubt_it(rig, port):
    rig.submit(TRUE, standing(REAL, "config.py:2"), quote("listen(7777)", "app.py:4"))
    rig.look({"listen(7777)": "unanchored"})
    assert untouched(rig, port)


# Rule 5: `corrects` and `retracts`.


@pytest.mark.parametrize("hint", ["corrects", "retracts"])
def test_the_submitters_word_against_a_standing_quote_goes_to_another_reader(rig, port, hint):
    request = rig.submit(FALSE, said(FALSE), conversation="mine", **{hint: port})
    assert untouched(rig, port)
    assert [q.for_others for q in request.questions] == [True]
    assert rig.questions(conversation="mine") == []
    assert rig.questions("relation", conversation="theirs")


@pytest.mark.parametrize("relation", ["contradict", "repeat"])
def test_a_standing_correction_replaces_the_named_fact_despite_a_third(rig, relation):
    claim = "Shop requires Python {} or newer."
    rig.judge_all()
    rig.add("Shop runs on Python 3.6.", standing("python: 3.6", "ci.yml:4"))
    named = rig.add(claim.format("3.7"), standing("python_requires = >=3.7", "setup.cfg:3"))
    rig.look({"python: 3.6": "vanished"})
    rig.judge_all(relation)
    now = standing('requires-python = ">=3.9"', "pyproject.toml:5")
    request = rig.submit(claim.format("3.9"), now, corrects=named)
    assert (request.outcome, request.fact_ids[0]) == ("corrected", named)
    assert (rig.fact(named).text, rig.fact(named).status) == (claim.format("3.9"), "active")


def test_a_correction_that_the_judge_finds_unrelated_asks(rig, unchecked_port):
    rig.judge_all("unrelated")
    request = rig.submit("The logo is blue.", said("The logo is blue."), corrects=unchecked_port)
    assert untouched(rig, unchecked_port)
    assert [q.fact for q in request.questions] == [TRUE]


def test_a_fact_about_a_deleted_function_is_retracted_with_no_quote(rig):
    rig.judge_all()
    fact_id = rig.add("safe_join rejects absolute paths.", standing("def safe_join(path):"))
    rig.runner.judge = rig.real_judge
    assert rig.submit("safe_join was removed.", retracts=fact_id).outcome == "rejected"
    rig.look({"def safe_join(path):": "vanished"})
    assert rig.submit("safe_join was removed.", retracts=fact_id).outcome == "retired"
    assert (rig.statuses([fact_id]), rig.questions()) == (["retired"], [])


# Rule 6: nothing is swallowed.


@pytest.mark.parametrize("relation", [None, "repeat", "covered", "refine"])
@pytest.mark.parametrize("checked", [True, False])
def test_a_new_detail_is_kept_whatever_the_judge_says(rig, relation, checked):
    if relation:
        rig.judge_all(relation)
    rig.add("blinker is optional.", quote("blinker is optional.", "a.md:1", checked=checked))
    finer = "blinker is optional: without it, signals are fakes."
    rig.submit(finer, quote(finer, "signals.py:3", checked=checked), whole=True)
    assert finer in rig.texts()


@pytest.mark.parametrize(
    ("was", "now"),
    [(WINS, "Values in .appenv win over .env."), ("Logs are not kept.", "Logs are kept.")],
)
def test_a_correction_in_the_facts_own_words_is_not_taken_for_a_repeat(rig, was, now):
    rig.judge_all("repeat")
    rig.submit(now, said(now), corrects=rig.add(was))
    assert rig.texts() == [now]


# Rule 8: only a sure judge refuses.


def test_a_claim_that_the_judge_cannot_read_is_kept_and_said_to_be(rig):
    rig.judge_all(support=None)
    request = rig.submit(TRUE, standing(REAL))
    assert (request.outcome, rig.texts("doubted")) == ("doubted", [TRUE])
    assert "could not tell" in request.reason
    assert "otherwise" not in request.reason


@pytest.mark.parametrize(
    ("claim", "line", "place"),
    [
        (
            "open_session returns None when no secret key is set.",
            "if not self.secret_key:\n    return None",
            {"symbol": "Sessions.open_session", "context": "def open_session(self):"},
        ),
        (
            "Some methods, e.g. GET, are retried 3 times.",
            'RETRIES = {"GET": 3, "HEAD": 3}',
            {"symbol": "RETRIES"},
        ),
    ],
)
def test_a_true_claim_is_not_refused_for_a_name_that_its_quote_lacks(rig, claim, line, place):
    assert rig.submit(claim, standing(line, **place)).outcome in ("created", "doubted")


# In other languages.


@pytest.mark.parametrize("state", ["nicht aktiviert", "abgeschaltet"])
def test_a_german_negation_is_asked_about(rig, state):
    on, off = "Der Nachtlauf ist aktiviert.", f"Der Nachtlauf ist {state}."
    rig.add(on)
    request = rig.submit(off, said(off))
    assert [(q.fact, q.claim) for q in request.questions] == [(on, off)]
    assert rig.texts("all") == [on, off]


def test_a_spanish_correction_replaces_the_fact_that_it_names(rig):
    was, now = "La copia se hace cada noche.", "La copia se hace cada semana."
    assert rig.submit(now, said(now), corrects=rig.add(was)).outcome == "corrected"
    assert rig.texts("all") == [now]


def test_only_the_part_that_lacks_a_date_is_refused(rig):
    parts = ("Billing uses Postgres.", "The certificate expires tomorrow.")
    both, undated = " ".join(parts), ClaimAnswer(kind="undated", parts=parts, judge="scripted")
    rig.break_judge(lambda q: undated if q == CheckClaim(both) else None)
    assert [part.outcome for part in rig.submit(both, said(both)).parts] == ["created", "rejected"]
    assert "give the date" in rig.submit(both, said(both), whole=True).reason


def test_two_runs_of_one_command_both_stay(rig):
    for threads in (8, 32):
        output = quote(f"crawler benchmarked with {threads} threads", "make bench", "command")
        rig.add(f"The crawler was benchmarked with {threads} threads.", output)
    assert (len(rig.texts()), rig.questions()) == (2, [])
