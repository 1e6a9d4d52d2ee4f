"""Calls to the REST API by operationId, whose answers are checked against the served description,
and a small site with a person in every role."""

import os
import secrets
import shutil
from urllib.parse import quote

from harness import wait_until
from portal import JSON, Response
from quick_restic import make_repository

ROLES = ("user", "other", "owner", "operator", "administrator")
HANDSHAKE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13",
             "Sec-WebSocket-Key": "A" * 22 + "=="}
SITE = """\
cluster: rest
time_zone: UTC
hooks: {{reboot: /bin/true}}
baseline: {{kernel: "0.*"}}
containment: process
nodes:
  - {{names: "n[1-2]", cpus: 8, memory: 8G, switch: a}}
  - {{names: n3, cpus: 8, memory: 8G, switch: b, gpus: {{v100: 1}}}}
switches: [{{name: a, parent: top}}, {{name: b, parent: top}}, {{name: top}}]
partitions:
  - {{name: main, nodes: "n[2-3]", default: true}}
  - {{name: guests, nodes: n1, guest: true}}
condos: [{{name: lab, nodes: n1, users: [{owner}, {user}], managers: {{users: [{owner}]}}}}]
licences: {{matlab: 2}}
administrators: {{users: [{administrator}]}}
operators: {{users: [{operator}]}}
reservations: [{{name: patching, nodes: n3, start: 2099-01-08, duration: 2h, maintenance: true}}]
filesystems:
  - name: home
    path: {top}/home/$USER
    quota: {{user: 1G}}
    scan: none
    backup: {{repository: {top}/vault, password_file: {top}/password, schedule: every 30d,
             verify: every 30d}}
  - name: scratch
    path: {top}/scratch/$USER
    purge: {{after: 1s, notice: 0s, without_atime: true,
            exemptions: [{{user: {other}, until: 2099-01-01, reason: under review}}]}}
"""
JOBS = {"held": {"hold": True}, "waiting": {"options": ["--begin=now+9days"]},
        "running": {"partition": "lab"}, "ended": {}}
# They bear the mark of an app, but nothing listens.
APP_JOBS = {f"{kind} app": {"options": [f"--extra={kind}-app:idle"]} for kind in ("web", "desktop")}


class Operation:
    def __init__(self, description, method, path, facts):
        self.method, self.path, self.facts = method.upper(), path, facts
        self.parameters = {each["name"]: each
                           for each in map(description.follow, facts.get("parameters", []))}
        self.successes = [int(status) for status in facts["responses"] if status < "3"]
        content = description.follow(facts.get("requestBody", {})).get("content", {})
        self.kind, self.body = next(iter(content.items()), (None, None))

    def example(self):
        arguments = {}
        for name, parameter in self.parameters.items():
            if "example" in parameter:
                arguments[name] = parameter["example"]
            assert name in arguments or not parameter.get("required"), \
                f"the parameter {name} of {self.path} has no example"
        if not self.kind:
            return arguments
        assert "example" in self.body, f"the body of {self.method} {self.path} has no example"
        example = self.body["example"]
        return arguments | (example if self.kind == JSON else {"data": example.encode()})


class Caller:
    """Each argument goes where the description has it: in the path, the query or the body."""

    def __init__(self, world, portal, person=None):
        self.world, self.portal = world, portal
        self.name, self.home = (person.name, person.home) if person else (None, None)

    def send(self, operation_id, /, key=None, data=None, **arguments):
        operation = self.world.operations[operation_id]
        places = {"path": {}, "query": {}, "header": {"Idempotency-Key": key}, "body": {}}
        for name, value in arguments.items():
            places[operation.parameters.get(name, {"in": "body"})["in"]][name] = value
        assert operation.kind == JSON or not places["body"], f"unknown: {places['body']}"
        path = operation.path.format(**{k: quote(str(v), "") for k, v in places["path"].items()})
        options = {"query": places["query"], "headers": places["header"]}
        if operation.facts.get("x-websocket"):
            options["headers"] |= HANDSHAKE
        if operation.facts.get("x-websocket") or operation.facts.get("x-events"):
            with self.portal.stream(path, **options, status=None) as stream:
                return Response(stream.status, stream.headers, b"")
        body = places["body"] if operation.kind == JSON else data
        return self.portal.call(operation.method, path, body, **options)

    def call(self, operation_id, /, **arguments):
        """The content of a request that must succeed."""
        response = self.send(operation_id, **arguments)
        assert response.status < 300, f"{operation_id}: {response.status} {response.body}"
        return response.content

    def example(self, operation_id, /, **arguments):
        example = self.world.adapt(self.world.operations[operation_id].example())
        return self.send(operation_id, **example | arguments)

    def await_end(self, job):
        wait_until(lambda: self.call("wait_for_job", job=job)["ended"], f"job {job} to end")
        return self.call("get_job", job=job)["exit_status"]


class World:
    """The examples are about alice, who is the `user`, and bob, who is the `other`."""

    @staticmethod
    def lay_out(top, people):
        """Make the file systems, and return the site."""
        for folder in ("home", "scratch"):
            (top / folder).mkdir()
            (top / folder).chmod(0o755)
        return SITE.format(top=top, **{role: person.name for role, person in zip(ROLES, people)})

    def __init__(self, portal, top, people):
        self.portal, self.cluster, self.top = portal, portal.cluster, top
        self.people, self.job = dict(zip(ROLES, people)), None
        names = {role: person.name for role, person in self.people.items()}
        for name in ("home", "scratch"):
            self.own(top / name / names["user"])
            self.cluster.run("drover", "fs", "init", name)
        description = self.portal.description
        self.operations = {facts["operationId"]: Operation(description, method, path, facts)
                           for path, methods in description.document["paths"].items()
                           for method, facts in methods.items()}
        self.names = {"alice": names["user"], "bob": names["other"]}
        for role in ("nobody", *ROLES):
            setattr(self, role, self.anew(role))
        self.administrator.call("create_account", name="physics", add_coordinators=[names["owner"]],
                                limits=[{"scope": "total", "kind": "cpus", "value": 100}])
        self.administrator.call("add_account_member", account="physics", name=names["user"])

    def anew(self, role):
        person = self.people.get(role)
        portal = self.portal.as_user(person) if person else self.portal.as_stranger()
        return Caller(self, portal, person)

    def in_session(self, role):
        """With a cookie in place of a token."""
        caller, token = self.anew("nobody"), getattr(self, role).portal.token
        if token:
            caller.call("log_in", token=token)
        return caller

    def adapt(self, value, key=None):
        """Puts this world's names, paths and ids in an example."""
        if isinstance(value, dict):
            return {key: self.adapt(each, key) for key, each in value.items()}
        if isinstance(value, list):
            return [self.adapt(each) for each in value]
        if isinstance(value, str) and value.startswith(("/home/alice", "/scratch/alice")):
            return f"{self.top}{value.replace('alice', self.user.name, 1)}"
        return self.names.get(key, self.names.get(value, value))

    def have_job(self, state):
        """Cancels the last job, and makes the next one that examples are about."""
        if self.job:
            self.user.send("cancel_job", job=self.job)
            self.user.await_end(self.job)
        self.job = None
        if state:
            command = "echo hello" if state == "ended" else "exec sleep 600"
            wishes = (JOBS | APP_JOBS)[state]
            self.job = self.user.call("submit_job", command=command, **wishes)["job"]
            self.names["job"] = self.job
        if state == "ended":
            self.user.await_end(self.job)
        elif state == "running" or state in APP_JOBS:
            wait_until(lambda: self.user.call("get_job", job=self.job)["state"] == "running")

    def own(self, path, text=None):
        path.mkdir(0o700) if text is None else path.write_text(text)
        os.chown(path, self.people["user"].uid, self.people["user"].gid)
        return path

    def reset_files(self):
        home = self.top / "home" / self.user.name
        shutil.rmtree(home)
        self.own(self.own(self.own(home) / "thesis") / "notes.txt", "A first draft\n")

    def back_up(self):
        self.reset_files()
        if not (self.top / "vault").exists():
            make_repository(self.top / "vault", self.top / "password")
            self.cluster.run("drover", "fs", "backup", "home")

    def quarantine(self):
        path = self.own(self.top / "scratch" / self.user.name / "results", secrets.token_hex())
        purge = "drover", "fs", "purge", "scratch"
        wait_until(lambda: self.cluster.run(*purge) and not path.exists())
