"""Reports the check, merges, and deletes merged branches. Written by `wikifact pages workflows`.

It runs with write rights, so it uses the standard library alone and installs nothing.
"""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

BRANCHES = "agent-edit/"
_WORKFLOWS = "github-actions[bot]"
_PAGE_SIZE = 100
# A page, or an entry in the index of facts. Not a working note, and not the rules.
_PAGE = re.compile(r"([^._/][^/]*/)*[^._/][^/]*\.[mM][dD]|\.wikifact/facts/f_[0-9a-z]+\.json")
# GitHub takes no auto-merge for a pull request that has nothing left to wait for, and has none at
# all for a private repository on a free account.
_NO_AUTO_MERGE = re.compile(
    r"(clean|unstable|has_hooks) status|auto.merge is not allowed|branch rules not configured",
    re.IGNORECASE,
)
_ENABLE = """mutation($id: ID!, $head: GitObjectID!) {
  enablePullRequestAutoMerge(
    input: {pullRequestId: $id, expectedHeadOid: $head, mergeMethod: SQUASH}
  ) { clientMutationId }
}"""
_DISABLE = """mutation($id: ID!) {
  disablePullRequestAutoMerge(input: {pullRequestId: $id}) { clientMutationId }
}"""


class Refused(Exception):
    pass


def begin() -> str:
    """Finds the pull request whose signal has ended, holds it, and names it to the later jobs."""
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if not (pull := _pull_of(event["workflow_run"])):
        return "No pull request is open for this branch."
    said = hold(pull)
    report(pull, "pending", "Checking the pages")
    state = {
        "number": pull["number"],
        "head": {"sha": pull["head"]["sha"]},
        "base": {"ref": pull["base"]["ref"]},
    }
    with Path(os.environ["GITHUB_OUTPUT"]).open("a") as outputs:
        outputs.write(f"pull={json.dumps(state)}\n")
    return said


def finish() -> str:
    checked = json.loads(os.environ["PULL"])
    if os.environ["RESULT"] != "success":
        report(checked, "failure", "The check of the pages did not pass")
        return "The check did not pass."
    report(checked, "success", "The check of the pages passed")
    return merge(checked)


def _pull_of(run: Any) -> Any:
    """As it is now, since signals may end out of order. The event names none for a fork."""
    if not (source := run["head_repository"]):
        return None
    head = quote(f"{source['owner']['login']}:{run['head_branch']}", safe=":/")
    pulls = listed(f"/pulls?state=open&head={head}&")
    pulls = [pull for pull in pulls if (pull["head"]["repo"] or {}).get("id") == source["id"]]
    # A commit has one status, so it is that of the pull request which could merge by itself.
    pulls.sort(key=lambda pull: pull["base"]["ref"] != pull["base"]["repo"]["default_branch"])
    return pulls[0] if pulls else None


def report(pull: Any, state: str, description: str) -> None:
    """GitHub shows this workflow's jobs on the default branch, not on the pull request."""
    run = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}"
    status = {"context": "check", "state": state, "description": description}
    status["target_url"] = run.format_map(os.environ)
    rest("POST", f"/statuses/{pull['head']['sha']}", status)


def hold(pull: Any) -> str:
    """Auto-merge outlives a push. What a person turned on, or another workflow for a bot, stays."""
    now = rest("GET", f"/pulls/{pull['number']}")
    by = (now["auto_merge"] or {}).get("enabled_by") or {}
    if by.get("login") != _WORKFLOWS or not _by_an_owner(now):
        return "This workflow has not turned auto-merge on."
    graphql(_DISABLE, id=now["node_id"])
    return "Auto-merge is off."


def merge(checked: Any) -> str:
    """`checked` is the pull request as it was when it passed the check."""
    path, head = f"/pulls/{checked['number']}", checked["head"]["sha"]
    files = listed(f"{path}/files?")
    # After the files, so that a push while they were listed shows as a moved head.
    pull = rest("GET", path)
    if why := objection(pull, checked, files):
        return f"No auto-merge: {why}. {hold(checked)}"
    try:
        graphql(_ENABLE, id=pull["node_id"], head=head)
    except Refused as refusal:
        if not _NO_AUTO_MERGE.search(str(refusal)):
            raise
        rest("PUT", f"{path}/merge", {"merge_method": "squash", "sha": head})
        _delete_if_merged(pull["head"]["ref"], head)
        return f"Merged {head}."
    return f"Auto-merge is on for {head}."


