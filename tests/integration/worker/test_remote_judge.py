"""The model judge through the real SDK and HTTP client, against a loopback server."""

import json

import pytest

from model_server import KEY, Fail, Hang, ListedCosts, ModelServer, Raw, Say, cautious
from wikifact.domain.evidence import Evidence
from wikifact.settings import Settings
from wikifact_worker.judges import questions as q
from wikifact_worker.judges.build import build_judge
from wikifact_worker.judges.remote.caller import BROKEN_IN_A_ROW, RATE_STRIKES, STRIKES
from wikifact_worker.judges.remote.judge import EscalatingJudge
from wikifact_worker.judges.settings import JudgeSettings

HAIKU = "claude-haiku-5-5"
LINE = Evidence(kind="file", ref="app.toml:3", text='  # a "note" <b>\n  timeout = 30')
SUPPORT = q.Support("The timeout is 30 s.", (LINE,))
SCOPE = q.MatchScope("The port is 9000.", (q.Candidate("It is red."), q.Candidate("Port 80.")))
CUT_OFF = Say('{"reason": "The li', stop="max_tokens")


def say(sure=True, **fields):
    return Say({"reason": "Because.", **fields, "sure": sure})


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def costs():
    return ListedCosts()


@pytest.fixture(params=["anthropic", "openai"])
def make(request, server, costs):
    def build(**changes):
        chosen = JudgeSettings(**server.settings(request.param, **changes))
        return build_judge(Settings(), chosen, costs)

    return build


@pytest.fixture
def judge(make):
    return make()


def outage(judge, question=SUPPORT):
    with pytest.raises(q.JudgeUnavailable) as raised:
        judge.ask(question)
    return raised.value


@pytest.mark.parametrize("sure", [True, False])
@pytest.mark.parametrize(
    ("question", "shown", "reply", "expected"),
    [
        (q.CheckClaim("C"), {"claim": "C"}, {"kind": "belief", "parts": []}, {"kind": "belief"}),
        (
            q.Support("C", (LINE.model_copy(update={"symbol": "db.timeout", "context": "[db]"}),)),
            {"symbol_1": "db.timeout", "context_1": "[db]", "file_1": LINE.text},
            {"verdict": "supported"},
            {"verdict": "supported"},
        ),
        (
            q.OpenQuestion("relation", "C", (LINE,), ("P",), "F", (LINE,), "-a"),
            {"fact": "F", "fact_file_1": LINE.text, "fact_diff": "-a", "premise_1": "P"},
            {"choice": "Both", "text": "Ignored."},
            {"choice": "both", "text": None},
        ),
        (SCOPE, {"fact_2": "Port 80."}, {"matches": [2, 2]}, {"matches": (1,)}),
        (
            q.Support("C", (LINE,), ("P",)),
            {"source_1": LINE.ref, "file_1": LINE.text, "premise_1": "P", "claim": "C"},
            {"verdict": "Refuted"},
            {"verdict": "refuted"},
        ),
        (
            q.Relate("Old", "New", hinted=True),
            {"existing": "Old", "incoming_correction": "New"},
            {"relation": "CONTRADICT"},
            {"relation": "contradict"},
        ),
        (q.Withdraws("F", "C"), {"fact": "F", "claim": "C"}, {"answer": "yes"}, {"yes": True}),
        (
            q.StillFollows("F", ("P",), (q.PremiseChange("A", "B"), q.PremiseChange("C", None))),
            {"fact": "F", "premise_1": "P", "was_1": "A", "now_1": "B", "withdrawn_2": "C"},
            {"answer": "no"},
            {"yes": False},
        ),
        (q.Answers("Q", "F"), {"query": "Q", "fact": "F"}, {"answer": "Yes"}, {"yes": True}),
        (q.Reword("C", "E"), {"claim": "C", "existing": "E"}, {"text": "T"}, {"text": "T"}),
    ],
)
def test_every_question_is_shown_as_data_and_answered(
    judge, server, question, shown, reply, expected, sure
):
    server.script(Say(reply | {"sure": sure}) if question.name == "draft" else say(sure, **reply))
    answer = vars(judge.ask(question))
    assert (expected | {"sure": sure, "judge": HAIKU}).items() <= answer.items()
    [request] = server.received
    assert shown.items() <= request.blocks.items()
    assert set(request.schema["required"]) == set(request.schema["properties"])
    assert all(f'"{field}"' in request.system for field in request.schema["properties"])


