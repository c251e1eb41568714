"""A loopback stand-in for one GitHub repository, written from GitHub's API documentation.

It keeps its objects in memory, and only a blob has the sha that git would give it.
It does not run workflows, or enforce branch protection.
"""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

TOKEN = "made-up-7Hq2-for-the-stand-in"
OWNER, REPOSITORY = "acme", "acme/handbook"
BOT = {"login": "github-actions[bot]"}


class Refusal(Exception):
    def __init__(self, code, message, headers=(), **more):
        self.answer = (code, {"message": message, **more}, dict(headers))


def _sha(kind, data):
    return hashlib.sha1(b"%b %d\0%b" % (kind, len(data), data)).hexdigest()


class Git:
    """A tree is kept flat, as the mode and blob of each path."""

    def __init__(self):
        self.blobs, self.trees, self.commits, self.refs = {}, {}, {}, {}

    def blob(self, content):
        data = content.encode() if isinstance(content, str) else content
        self.blobs[sha := _sha(b"blob", data)] = data
        return sha

    def tree(self, flat):
        self.trees[sha := _sha(b"tree", json.dumps(flat, sort_keys=True).encode())] = flat
        return sha

    def commit(self, tree, parents, message):
        made = {"tree": {"sha": tree}, "parents": parents, "message": message}
        self.commits[sha := _sha(b"commit", f"{made}{len(self.commits)}".encode())] = made
        return sha

    def flat(self, commit):
        return dict(self.trees[self.commits[commit]["tree"]["sha"]]) if commit else {}

    def entries(self, tree, recursive):
        folders = {}
        for path, (mode, sha) in self.trees[tree].items():
            if "/" in path:
                folders.setdefault(path.split("/")[0], {})[path.split("/", 1)[1]] = (mode, sha)
            else:
                size = len(self.blobs[sha])
                yield {"path": path, "mode": mode, "type": "blob", "sha": sha, "size": size}
        for name, flat in folders.items():
            yield {"path": name, "mode": "040000", "type": "tree", "sha": self.tree(flat)}
            for entry in self.entries(self.tree(flat), True) if recursive else ():
                yield {**entry, "path": f"{name}/{entry['path']}"}

    def push(self, files, branch="main", mode="100644", message="A push"):
        """None deletes a file."""
        parent = self.refs.get(branch) or self.refs.get("main")
        flat = self.flat(parent)
        for path, content in files.items():
            flat[path] = None if content is None else (mode, self.blob(content))
        tree = self.tree({path: entry for path, entry in flat.items() if entry})
        self.refs[branch] = self.commit(tree, [parent] if parent else [], message)

    def files(self, branch="main"):
        return {path: self.blobs[sha] for path, (_, sha) in self.flat(self.refs[branch]).items()}


