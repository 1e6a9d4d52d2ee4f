"""A client of the portal, which checks every response against the description that it serves.

    portal = start_portal(cluster)           # or the fixture `portal`, or open_portal for a module
    portal.get("/me")                        # the body; it must succeed
    portal.post("/jobs", {"script": "..."})  # a dict is JSON, and bytes are sent as they are
    portal.call("GET", "/jobs/9", status=404, query={"limit": 5}, headers={...}).json()
    portal.as_user(user).get("/me")          # with a token of theirs
    portal.as_stranger()                     # with none; it keeps the cookies that it is given
"""

import contextlib
import functools
import http.client
import json
import re
import secrets
import ssl
from dataclasses import dataclass
from http.cookies import SimpleCookie
from pathlib import Path
from socket import create_connection
from urllib.parse import urlencode, urlsplit

import jsonschema
import websocket

from harness import PATIENCE_S

API = "/api/v1"
JSON = "application/json"


class Description:
    def __init__(self, text):
        self.document = json.loads(text)
        self._resolver = jsonschema.RefResolver.from_schema(self.document)
        # Paths that are spelt out come before those with parameters.
        self._paths = [
            (re.compile(re.sub(r"\\\{\w+\\\}", "[^/]+", re.escape(path))), item)
            for path, item in sorted(self.document["paths"].items(), key=lambda p: p[0].count("{"))
        ]

    def follow(self, node):
        return self._resolver.resolve(node["$ref"])[1] if "$ref" in node else node

    def operation(self, method, path):
        found = (item.get(method.lower()) for form, item in self._paths if form.fullmatch(path))
        return next(filter(None, found), None)

    def validate(self, value, schema):
        jsonschema.Draft202012Validator(schema, resolver=self._resolver).validate(value)

    def check(self, method, path, response):
        """A `body` of None is still being sent."""
        operation = self.operation(method, path)
        if not operation and not path.startswith("/api/"):
            return
        responses = operation["responses"] if operation else {}
        declared = responses.get(str(response.status))
        if not declared:
            assert response.status >= 400, f"{method} {path} may not answer {response.status}"
            declared = {"$ref": "#/components/responses/Error"}
        content = self.follow(declared).get("content")
        if not content or method == "HEAD":
            assert not response.body, f"{method} {path} may have no body"
            return
        kind = response.headers.get_content_type()
        assert kind in content or "*/*" in content, f"{method} {path} may not answer with {kind}"
        if kind == JSON and response.body is not None and "schema" in content.get(kind, {}):
            self.validate(response.json(), content[kind]["schema"])


describe = functools.cache(Description)


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)

    @property
    def error(self):
        """Its `code` and `message`."""
        return self.json()["error"]

    @property
    def content(self):
        """JSON decoded, other bodies as bytes, and None for none."""
        is_json = self.headers.get_content_type() == JSON
        return self.json() if is_json else None if self.status == 204 else self.body


class Portal:
    """One caller. Each request has a connection of its own, so threads may share it.

    A path is under /api/v1, unless it starts with /api/ or is given with root=True.
    """

    def __init__(self, cluster, url, token=None, trusted=None, description=None):
        self.cluster, self.url, self.token, self.trusted = cluster, url, token, trusted
        self.cookies = {}
        self.description = description
        if not description:
            self.description = describe(self.call("GET", "/openapi.json", status=200).body)

    def with_token(self, token):
        return Portal(self.cluster, self.url, token, self.trusted, self.description)

    def as_stranger(self):
        return self.with_token(None)

    def as_user(self, user):
        name = f"test-{secrets.token_hex(4)}"
        return self.with_token(self.cluster.out("drover", "portal", "token", name, user=user))

    def valet_processes(self, user):
        """Pid to parent's pid, for the valets and workers that serve the User on this cluster."""
        found, mark = {}, f"={self.cluster.socket}\0".encode()
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                name, _, rest = (entry / "stat").read_text().rpartition(")")
                if (name.endswith("(drover-valet") and entry.stat().st_uid == user.uid
                        and mark in (entry / "environ").read_bytes()):
                    found[int(entry.name)] = int(rest.split()[1])
        return found

    def socket(self):
        address = urlsplit(self.url)
        return create_connection((address.hostname, address.port), PATIENCE_S)

    def connect(self):
        address = urlsplit(self.url)
        if address.scheme == "http":
            return http.client.HTTPConnection(address.netloc, timeout=PATIENCE_S)
        context = ssl.create_default_context(cafile=self.trusted)
        return http.client.HTTPSConnection(address.netloc, timeout=PATIENCE_S, context=context)

    def headers(self, others=None):
        """Those that say who is calling, and `others`, in which None removes one."""
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if self.cookies:
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
            headers["Origin"] = self.url
        return {k: v for k, v in (headers | (others or {})).items() if v is not None}

    @staticmethod
    def _target(path, query, root=False):
        path = path if root or path.startswith("/api/") else API + path
        query = {k: json.dumps(v) if isinstance(v, bool) else v for k, v in (query or {}).items()}
        return f"{path}?{urlencode(query, doseq=True)}" if query else path

    def _take(self, method, target, response, status):
        if self.description:
            self.description.check(method, target.partition("?")[0], response)
        assert status in (None, response.status), (
            f"{method} {target} answered {response.status}: {response.body!r:.2000}"
        )
        for line in response.headers.get_all("Set-Cookie", []):
            for name, cookie in SimpleCookie(line).items():
                self.cookies[name] = cookie.value
        self.cookies = {name: value for name, value in self.cookies.items() if value}
        return response

    @contextlib.contextmanager
    def _send(self, method, target, body, headers):
        if body is not None:
            is_raw = isinstance(body, bytes)
            kind = "application/octet-stream" if is_raw else JSON
            headers = {"Content-Type": kind} | (headers or {})
            body = body if is_raw else json.dumps(body).encode()
        with contextlib.closing(self.connect()) as connection:
            connection.request(method, target, body, self.headers(headers))
            with connection.getresponse() as answer:
                yield answer

    def call(self, method, path, body=None, *, query=None, headers=None, status=None, root=False):
        """Return the Response, which must have `status` if that is given."""
        target = self._target(path, query, root)
        with self._send(method, target, body, headers) as answer:
            response = Response(answer.status, answer.headers, answer.read())
        return self._take(method, target, response, status)

    def succeed(self, method, path, body=None, **options):
        response = self.call(method, path, body, **options)
        assert response.status < 300, f"{method} {path}: {response.status} {response.body!r}"
        return response.content

    get = functools.partialmethod(succeed, "GET")
    post = functools.partialmethod(succeed, "POST")
    put = functools.partialmethod(succeed, "PUT")
    patch = functools.partialmethod(succeed, "PATCH")
    delete = functools.partialmethod(succeed, "DELETE")

    @contextlib.contextmanager
    def stream(self, path, *, query=None, headers=None, status=200):
        """Give a GET's response as soon as its headers have come, to read as a file."""
        target = self._target(path, query)
        with self._send("GET", target, None, headers) as answer:
            body = answer.read() if answer.status >= 400 else None
            self._take("GET", target, Response(answer.status, answer.headers, body), status)
            yield answer

    @contextlib.contextmanager
    def websocket(self, path, *, query=None, origin=None):
        """Give a websocket.WebSocket, or raise websocket.WebSocketBadStatusException."""
        socket = websocket.create_connection(
            "ws" + self.url.removeprefix("http") + self._target(path, query),
            header=self.headers({"Origin": None}), origin=origin or self.url, timeout=PATIENCE_S,
            sslopt={"ca_certs": self.trusted}, http_no_proxy=["*"], skip_utf8_validation=True,
        )
        with contextlib.closing(socket):
            yield socket


def start_portal(cluster, *arguments, trusted=None, **options):
    """Run `drover up` with the portal, as cluster.up does from now on, and call as its owner."""
    cluster.env.pop("DROVER_PORTAL", None)
    done = cluster.up(*arguments, **options)
    printed = re.search(r"(https?://\S+)/#token=(\S+)", done.stdout)
    assert printed, done.stdout + done.stderr
    return Portal(cluster, *printed.groups(), trusted)