def test_only_a_sure_split_is_made(judge, server):
    server.script(*(say(sure, kind="compound", parts=["A.", " B."]) for sure in (True, False)))
    sure, unsure = (judge.ask(q.CheckClaim("A and B.")) for _ in range(2))
    assert (sure.kind, sure.parts) == ("compound", ("A.", "B."))
    assert (unsure.kind, unsure.parts) == ("fact", ())


def test_a_call_is_recorded_at_list_prices(judge, costs):
    judge.ask(SUPPORT)
    [call] = costs.calls
    assert (call.model, call.question) == (HAIKU, "support")
    assert (call.input_tokens, call.output_tokens) == (500, 40)
    assert call.cost_usd == pytest.approx(0.00007)


def test_a_question_can_have_its_own_model_and_effort(make, server, costs):
    judge = make(
        judge_model_for="support=big", judge_effort_for="support=high", judge_prices="big=10/100"
    )
    assert [judge.ask(question).judge for question in (SUPPORT, SCOPE)] == ["big", HAIKU]
    first, second = (request.body for request in server.received)
    if server.received[0].anthropic:
        assert [body["output_config"]["effort"] for body in (first, second)] == ["high", "low"]
    else:
        assert [body.get("reasoning_effort") for body in (first, second)] == ["high", None]
    assert costs.calls[0].cost_usd == pytest.approx(0.009)


def test_nothing_is_asked_when_there_are_no_candidates(judge, server):
    assert judge.ask(q.MatchScope("The port is 9000.", ())).matches == ()
    assert server.received == []


@pytest.mark.parametrize(
    ("question", "broken"),
    [
        (SUPPORT, CUT_OFF),
        (SUPPORT, Say(None, stop="refusal")),
        (SUPPORT, Say(say(verdict="supported").content, stop="refusal")),
        (SUPPORT, Say("{}", stop="schema_enforcement_failed")),
        (SUPPORT, Say(None, stop="model_context_window_exceeded")),
        (SUPPORT, Say("Looks right to me.")),
        (SUPPORT, Say(None)),
        (SUPPORT, say(verdict="probably")),
        (SUPPORT, say(verdict="supported", sure="yes")),
        (SUPPORT, say(verdict="supported", retire=["f1", "f2"])),
        (SCOPE, say(matches=[1, 3])),
        (SCOPE, say(matches=[0])),
        (SCOPE, say(matches=["f1"])),
        (q.CheckClaim("A and B."), say(kind="compound", parts=["A.", "A."])),
        (q.CheckClaim("A and B."), say(kind="compound", parts=["A.", "B\0"])),
        (q.OpenQuestion("support", "C"), say(choice="replaces", text="")),
        (q.OpenQuestion("changed", "C"), say(choice="reword", text="")),
        (q.Reword("C", "E"), Say({"text": " ", "sure": True})),
    ],
)
def test_a_broken_answer_is_retried_once_paid_for_and_not_used(
    judge, server, costs, question, broken
):
    server.default = broken
    answer = judge.ask(question)
    assert answer == question.unanswered(HAIKU, answer.reason)
    assert "no usable answer" in answer.reason
    assert len(server.received) == len(costs.calls) == 2


def test_the_retry_is_told_what_was_wrong(judge, server):
    server.script(say(matches=[7]), say(matches=[2]))
    assert judge.ask(SCOPE).matches == (1,)
    assert "matches: Input should be less than or equal to 2" in server.received[1].user


@pytest.mark.parametrize(
    ("failure", "told"),
    [
        (Fail(400, "You have reached your specified usage limits."), "specified usage limits"),
        (Fail(401, f"The key {KEY} is wrong."), "WIKIFACT_JUDGE_API_KEY"),
        (Fail(402), "Add credit"),
        (Fail(403), "may use this model"),
        (Fail(404, "No such model."), "WIKIFACT_JUDGE_MODEL"),
        (Fail(429), "rate limit"),
        (Fail(429, code="enforced_spend_limit_reached"), "spend limit"),
        (Fail(500), "answered 500"),
        (Fail(529, "Overloaded"), "Overloaded"),
        (Raw("<h1>Bad\0 gateway</h1>" * 500, 502), "Bad gateway"),
        (Raw("", 307, {"location": "/elsewhere"}), "WIKIFACT_JUDGE_URL"),
        (Raw("<html>Sign in</html>"), "WIKIFACT_JUDGE_URL"),
        (Raw("{}"), "is not a reply"),
    ],
)
def test_an_outage_names_its_cause_and_passes(judge, server, failure, told):
    server.default = failure
    cause = outage(judge)
    assert told in str(cause)
    assert KEY not in str(cause)
    assert len(str(cause)) < 400
    assert 1 <= cause.retry_seconds <= 300
    assert len(server.received) <= 2
    server.default = cautious
    assert judge.ask(SUPPORT).verdict == "supported"


@pytest.mark.parametrize("status", [400, 429, 500])
def test_a_long_outage_never_turns_into_an_answer(judge, server, costs, status):
    server.default = Fail(status)
    waits = [outage(judge).retry_seconds for _ in range(12)]
    assert waits == sorted(waits)
    assert (waits[0], waits[-1]) == (2, 300)
    assert costs.calls == []


@pytest.mark.parametrize(("asked", "waited"), [("7", 7), ("86400", 300)])
def test_retry_after_is_passed_on_within_a_bound(judge, server, asked, waited):
    server.script(Fail(429, headers={"retry-after": asked}))
    assert outage(judge).retry_seconds == waited


def test_a_server_that_is_down_is_an_outage_that_costs_nothing(judge, server, costs):
    server.__exit__()
    assert "did not answer" in str(outage(judge))
    assert costs.calls == []


def test_a_timeout_is_charged_as_if_the_model_had_used_its_whole_allowance(make, server, costs):
    server.default = Hang()
    assert "WIKIFACT_JUDGE_TIMEOUT_SECONDS" in str(outage(make(judge_timeout_seconds=0.5)))
    assert costs.calls[0].output_tokens >= 1_500


@pytest.mark.parametrize(
    ("status", "waits"), [(400, 0), (413, 0), (500, STRIKES - 1), (429, RATE_STRIKES - 1)]
)
def test_a_prompt_that_always_fails_does_not_block_the_queue(judge, server, status, waits):
    server.default = lambda r: Fail(status, "Too long.") if LINE.text in r.user else cautious(r)
    for _ in range(waits):
        outage(judge)
    answer = judge.ask(SUPPORT)
    assert not answer.sure
    assert "Too long." in answer.reason
    assert judge.ask(SCOPE).sure


def test_a_passing_400_is_not_blamed_on_the_prompt(judge, server):
    server.script(Fail(400))
    assert judge.ask(SUPPORT).verdict == "supported"


def test_a_rerun_after_a_rate_limit_does_not_pay_again_for_earlier_answers(judge, server):
    server.script(cautious, Fail(429))
    first = judge.ask(SCOPE)
    outage(judge)
    assert judge.ask(SCOPE) == first
    judge.ask(SUPPORT)
    assert [r.question for r in server.received] == ["scope_match", "support", "support"]


def test_the_daily_cap_is_checked_before_each_call_even_a_retry(make, server, costs):
    judge = make(daily_cap_usd=0.0001)
    server.script(cautious, CUT_OFF)
    judge.ask(SCOPE)
    assert "WIKIFACT_DAILY_CAP_USD" in str(outage(judge))
    assert len(server.received) == 2
    costs.calls.clear()
    assert judge.ask(SUPPORT).sure


