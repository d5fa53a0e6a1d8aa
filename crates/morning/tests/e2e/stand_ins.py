"""Google, GitHub and a model on loopback. Google's and GitHub's sides are held to their published descriptions."""

import base64
import email
import email.policy
import hashlib
import json
import os
import re
import socketserver
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import googleapiclient
import graphql

TOOLS = Path(os.environ["COLLIE_DEV_TOOLS"])
DOCUMENTS = Path(googleapiclient.__file__).parent / "discovery_cache/documents"
APIS = [json.loads((DOCUMENTS / name).read_text()) for name in ("gmail.v1.json", "calendar.v3.json")]
SCOPE = "https://www.googleapis.com/auth/"


def methods(node):
    yield from node.get("methods", {}).values()
    for resource in node.get("resources", {}).values():
        yield from methods(resource)


def conform(api, schema, value):
    schema = api["schemas"][schema["$ref"]] if "$ref" in schema else schema
    kinds = {"object": dict, "array": list, "string": str, "boolean": bool, "integer": int}
    assert isinstance(value, kinds[schema["type"]]), (value, schema["type"])
    for name, inner in value.items() if isinstance(value, dict) else ():
        conform(api, schema["properties"][name], inner)
    for inner in value if isinstance(value, list) else ():
        conform(api, schema["items"], inner)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, headers, reply = self.server.owner.answer(self.command, self.path, self.headers, body)
        except Exception as fault:  # noqa: BLE001 (the test fails on it afterwards)
            self.server.owner.faults.append(repr(fault))
            status, headers, reply = 400, {}, {}
        content = reply.encode() if isinstance(reply, str) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class StandIn:
    def __init__(self, socket=None):
        self.faults = []
        if socket:
            self.server = socketserver.ThreadingUnixStreamServer(str(socket), Handler)
        else:
            self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
            self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.server.owner, self.server.daemon_threads = self, True
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()


def refusal(status, reason, headers=None):
    return (
        status,
        headers or {},
        {"error": {"code": status, "message": reason, "errors": [{"reason": reason}]}},
    )


