"""The real Dockerfile and Compose file, from empty volumes. See Tests in CONTRIBUTING.md."""

import json

import anyio
import httpx2
import pytest

from compose import COMMAND, SERVICES, Project, docker
from mcp_rig import connected
from rig import wait_until
from wikifact.own_gateway import Gateway
from wikifact_cli import demo

pytestmark = [
    pytest.mark.skipif(not COMMAND, reason="set WIKIFACT_TEST_COMPOSE='docker compose' to run it"),
    # The image is built, and the models are downloaded.
    pytest.mark.timeout(3600),
]


@pytest.fixture(scope="module")
def project():
    project = Project()
    try:
        project.up()
        yield project
    finally:
        project.remove()


def gateway(project):
    return Gateway(project.url, project.execute("gateway", "wikifact", "token", "show").strip())


@pytest.fixture
def rest(project):
    base, headers = f"{project.url}/api/v1/", gateway(project).headers
    with httpx2.Client(base_url=base, headers=headers, trust_env=False, timeout=90) as client:
        yield client


def tool(project, name, **arguments):
    async def call():
        async with connected(gateway(project)) as client:
            return await client.call_tool(name, arguments)

    result = anyio.run(call)
    assert not result.is_error, result.content
    return result.content[0].text


def submit(project, wiki, claim, evidence):
    text = tool(project, "submit", wiki=wiki, claim=claim, evidence=[evidence])
    while text.split()[1] in ("queued", "judging"):
        text = tool(project, "get_request", wiki=wiki, id=text.split()[0])
    return text


def states(project, wiki, claim):
    return submit(project, wiki, claim, {"kind": "user", "ref": "chat", "text": claim})


def test_the_first_start_plays_the_demo_on_a_copy(project, rest):
    wait_until(lambda: "That was a copy" in project.run("logs", "demo"), seconds=300)
    assert "] corrected" in project.run("logs", "demo")
    assert [wiki["name"] for wiki in rest.get("wikis").json()["wikis"]] == ["demo"]
    project.run("up", "--detach", "--wait")


def test_an_mcp_client_corrects_the_demo_wiki(project):
    def best_hit():
        return tool(project, "search", wiki="demo", query="gateway default port", limit=1)

    wait_until(lambda: demo.STALE in best_hit())
    claim, cited = demo.correction()
    evidence = cited.model_dump(include={"kind", "ref", "text"})
    assert "] corrected" in submit(project, "demo", claim, evidence)
    assert claim in best_hit()


def test_no_process_runs_as_root(project):
    found = project.containers()
    assert all(one["Config"]["User"] not in ("", "0", "root") for one in found.values())
    for name in SERVICES:
        _header, *processes = docker("top", found[name]["Id"], "-o", "uid,pid").splitlines()
        assert processes
        assert "0" not in {line.split()[0] for line in processes}


def test_only_the_gateway_and_the_console_are_published_and_on_loopback(project):
    published = {
        (name, binding["HostIp"], int(binding["HostPort"]))
        for name, one in project.containers().items()
        for bindings in (one["NetworkSettings"]["Ports"] or {}).values()
        for binding in bindings or ()
    }
    assert published == {
        ("gateway", "127.0.0.1", project.port),
        ("console", "127.0.0.1", project.console_port),
    }
    page = httpx2.get(
        f"{project.url}/console/", follow_redirects=True, timeout=120, trust_env=False
    )
    assert (page.status_code, page.url.port) == (200, project.console_port)


def test_both_servers_want_a_password_that_docker_does_not_show(project):
    assert "NOAUTH" in project.attempt("exec", "-T", "redis", "redis-cli", "ping").stdout
    login = project.attempt("exec", "-T", "postgres", "psql", "-wh", "postgres", "-U", "wikifact")
    assert "no password supplied" in login.stderr
    shown = json.dumps(project.containers()) + project.run("logs")
    for server in ("postgres", "redis"):
        assert project.execute(server, "cat", f"/passwords/{server}") not in shown


def test_the_image_has_no_cuda_libraries(project):
    check = "import onnxruntime, torch; print(torch.version.cuda)"
    assert project.execute("worker", "python", "-c", check).strip() == "None"


def test_every_killed_container_comes_back(project):
    before = project.containers()
    for name in SERVICES:
        # Not `docker kill`, which Docker takes for a deliberate stop. The server is init's first
        # child, and its death may end this command too.
        kill = "read server _ </proc/1/task/1/children; kill -KILL $server"
        project.attempt("exec", "-T", name, "sh", "-c", kill)

    def all_restarted():
        now = project.containers()
        return all(now[name]["RestartCount"] > before[name]["RestartCount"] for name in SERVICES)

    wait_until(all_restarted)
    project.wait_until_healthy()
    assert "] created" in states(project, "killed", "The backup job runs at 03:00 UTC.")


def test_a_hung_postgresql_or_redis_comes_back(project):
    before = project.containers()
    pid_files = {"postgres": "$PGDATA/postmaster.pid", "redis": "/tmp/redis.pid"}
    for name, file in pid_files.items():
        project.execute(name, "sh", "-c", f'kill -STOP "$(head -n 1 "{file}")"')

    def both_restarted():
        now = project.containers()
        return all(now[name]["RestartCount"] > before[name]["RestartCount"] for name in pid_files)

    wait_until(both_restarted, seconds=300)
    project.wait_until_healthy()
    assert "] created" in states(project, "hung", "The reports are sent on Mondays.")


def test_down_and_up_keep_data_passwords_and_models_and_seed_no_second_demo(project, rest):
    claim = "The invoices are stored in the billing database."
    assert "] created" in states(project, "kept", claim)
    assert rest.delete("wikis/demo").status_code == 200
    passwords = project.execute("gateway", "cat", "/passwords/postgres", "/passwords/redis")
    project.run("down")
    project.variables["HF_HUB_OFFLINE"] = "1"
    project.up()
    assert project.execute("gateway", "cat", "/passwords/postgres", "/passwords/redis") == passwords
    assert claim in tool(project, "search", wiki="kept", query="invoices")
    assert "demo" not in [wiki["name"] for wiki in rest.get("wikis").json()["wikis"]]


def test_the_first_start_makes_a_token_and_says_how_to_get_it(project):
    assert httpx2.get(f"{project.url}/api/v1/wikis", trust_env=False).status_code == 401
    logs, token = project.run("logs"), gateway(project).token
    assert "docker compose exec gateway wikifact token show" in logs
    assert token not in logs + json.dumps(project.containers())
    assert project.execute("console", "cat", "/wikifact/token").strip() == token


def test_commands_in_the_gateway_reach_the_database(project, rest):
    token = project.execute("gateway", "wikifact", "token", "create", "ci", "--role", "admin")
    try:
        signed = rest.get("wikis", headers={"Authorization": f"Bearer {token.strip()}"})
        assert signed.status_code == 200
    finally:
        project.execute("gateway", "wikifact", "token", "revoke", "ci")


def test_a_backup_made_in_the_gateway_restores_a_sound_installation(project, rest):
    claim = "The staging cluster has three nodes."
    assert "] created" in states(project, "saved", claim)
    project.execute("gateway", "wikifact", "backup", "saved.backup")
    assert rest.delete("wikis/saved").status_code == 200
    project.execute("gateway", "wikifact", "restore", "--replace", "saved.backup")
    assert claim in tool(project, "search", wiki="saved", query="staging cluster")
    assert json.loads(project.execute("gateway", "wikifact", "doctor", "--json"))["ok"]