def objection(pull: Any, checked: Any, files: list[Any]) -> str | None:
    home, folder = pull["base"]["repo"], os.environ["FOLDER"] + "/"
    paths = [f[name] for f in files for name in ("filename", "previous_filename") if f.get(name)]
    faults = {
        "it is not open": pull["state"] != "open",
        "it is a draft": pull["draft"],
        "its author is not the owner": not _by_an_owner(pull),
        "it comes from a fork": (pull["head"]["repo"] or {}).get("id") != home["id"],
        "its base is not the default branch": pull["base"]["ref"] != home["default_branch"],
        "its head has moved since the check": pull["head"]["sha"] != checked["head"]["sha"],
        "its base has changed since the check": pull["base"]["ref"] != checked["base"]["ref"],
        "it changes nothing": not files,
        # GitHub lists at most 3,000.
        "not all of its files are listed": len(files) != pull["changed_files"],
        "it touches more than pages": not all(
            path.startswith(folder) and _PAGE.fullmatch(path, len(folder)) for path in paths
        ),
    }
    return next((fault for fault, found in faults.items() if found), None)


def cleanup() -> str:
    # This list is not paged.
    refs = rest("GET", f"/git/matching-refs/heads/{BRANCHES}")
    deleted = [
        _delete_if_merged(ref["ref"].removeprefix("refs/heads/"), ref["object"]["sha"])
        for ref in refs
    ]
    return f"Deleted {sum(deleted)} of {len(refs)} branches."


def _delete_if_merged(branch: str, sha: str) -> bool:
    """Not one with later commits, or one that an open pull request still needs."""
    if not branch.startswith(BRANCHES):
        return False
    owner, name = os.environ["GITHUB_REPOSITORY"].partition("/")[0], quote(branch)
    pulls = listed(f"/pulls?state=all&head={owner}:{name}&")
    merged = any(pull["merged_at"] and pull["head"]["sha"] == sha for pull in pulls)
    if not merged or any(pull["state"] == "open" for pull in pulls):
        return False
    if listed(f"/pulls?state=open&base={name}&"):
        return False
    try:
        rest("DELETE", f"/git/refs/heads/{name}")
    except Refused as refusal:
        # The repository's own setting may have deleted it first.
        if "does not exist" not in str(refusal):
            raise
    return True


def _by_an_owner(pull: Any) -> bool:
    owners = os.environ.get("OWNERS") or pull["base"]["repo"]["owner"]["login"]
    return pull["user"]["login"].lower() in owners.lower().split()


def listed(path: str) -> list[Any]:
    found: list[Any] = []
    while True:
        page = rest("GET", f"{path}per_page={_PAGE_SIZE}&page={len(found) // _PAGE_SIZE + 1}")
        found += page
        if len(page) < _PAGE_SIZE:
            return found


def rest(method: str, path: str, body: object = None) -> Any:
    repository = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}"
    return _call(method, repository + path, body)


def graphql(query: str, **variables: str) -> None:
    body = {"query": query, "variables": variables}
    # A refusal comes with the status 200.
    if errors := _call("POST", os.environ["GITHUB_GRAPHQL_URL"], body).get("errors"):
        raise Refused("; ".join(error["message"] for error in errors))


def _call(method: str, url: str, body: object) -> Any:
    headers = {
        "Accept": "application/vnd.github+json",
        "Content-Type": "application/json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    data = None if body is None else json.dumps(body).encode()
    request = Request(url, data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['GITHUB_TOKEN']}")
    try:
        with urlopen(request, timeout=30) as response:
            return json.loads(response.read() or "null")
    except HTTPError as error:
        raise Refused(f"{error.code} {error.read(500).decode(errors='replace')}") from None


if __name__ == "__main__":
    try:
        print({"hold": begin, "merge": finish, "cleanup": cleanup}[sys.argv[1]]())
    except (Refused, OSError) as failure:
        sys.exit(f"GitHub did not do it: {' '.join(str(failure).split())}")
