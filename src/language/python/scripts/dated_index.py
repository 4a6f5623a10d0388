"""A package index as it was at some time, served on loopback. pip has no such option before version 26.

The modules for the network are slow to load, and an install without one needs none of them.
"""

import html
import json
import os
import re
import sys
import threading
import urllib.parse
from typing import Any, Callable, Dict, List

ACCEPTED = "application/vnd.pypi.simple.v1+json, text/html;q=0.1"


def fetch(address: str, accepted: str = "*/*") -> Any:
    import ssl
    import urllib.request

    trust = ssl.create_default_context(cafile=os.environ.get("PIP_CERT"))
    return urllib.request.urlopen(urllib.request.Request(address, headers={"Accept": accepted}), timeout=60, context=trust)


def files_at(address: str) -> List[Dict[str, Any]]:
    """A project's files, with the keys that the index's JSON form has."""
    with fetch(address, ACCEPTED) as reply:
        text, base = reply.read().decode(), reply.url
    if text.lstrip().startswith("{"):
        files = json.loads(text)["files"]
    else:
        links = (re.findall(r'(?:data-)?([\w-]+)="([^"]*)"', link) for link in re.findall(r"<a\s[^>]*>", text))
        files = [{"url" if key == "href" else key: html.unescape(value) for key, value in link} for link in links]
    return [dict(file, url=urllib.parse.urljoin(base, file["url"])) for file in files if "url" in file]


def link_to(file: Dict[str, Any]) -> str:
    digest = file.get("hashes", {}).get("sha256")
    fields = {"href": file["url"] + ("#sha256=" + digest if digest and "#" not in file["url"] else "")}
    if file.get("requires-python"):
        fields["data-requires-python"] = file["requires-python"]
    name = urllib.parse.urlsplit(file["url"]).path.rpartition("/")[2]
    return "<a %s>%s</a>\n" % (" ".join('%s="%s"' % (key, html.escape(fields[key])) for key in fields), html.escape(name))


def serve_dated(index: str, last_day: Callable[[str], str]) -> str:
    """Returns its address. A file that was yanked since is offered as it was then."""
    import http.server
    import socketserver

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            name = self.path.strip("/")
            try:
                files = files_at("%s/%s/" % (index.rstrip("/"), name))
            except (OSError, ValueError, KeyError) as error:
                print("The index gave no list for %s: %s" % (name, error), file=sys.stderr)
                self.send_error(404 if getattr(error, "code", 0) == 404 else 502)
                return
            dated = [file for file in files if file.get("upload-time")]
            if files and not dated:
                print("The index does not say when %s was uploaded, so it has no past." % name, file=sys.stderr)
            page = "".join(link_to(file) for file in dated if file["upload-time"][:10] <= last_day(name))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(("<!DOCTYPE html>\n" + page).encode())

        def log_message(self, *_: Any) -> None:
            pass

    server = socketserver.TCPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return "http://127.0.0.1:%d/" % server.server_address[1]
