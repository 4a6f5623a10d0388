"""A registry for pip, uv, npm, Cargo and Go with one package, `tiny`, over HTTP and HTTPS. KEY holds its PEM."""

import hashlib
import http.server
import io
import json
import os
import ssl
import tarfile
import threading
import zipfile


def zipped(files: dict[str, str]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def tarred(files: dict[str, str]) -> bytes:
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


WHEEL = zipped({
    "tiny.py": "VALUE = 1\n",
    "tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
    "tiny-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "tiny-1.0.dist-info/RECORD": "",
})
NPM = tarred({"package/package.json": '{"name": "tiny", "version": "1.0.0"}', "package/index.js": ""})
CRATE = tarred({
    "tiny-1.0.0/Cargo.toml": '[package]\nname = "tiny"\nversion = "1.0.0"\n',
    "tiny-1.0.0/src/lib.rs": "pub const VALUE: u8 = 1;\n",
})
with open("/uv", "rb") as binary:
    UV = binary.read()
GO_MOD = "module example.com/tiny\n"


def files(host: str, scheme: str) -> dict[str, bytes | str | dict[str, object]]:
    """The public registries keep their files on other hosts. A mirror has them itself."""
    store = {"pypi.org": "files.pythonhosted.org", "index.crates.io": "static.crates.io"}.get(host, host)
    store = f"{scheme}://{store}"
    dist = {"tarball": f"{store}/tiny/-/tiny-1.0.0.tgz", "shasum": hashlib.sha1(NPM).hexdigest()}
    release = {"name": "tiny", "version": "1.0.0", "dist": dist}
    checksum = hashlib.sha256(CRATE).hexdigest()
    return {
        "/": "hello",
        "/uv": UV,
        "/simple/tiny/": f'<a href="{store}/tiny-1.0-py3-none-any.whl">tiny-1.0-py3-none-any.whl</a>',
        "/tiny-1.0-py3-none-any.whl": WHEEL,
        "/tiny": {"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}},
        "/tiny/-/tiny-1.0.0.tgz": NPM,
        "/config.json": {"dl": f"{store}/crates"},
        "/ti/ny/tiny": {"name": "tiny", "vers": "1.0.0", "deps": [], "cksum": checksum, "features": {}},
        "/crates/tiny/1.0.0/download": CRATE,
        "/example.com/tiny/@v/v1.0.0.info": {"Version": "v1.0.0"},
        "/example.com/tiny/@v/v1.0.0.mod": GO_MOD,
        "/example.com/tiny/@v/v1.0.0.zip": zipped({"example.com/tiny@v1.0.0/go.mod": GO_MOD}),
    }


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        scheme = "https" if isinstance(self.connection, ssl.SSLSocket) else "http"
        found = files(self.headers["Host"], scheme).get(self.path, b"")
        text = json.dumps(found) if isinstance(found, dict) else found
        body = text.encode() if isinstance(text, str) else text
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "text/html" if isinstance(found, str) else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_: object) -> None:
        pass


with open("/tmp/key.pem", "w") as file:
    file.write(os.environ["KEY"])
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(file.name)
plain, secure = (http.server.ThreadingHTTPServer(("", port), Handler) for port in (80, 443))
secure.socket = context.wrap_socket(secure.socket, server_side=True, do_handshake_on_connect=False)
threading.Thread(target=plain.serve_forever).start()
print("ready", flush=True)
secure.serve_forever()