class Google(StandIn):
    def __init__(self):
        super().__init__()
        self.account, self.withheld, self.calendar_title = "me@home.test", set(), None
        self.grants, self.access, self.codes = {}, {}, {}
        self.mails, self.events, self.drafts, self.calls = [], [], {}, []
        self.troubles = {}
        """A method's id, and the replies that it gives before it behaves."""

    def mail(self, thread, sender, subject, text, labels=("INBOX",), **more):
        number = f"m{len(self.mails)}"
        headers = {
            "From": sender,
            "To": self.account,
            "Subject": subject,
            "Message-ID": f"<{number}@mail.test>",
        }
        headers |= {name.replace("_", "-"): value for name, value in more.items()}
        payload = {
            "mimeType": "text/plain",
            "headers": [{"name": name, "value": value} for name, value in headers.items()],
            "body": {"data": base64.urlsafe_b64encode(text.encode()).decode()},
        }
        date = str(int(time.time() * 1000))
        self.mails.append(
            {
                "id": number,
                "threadId": thread,
                "labelIds": list(labels),
                "internalDate": date,
                "payload": payload,
            }
        )
        return self.mails[-1]

    def wrote_to(self, address):
        self.mail(f"sent{len(self.mails)}", self.account, "Earlier", "Hello", ["SENT"], To=address)

    def answer(self, verb, address, headers, body):
        path, query = urlsplit(address).path, dict(parse_qsl(urlsplit(address).query))
        if path in ("/o/oauth2/v2/auth", "/token", "/revoke"):
            return getattr(self, path.rsplit("/")[-1])(query or dict(parse_qsl(body.decode())))
        api, method, ids = next(
            (api, method, found.groups())
            for api in APIS
            for method in methods(api)
            if method["httpMethod"] == verb
            and (
                found := re.fullmatch(
                    re.sub(r"\{.*?\}", "([^/]+)", f"/{api['servicePath']}{method['path']}"), path
                )
            )
        )
        for name, value in query.items():
            assert value in method["parameters"][name].get("enum", [value])
        self.calls.append(method["id"])
        if self.troubles.get(method["id"]):
            trouble = self.troubles[method["id"]].pop(0)
            return trouble() if callable(trouble) else trouble
        scopes = self.access.get(headers["Authorization"].removeprefix("Bearer "))
        if scopes is None:
            return refusal(401, "authError")
        if not scopes & set(method["scopes"]):
            return refusal(403, "insufficientPermissions")
        if body:
            conform(api, method["request"], query := json.loads(body))
        reply = getattr(self, "_".join(method["id"].split(".")[-2:]))(query, ids[-1])
        conform(api, method["response"], reply)
        return 200, {}, reply

    def auth(self, query):
        assert (query["code_challenge_method"], query["response_type"]) == ("S256", "code")
        assert urlsplit(query["redirect_uri"]).hostname == "127.0.0.1"
        self.asked = set(query["scope"].split())
        self.codes["code"] = query
        answer = {"error": "access_denied"} if self.asked <= self.withheld else {"code": "code"}
        return (
            302,
            {"Location": f"{query['redirect_uri']}?{urlencode(answer | {'state': query['state']})}"},
            {},
        )

    def token(self, form):
        assert (form["client_id"], form["client_secret"]) == ("id.apps.test", "dummy-secret")
        reply = {
            "access_token": f"access{len(self.calls)}-{time.time()}",
            "expires_in": 3599,
            "token_type": "Bearer",
        }
        if form["grant_type"] == "authorization_code":
            asked = self.codes.pop(form["code"])
            digest = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            assert (digest.rstrip(b"=").decode(), form["redirect_uri"]) == (
                asked["code_challenge"],
                asked["redirect_uri"],
            )
            form["refresh_token"] = reply["refresh_token"] = f"refresh-{self.account}"
            self.grants[reply["refresh_token"]] = self.asked
        if form["refresh_token"] not in self.grants:
            return 400, {}, {"error": "invalid_grant"}
        scopes = self.access[reply["access_token"]] = self.grants[form["refresh_token"]] - self.withheld
        return 200, {}, reply | {"scope": " ".join(scopes)}

    def revoke(self, form):
        return (
            (200, {}, {}) if self.grants.pop(form["token"], None) else (400, {}, {"error": "invalid_token"})
        )

    @staticmethod
    def page(field, entries, query):
        """The first page is empty and the rest are short, as the API allows."""
        start = int(query.get("pageToken", -2))
        found = {field: entries[start : start + 2]} if start >= 0 else {}
        return found | ({"nextPageToken": str(start + 2)} if start + 2 < len(entries) else {})

    def users_getProfile(self, *_):
        return {"emailAddress": self.account}

    def threads_list(self, query, _):
        assert re.fullmatch(r"in:inbox after:\d{10} -category:promotions -category:social", query["q"])
        ids = dict.fromkeys(mail["threadId"] for mail in self.mails if "INBOX" in mail["labelIds"])
        return self.page("threads", [{"id": each} for each in ids], query)

    def threads_get(self, _, thread):
        return {"id": thread, "messages": [mail for mail in self.mails if mail["threadId"] == thread]}

    def messages_list(self, query, _):
        address = re.fullmatch(r"in:sent to:(\S+)", query["q"])[1]
        sent = [mail for mail in self.mails if "SENT" in mail["labelIds"] and address in json.dumps(mail)]
        return self.page("messages", [{"id": mail["id"]} for mail in sent], query)

    def messages_get(self, _, number):
        return next(mail for mail in self.mails if mail["id"] == number)

    def drafts_create(self, draft, _):
        mime = email.message_from_bytes(
            base64.urlsafe_b64decode(draft["message"]["raw"]), policy=email.policy.default
        )
        mail = self.mail(draft["message"]["threadId"], self.account, "", "", ["DRAFT"])
        entry = {"id": f"r-{mail['id']}", "message": {"id": mail["id"], "threadId": mail["threadId"]}}
        self.drafts[entry["id"]] = (entry, mime)
        return entry

    def drafts_list(self, query, _):
        return self.page("drafts", [entry for entry, _ in self.drafts.values()], query)

    def events_list(self, query, _):
        return {"summary": self.calendar_title or self.account} | self.page("items", self.events, query)


class GitHub(StandIn):
    """Runs each query on GitHub's own schema. The real `gh` reaches it through a socket."""

    schema = graphql.build_schema(
        (TOOLS / "github-schema/node_modules/@octokit/graphql-schema/schema.graphql").read_text(),
        assume_valid=True,
    )

    def __init__(self, socket):
        super().__init__(socket)
        self.pulls, self.repositories = {}, []

    def answer(self, _verb, _address, _headers, body):
        def search(_, query, **__):
            nodes = [pull for words, pulls in self.pulls.items() if words in query for pull in pulls]
            return {"pageInfo": {"hasNextPage": False}, "nodes": nodes}

        def resource(_, url):
            return next(pull for pulls in self.pulls.values() for pull in pulls if pull["url"] == url)

        request = json.loads(body)
        root = {
            "search": search,
            "resource": resource,
            "viewer": {"repositories": {"nodes": self.repositories}},
        }
        result = graphql.graphql_sync(
            self.schema, request["query"], root, variable_values=request["variables"]
        )
        assert not result.errors, result.errors
        return 200, {}, {"data": result.data}


class Model(StandIn):
    def __init__(self):
        super().__init__()
        self.requests, self.reply, self.report = [], lambda _: "Thanks, that suits.", "{}"

    def answer(self, _verb, _address, _headers, body):
        request = json.loads(body)
        # Only a run has tools. What writes the report and the drafts has none.
        assert not request.get("tools") or "Wake the schedule." in body.decode()
        self.requests.append(request["messages"][-1]["content"])
        is_report = "morning report" in request["messages"][0]["content"]
        content = self.report if is_report else self.reply(self.requests[-1])
        chunk = {"choices": [{"index": 0, "delta": {"content": content}, "finish_reason": "stop"}]}
        return 200, {"Content-Type": "text/event-stream"}, f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
