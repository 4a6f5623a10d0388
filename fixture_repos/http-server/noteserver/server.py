"""The routes, and the server that runs them."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

log = logging.getLogger(__name__)


def route(notes: dict[str, str], target: str) -> tuple[HTTPStatus, object]:
    """Return the status and the body for a GET of `target`."""
    path = urlsplit(target).path
    if path == "/notes":
        return HTTPStatus.OK, sorted(notes)
    folder, _, title = path.rpartition("/")
    if folder == "/notes" and title in notes:
        return HTTPStatus.OK, {"title": title, "text": notes[title]}
    return HTTPStatus.NOT_FOUND, {"error": "no such note"}


@contextmanager
def serve(notes: dict[str, str], port: int = 0) -> Iterator[int]:
    """Serve `notes` on localhost while the block runs, and yield the port."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            status, content = route(notes, self.path)
            body = json.dumps(content).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            log.info(format, *args)

    with ThreadingHTTPServer(("localhost", port), Handler) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
