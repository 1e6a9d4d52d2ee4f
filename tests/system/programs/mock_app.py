"""A web app that tells what it was sent, and answers as it is asked to."""

import base64
import hashlib
import http.server
import json
import os
import socketserver
import urllib.parse

BASE = os.environ["DROVER_APP_BASE"]
PIECE = bytes(range(256)) * 256
WEBSOCKET_SALT = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    served = 0

    def log_message(self, *_):
        pass

    def serve(self):
        url = urllib.parse.urlsplit(self.path)
        self.query = urllib.parse.parse_qsl(url.query)
        self.served += 1
        getattr(self, f"serve_{url.path.removeprefix(BASE) or 'page'}")()

    do_GET = do_HEAD = do_POST = serve

    def answer(self, body, kind="application/json", status=200):
        self.send_response(status)
        for name, value in [*self.query, ("Content-Type", kind), ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def pieces(self):
        left = int(self.headers.get("Content-Length", 0))
        while left and (piece := self.rfile.read(min(left, len(PIECE)))):
            left -= len(piece)
            yield piece
        while "Transfer-Encoding" in self.headers:
            piece = self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]
            if not piece:
                return
            yield piece

    def begin_chunks(self):
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def send_chunk(self, piece):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def serve_page(self):
        self.answer(b"<!doctype html><link rel=icon href=data:,><h1>Mock app</h1>", "text/html")

    def serve_echo(self):
        digest = hashlib.sha256()
        for piece in self.pieces():
            digest.update(piece)
        told = {"headers": self.headers.items(), "sha256": digest.hexdigest(),
                "served": self.served, "environment": dict(os.environ)}
        self.answer(json.dumps(told).encode())

    def serve_mirror(self):
        self.begin_chunks()
        for piece in self.pieces():
            self.send_chunk(piece)
        self.send_chunk(b"")

    def serve_flood(self):
        self.begin_chunks()
        for _ in range(int(dict(self.query)["pieces"])):
            self.send_chunk(PIECE)
        self.send_chunk(b"")

    def serve_refusal(self):
        self.close_connection = True
        self.answer(b"no room", status=413)

    def serve_raw(self):
        self.close_connection = True
        self.wfile.write(dict(self.query).get("text", "").encode())

    def serve_socket(self):
        key = self.headers["Sec-WebSocket-Key"] + WEBSOCKET_SALT
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept",
                         base64.b64encode(hashlib.sha1(key.encode()).digest()).decode())
        self.end_headers()
        self.close_connection = True
        while piece := self.rfile.read1():
            self.wfile.write(piece)


class Server(socketserver.ThreadingUnixStreamServer):
    request_queue_size = 128


Server(os.environ["DROVER_APP_SOCKET"], Handler).serve_forever()
