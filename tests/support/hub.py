"""A stand-in for the Hub that takes uploads from the real client and serves them back."""

import base64
import hashlib
import json
import re
from urllib.parse import unquote, urlsplit

import yaml


class Hub:
    def __init__(self):
        self.repos, self.private, self.blobs = {}, {}, {}
        self.refuse = lambda created: None  # an HTTP status for a repository that is being created
        self.url = None
        self.gated, self.moved = set(), {}  # models, and the full names of those that have a short one

    def sha(self, repo):
        return hashlib.sha1(repr(sorted(self.repos[repo].items())).encode()).hexdigest()

    def __call__(self, request):
        path = unquote(urlsplit(request.path).path)
        body = request.body()
        if path == "/api/repos/create":
            return self._create(request, json.loads(body))
        if path == "/api/validate-yaml":
            yaml.safe_load(json.loads(body)["content"].split("---")[1])
            return request.reply({"errors": [], "warnings": []})
        if path.endswith("/info/lfs/objects/batch"):
            objects = json.loads(body)["objects"]
            uploads = [o | {"actions": {"upload": {"href": f"{self.url}/blobs/{o['oid']}"}}} for o in objects]
            return request.reply({"transfer": "basic", "objects": uploads})
        if path.startswith("/blobs/"):
            self.blobs[path.split("/")[-1]] = body
            return request.reply()
        match = re.fullmatch(r"(?:/api)?/((?:spaces|datasets)/[^/]+/[^/]+)(?:/([\w-]+)/[^/]+/?(.*))?", path)
        if (
            model := None
            if match
            else re.fullmatch(r"/(api/models/)?(.+?)(?:/(resolve|tree|revision)/[^/]+/?(.*))?", path)
        ):
            return self._model(request, model, body)
        if not match or match[1] not in self.repos:
            return request.reply({"error": "no such repository"}, 404, {"X-Error-Code": "RepoNotFound"})
        return getattr(self, "_" + (match[2] or "revision").replace("-", "_"))(request, match[1], match[3], body)

    def _model(self, request, match, body):
        _, name, action, file = match.groups()
        if name in self.moved:
            return request.reply(b"", 307, {"Location": request.path.replace(name, self.moved[name], 1)})
        if name in self.gated:
            return request.reply({"error": "restricted"}, 401, {"X-Error-Code": "GatedRepo"})
        if f"models/{name}" not in self.repos:
            return request.reply({"error": "no such repository"}, 404, {"X-Error-Code": "RepoNotFound"})
        return getattr(self, f"_{action or 'revision'}")(request, f"models/{name}", file, body)

    def _create(self, request, created):
        if status := self.refuse(created):
            return request.reply({"error": "refused"}, status)
        repo = f"{created['type']}s/{created['organization']}/{created['name']}"
        status = 409 if repo in self.repos else 200
        self.repos.setdefault(repo, {})
        self.private.setdefault(repo, bool(created.get("private")) or created.get("visibility") == "private")
        return request.reply({"url": f"{self.url}/{repo}"}, status)

    def _preupload(self, request, repo, name, body):
        paths = [file["path"] for file in json.loads(body)["files"]]
        modes = {path: "lfs" if path.endswith(".parquet") else "regular" for path in paths}
        request.reply({"files": [{"path": p, "uploadMode": m, "shouldIgnore": False} for p, m in modes.items()]})

    def _commit(self, request, repo, name, body):
        for line in map(json.loads, body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                self.repos[repo][value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                self.repos[repo][value["path"]] = self.blobs[value["oid"]]
            elif line["key"] == "deletedFile":
                del self.repos[repo][value["path"]]
        request.reply({"commitUrl": f"{self.url}/{repo}/commit/{self.sha(repo)}", "commitOid": self.sha(repo)})

    def _revision(self, request, repo, name, body):
        siblings = [{"rfilename": path} for path in self.repos[repo]]
        info = {"id": repo.split("/", 1)[1], "sha": self.sha(repo), "private": self.private.get(repo, False)}
        request.reply(info | {"siblings": siblings})

    def _entries(self, repo):
        files = self.repos[repo]
        folders = {path.rpartition("/")[0] for path in files} - {""}
        entries = [
            {"type": "file", "path": p, "size": len(c), "oid": hashlib.sha1(c).hexdigest()} for p, c in files.items()
        ]
        return entries + [{"type": "directory", "path": folder, "size": 0, "oid": "0"} for folder in folders]

    def _tree(self, request, repo, name, body):
        recursive = "recursive=true" in request.path.lower()
        below = [entry for entry in self._entries(repo) if entry["path"].startswith(f"{name}/" if name else "")]
        request.reply([entry for entry in below if recursive or entry["path"].rpartition("/")[0] == name])

    def _paths_info(self, request, repo, name, body):
        request.reply([entry for entry in self._entries(repo) if entry["path"] in unquote(body.decode())])

    def _resolve(self, request, repo, name, body):
        headers = {"X-Repo-Commit": self.sha(repo)}
        if (content := self.repos[repo].get(name)) is None:
            return request.reply(b"", 404, headers | {"X-Error-Code": "EntryNotFound"})
        return request.reply(content, headers=headers | {"ETag": f'"{hashlib.sha1(content).hexdigest()}"'})