class GitHub(Git):
    def __init__(self, repository=REPOSITORY):
        super().__init__()
        self.repository, self.pulls, self.labels = repository, {}, set()
        self.about = {
            "id": 1,
            "owner": {"login": OWNER},
            "default_branch": "main",
            "private": True,
            "permissions": {"push": True},
        }
        # Each call's method, path and status.
        self.calls = []
        # By a pattern of "METHOD path": a function that runs before, or after, the call.
        self.before, self.after = {}, {}
        self.tree_limit, self.files_limit = 100_000, 3_000
        self.waits_for_checks = True
        # What GitHub says where there is no auto-merge.
        self.no_auto_merge = None
        # Each one's commit, context and state.
        self.statuses = []
        self._lock = threading.RLock()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, pattern, code=500, message="Server Error", done=False, **headers):
        """With `done`, the call takes effect and only its answer is lost."""

        def refuse():
            raise Refusal(code, message, {n.replace("_", "-"): v for n, v in headers.items()})

        (self.after if done else self.before)[pattern] = refuse

    def open_pull(self, branch, **fields):
        number = len(self.pulls) + 1
        self.pulls[number] = {
            "number": number,
            "node_id": f"PR_{number}",
            "html_url": f"{self.url}/{self.repository}/pull/{number}",
            "state": "open",
            "draft": False,
            "merged": False,
            "merged_at": None,
            "auto_merge": None,
            "labels": [],
            "user": {"login": OWNER},
            "head": {"ref": branch, "repo": self.about},
            "base": {"ref": "main", "repo": self.about},
            "fork_point": self.refs["main"],
            **fields,
        }
        return self.pull(number)

    def pull(self, number):
        pull = self.pulls[number]
        if pull["state"] == "open":
            pull["head"]["sha"] = self.refs[pull["head"]["ref"]]
        return json.loads(json.dumps({**pull, "changed_files": len(self.changed(number))}))

    def changed(self, number):
        old, new = self._sides(number)
        gone = {entry: path for path, entry in old.items() if path not in new}
        files = []
        for path, entry in new.items():
            if path not in old and entry in gone:
                files.append({"filename": path, "previous_filename": gone.pop(entry)})
            elif old.get(path) != entry:
                files.append({"filename": path})
        renamed = {file.get("previous_filename") for file in files}
        files += [{"filename": path} for path in old.keys() - new.keys() - renamed]
        return sorted(files, key=lambda file: file["filename"])

    def merge(self, number):
        """A squash. Two changes to one file count as a conflict."""
        with self._lock:
            self.pull(number)
            (old, new), main = self._sides(number), self.flat(self.refs["main"])
            for path in {*old, *new}:
                if old.get(path) != new.get(path):
                    assert main.get(path) in (old.get(path), new.get(path)), f"{path} conflicts"
                    main[path] = new.get(path)
            tree = self.tree({path: entry for path, entry in main.items() if entry})
            self.refs["main"] = self.commit(tree, [self.refs["main"]], f"Squash (#{number})")
            self.pulls[number].update(state="closed", merged=True, merged_at="2026-01-01T00:00:00Z")

    def _sides(self, number):
        pull = self.pulls[number]
        return self.flat(pull["fork_point"]), self.flat(pull["head"]["sha"])

    def answer(self, method, target, headers, body):
        address = urlsplit(target)
        path = unquote(address.path).removeprefix(f"/repos/{self.repository}")
        with self._lock:
            try:
                if headers["Authorization"] != f"Bearer {TOKEN}":
                    raise Refusal(401, "Bad credentials")
                self._hooks(self.before, f"{method} {path}")
                code, value = self._route(method, path, dict(parse_qsl(address.query)), body)
                self._hooks(self.after, f"{method} {path}")
                sent = {"ETag": f'W/"{_sha(b"etag", json.dumps(value).encode())}"'}
                if method == "GET" and headers["If-None-Match"] == sent["ETag"]:
                    code, value = 304, None
            except Refusal as refusal:
                code, value, sent = refusal.answer
            self.calls.append((method, path, code))
        return code, value, sent

    def _hooks(self, hooks, call):
        for pattern, hook in list(hooks.items()):
            if re.fullmatch(pattern, call):
                hook()

    def _route(self, method, path, query, body):
        if path.startswith("/git/") and not self.refs:
            raise Refusal(409, "Git Repository is empty.")
        match [method, *path.split("/")[1:]]:
            case ["GET"]:
                return 200, self.about
            case [_, "git", *rest]:
                return self._git(method, rest, query, body)
            case ["PUT", "contents", *name]:
                self.push({"/".join(name): base64.b64decode(body["content"])})
                return 201, {"commit": {"sha": self.refs["main"]}}
            case [_, "pulls", *rest]:
                return self._pulls(method, rest, query, body)
            case ["GET", "labels", name] if name in self.labels:
                return 200, {"name": name}
            case ["POST", "labels"]:
                if body["name"] in self.labels:
                    errors = [{"resource": "Label", "code": "already_exists", "field": "name"}]
                    raise Refusal(422, "Validation Failed", errors=errors)
                self.labels.add(body["name"])
                return 201, body
            case ["POST", "issues", number, "labels"] if {*body["labels"]} <= self.labels:
                self.pulls[int(number)]["labels"] += body["labels"]
                return 200, [{"name": name} for name in body["labels"]]
            case ["POST", "statuses", sha] if sha in self.commits:
                self.statuses.append((sha, body["context"], body["state"]))
                return 201, body
            case ["POST", "graphql"]:
                problem = self._auto_merge(body["query"], body["variables"])
                return 200, {"errors": [{"message": problem}]} if problem else {"data": {}}
        raise Refusal(404, "Not Found")

    def _git(self, method, parts, query, body):
        name = "/".join(parts[2:])
        match [method, *parts]:
            case ["GET", "ref", "heads", *_] if name in self.refs:
                return 200, self._ref(name)
            case ["GET", "matching-refs", "heads", *_]:
                return 200, [self._ref(ref) for ref in self.refs if ref.startswith(name)]
            case ["GET", "commits", sha]:
                return 200, self.commits[sha]
            case ["GET", "trees", sha]:
                entries = list(self.entries(sha, "recursive" in query))
                cut = len(entries) > self.tree_limit
                return 200, {"sha": sha, "tree": entries[: self.tree_limit], "truncated": cut}
            case ["GET", "blobs", sha]:
                content = base64.encodebytes(self.blobs[sha]).decode()
                return 200, {"content": content, "encoding": "base64"}
            case ["POST", "trees"]:
                flat = dict(self.trees.get(body.get("base_tree"), {}))
                for entry in body["tree"]:
                    if "content" in entry:
                        flat[entry["path"]] = (entry["mode"], self.blob(entry["content"]))
                    elif entry["sha"] is not None or not flat.pop(entry["path"], None):
                        raise Refusal(422, "GitRPC::BadObjectState")
                return 201, {"sha": self.tree(flat)}
            case ["POST", "commits"]:
                return 201, {"sha": self.commit(body["tree"], body["parents"], body["message"])}
            case ["POST", "refs"]:
                if (name := body["ref"].removeprefix("refs/heads/")) in self.refs:
                    raise Refusal(422, "Reference already exists")
                if re.search(r"[ ~^:?*\[\\]|\.\.|//|\.lock$", name):
                    raise Refusal(422, f"{body['ref']} is not a valid ref name.")
                self.refs[name] = body["sha"]
                return 201, self._ref(name)
            case ["DELETE", "refs", "heads", *_]:
                if not self.refs.pop(name, None):
                    raise Refusal(422, "Reference does not exist")
                for pull in self.pulls.values():
                    if name in (pull["head"]["ref"], pull["base"]["ref"]):
                        pull["state"] = "closed"
                return 204, None
        raise Refusal(404, "Not Found")

    def _ref(self, name):
        return {"ref": f"refs/heads/{name}", "object": {"type": "commit", "sha": self.refs[name]}}

    def _pulls(self, method, parts, query, body):
        match [method, *parts]:
            case ["POST"]:
                base = {"ref": body["base"], "repo": self.about}
                return 201, self.open_pull(
                    body["head"], title=body["title"], body=body["body"], base=base
                )
            case ["GET"]:
                found = [
                    pull
                    for pull in map(self.pull, self.pulls)
                    if query.get("state", "open") in ("all", pull["state"])
                    and query.get("head") in (None, _label(pull["head"]))
                    and query.get("base") in (None, pull["base"]["ref"])
                ]
                return 200, _paged(found, query)
            case ["GET", number]:
                return 200, self.pull(int(number))
            case ["GET", number, "files"]:
                self.pull(int(number))
                return 200, _paged(self.changed(int(number))[: self.files_limit], query)
            case ["PUT", number, "merge"]:
                head = self.pull(int(number))["head"]["sha"]
                if body.get("sha", head) != head:
                    raise Refusal(409, "Head branch was modified. Review and try the merge again.")
                self.merge(int(number))
                self.pulls[int(number)]["merge_method"] = body.get("merge_method", "merge")
                return 200, {"merged": True}
        raise Refusal(404, "Not Found")

    def _auto_merge(self, mutation, variables):
        number = int(variables["id"].removeprefix("PR_"))
        head, pull = self.pull(number)["head"]["sha"], self.pulls[number]
        if "disablePullRequestAutoMerge" in mutation:
            pull["auto_merge"] = None
        elif self.no_auto_merge:
            return self.no_auto_merge
        elif "expectedHeadOid: $head" in mutation and variables["head"] != head:
            return "Head branch was modified"
        elif not self.waits_for_checks:
            return "Pull request Pull request is in clean status"
        else:
            method = "squash" if "mergeMethod: SQUASH" in mutation else "merge"
            pull["auto_merge"] = {"enabled_by": BOT, "merge_method": method}
        return None


def _label(head):
    return f"{(head['repo'] or {}).get('owner', {}).get('login')}:{head['ref']}"


def _paged(items, query):
    size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
    return items[(page - 1) * size : page * size]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        code, value, headers = self.server.github.answer(
            self.command, self.path, self.headers, body
        )
        data = b"" if value is None else json.dumps(value).encode()
        self.send_response(code)
        for name, text in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, str(text))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass
