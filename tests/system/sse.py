"""Reads the portal's server-sent events as a browser does, and checks each against its schema."""

import contextlib
import http.client
import json

from portal import API


class Events:
    def __init__(self, portal, path, response):
        assert response.headers["Content-Type"] == "text/event-stream"
        self._response, self._description = response, portal.description
        self._schemas = portal.description.operation("GET", API + path)["x-events"]
        self.last_id, self.seen = None, []

    def __iter__(self):
        """(event, data) pairs, until the stream ends."""
        fields = {}
        with contextlib.suppress(http.client.IncompleteRead, ConnectionResetError):
            for line in self._response:
                if line := line.decode().rstrip("\n"):
                    name, _, value = line.partition(": ")
                    fields[name] = value
                    continue
                whole, fields = fields, {}
                self.last_id = whole.get("id", self.last_id)
                if "data" in whole:
                    event, data = whole["event"], json.loads(whole["data"])
                    self._description.validate(data, self._schemas[event])
                    self.seen.append((event, data))
                    yield event, data

    def until(self, wanted, condition=lambda data: True):
        """The data of the next such event."""
        for event, data in self:
            if event == wanted and condition(data):
                return data
        raise AssertionError(f"the stream ended with no such {wanted}: {self.seen[-5:]}")

    def until_item(self, wanted, **values):
        """The next item of `jobs` or `nodes` that has those values."""
        def find(data):
            return next((item for item in data["items"] if values.items() <= item.items()), None)

        return find(self.until(wanted, find))

    def all(self, wanted):
        return [data for event, data in self.seen if event == wanted]


@contextlib.contextmanager
def events(portal, path="/events", last_id=None, **query):
    with portal.stream(path, query=query, headers={"Last-Event-ID": last_id}) as response:
        yield Events(portal, path, response)