def test_a_served_model_needs_no_key_and_is_free_of_the_cap(server, costs):
    chosen = server.settings("openai", judge_api_key=None, judge_model="own", daily_cap_usd=0)
    assert build_judge(Settings(), JudgeSettings(**chosen), costs).ask(SUPPORT).sure
    assert "authorization" not in server.received[0].headers
    assert (costs.calls[0].input_tokens, costs.calls[0].cost_usd) == (500, 0)


def test_tokens_are_estimated_when_a_server_reports_none(server, costs):
    message = {"content": json.dumps(say(verdict="supported").content)}
    server.script(Raw(json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]})))
    build_judge(Settings(), JudgeSettings(**server.settings("openai")), costs).ask(SUPPORT)
    assert costs.calls[0].input_tokens > 400


def test_a_model_that_stays_broken_is_probed_ever_more_rarely(judge, server):
    now = [0.0]
    judge._caller._clock = lambda: now[0]
    server.default = CUT_OFF
    for _ in range(BROKEN_IN_A_ROW):
        assert not judge.ask(SUPPORT).sure
    server.received.clear()
    while now[0] < 3600:
        assert "keeps giving unusable answers" in str(outage(judge))
        now[0] += 5
    assert len(server.received) < 10
    server.default = cautious
    now[0] += 900
    assert judge.ask(SUPPORT).sure


def test_a_run_of_refused_prompts_does_not_stop_a_working_model(judge, server):
    server.default = lambda r: Say(None, stop="refusal") if LINE.text in r.user else cautious(r)
    assert not any(judge.ask(SUPPORT).sure for _ in range(2 * BROKEN_IN_A_ROW + 1))
    assert judge.ask(SCOPE).sure


def test_the_sdks_own_variables_and_profiles_have_no_effect(make, server, monkeypatch, tmp_path):
    (tmp_path / "configs").mkdir()
    (tmp_path / "configs" / "stray.json").write_text("not even JSON")
    with ModelServer() as elsewhere:
        for name, value in {
            "ANTHROPIC_API_KEY": "stray",
            "ANTHROPIC_AUTH_TOKEN": "stray",
            "ANTHROPIC_BASE_URL": elsewhere.url,
            "ANTHROPIC_CONFIG_DIR": str(tmp_path),
            "ANTHROPIC_PROFILE": "stray",
            "ANTHROPIC_CUSTOM_HEADERS": "Authorization: Bearer stray\nX-Api-Key: stray",
            "HTTP_PROXY": elsewhere.url,
            "http_proxy": elsewhere.url,
            "NO_PROXY": "",
            "no_proxy": "",
        }.items():
            monkeypatch.setenv(name, value)
        assert make().ask(SUPPORT).sure
    assert elsewhere.received == []
    [request] = server.received
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert "stray" not in str(request.headers)


def test_the_default_address_is_not_taken_from_the_environment(server, costs, monkeypatch):
    with ModelServer() as elsewhere:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", elsewhere.url)
        monkeypatch.setattr("wikifact_worker.judges.remote.connect.ANTHROPIC_URL", server.url)
        chosen = JudgeSettings(judge="model", judge_api_key=KEY)
        assert build_judge(Settings(), chosen, costs).ask(SUPPORT).judge == HAIKU
    assert (len(server.received), elsewhere.received) == (1, [])


class UnsureOfSupport:
    def ask(self, question):
        if question is SCOPE:
            return q.ScopeAnswer(matches=(1,), judge="local")
        return q.SupportAnswer(verdict="refuted", score=0.3, judge="local", sure=False)


def test_only_unsure_answers_are_escalated(judge, server):
    escalating = EscalatingJudge(UnsureOfSupport(), judge)
    assert [escalating.ask(question).judge for question in (SCOPE, SUPPORT)] == ["local", HAIKU]
    assert len(server.received) == 1


def test_escalation_keeps_the_local_answer_when_the_models_is_broken(judge, server):
    server.default = CUT_OFF
    answer = EscalatingJudge(UnsureOfSupport(), judge).ask(SUPPORT)
    assert (answer.judge, answer.verdict, answer.sure) == ("local", "refuted", False)


def test_escalation_judges_locally_through_an_outage_and_then_resumes(judge, server):
    now = [0.0]
    escalating = EscalatingJudge(UnsureOfSupport(), judge, clock=lambda: now[0])
    server.script(Fail(429, headers={"retry-after": "60"}))
    for _ in range(3):
        answer = escalating.ask(SUPPORT)
        assert (answer.judge, answer.sure) == ("local", False)
        assert "rate limit" in answer.reason
    assert len(server.received) == 1
    assert "rate limit" in escalating.outage
    now[0] = 60
    assert (escalating.ask(SUPPORT).judge, escalating.outage) == (HAIKU, None)


def test_escalate_mode_sends_the_model_what_the_real_local_judge_cannot_read(server, costs):
    chosen = JudgeSettings(**server.settings(judge="escalate"))
    judge = build_judge(Settings(), chosen, costs)
    said = Evidence(kind="user", ref="chat", text="ไม่ปล่อยระบบขึ้นใช้งานจริงในวันศุกร์")
    stated = Evidence(kind="document", ref="README.md", text=SUPPORT.claim)
    assert judge.ask(q.Support(SUPPORT.claim, (stated,))).judge != HAIKU
    assert judge.ask(q.Support("Deploys are not allowed on Fridays.", (said,))).judge == HAIKU
    assert len(server.received) == 1


def each_line(request):
    lines = [line for line in request.blocks["text"].split("\n") if line.startswith("Job")]
    return Say({"claims": [{"quote": line, "claim": line} for line in lines], "sure": True})


def long_document():
    jobs = [f"Job {number} runs at night on the second worker." for number in range(600)]
    return jobs, q.ListClaims("jobs.md", "# Cron\n\n## Nightly\n\n" + "\n".join(jobs))


def test_one_call_lists_a_documents_claims(judge, server):
    listed = {"quote": "Port: 80", "claim": "The API's port is 80."}
    server.script(Say({"claims": [listed], "sure": True}))
    answer = judge.ask(q.ListClaims("api.md", "# API\n\nPort: 80"))
    assert (answer.claims, answer.sure) == ((("The API's port is 80.", "Port: 80"),), True)
    [request] = server.received
    assert request.blocks == {"document": "api.md", "text": "# API\n\nPort: 80"}


def test_the_allowance_for_a_list_grows_with_the_document(judge, server):
    judge.ask(q.ListClaims("api.md", "Port: 80"))
    judge.ask(long_document()[1])
    short, full = server.received[:2]
    assert short.allowance < 5_000 < 10_000 < full.allowance


def test_a_long_document_is_sent_whole_in_sections_that_know_their_headings(judge, server):
    server.default = each_line
    jobs, question = long_document()
    assert [claim for claim, _ in judge.ask(question).claims] == jobs
    assert "".join(request.blocks["text"] for request in server.received) == question.text
    assert server.received[-1].blocks["headings"] == "# Cron\n## Nightly"


@pytest.mark.parametrize("bad", [CUT_OFF, Say({"claims": [], "sure": False})])
def test_one_unread_section_leaves_no_partial_list(judge, server, bad):
    server.script(each_line, bad, bad)
    answer = judge.ask(long_document()[1])
    assert (answer.claims, answer.sure) == ((), False)


def test_sections_answered_before_a_rate_limit_are_not_paid_for_again(judge, server):
    server.default = each_line
    server.script(each_line, each_line, Fail(429))
    jobs, question = long_document()
    outage(judge, question)
    assert len(judge.ask(question).claims) == len(jobs)
    texts = [request.blocks["text"] for request in server.received]
    assert len(texts) == len(set(texts)) + 1


def test_escalation_has_only_the_model_list_claims(judge, server):
    server.script(each_line, Fail(429))
    escalating = EscalatingJudge(None, judge)
    question = q.ListClaims("jobs.md", "Job 1 runs at night.")
    assert escalating.ask(question).claims == (("Job 1 runs at night.",) * 2,)
    assert not escalating.ask(question).sure
