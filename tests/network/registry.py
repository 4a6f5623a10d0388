"""A registry for pip, uv, npm, Cargo and Go over HTTP and HTTPS. KEY holds its PEM.

It has the package `tiny`, and those of RELEASES with their dates. The mirror alone has uv's wheel.
"""

import datetime
import functools
import hashlib
import http.server
import io
import json
import os
import ssl
import tarfile
import threading
import zipfile


def zipped(files: dict[str, str | bytes]) -> bytes:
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


# Each one's name, version, age in days and VALUE.
RELEASES = [
    ("jolt", "1.0.0", 20, 1),
    ("jolt", "1.1.0", 12, 1),
    ("jolt", "2.0.0", 7, 2),
    ("jolt", "2.1.0", 3, 2),
    ("calm", "1.0.0", 20, 1),
    ("calm", "1.1.0", 7, 1),
]


def wheel_of(name: str, version: str, contents: dict[str, str | bytes]) -> bytes:
    about = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    return zipped(contents | {f"{name}-{version}.dist-info/{file}": text for file, text in about.items()})


@functools.cache
def dated_files(host: str) -> dict[str, bytes | str | dict[str, object]]:
    """The mirror lists Python's files in HTML, and the public index in JSON."""
    found = {}
    for name, version, age, value in RELEASES:
        time = f"{datetime.datetime.now(datetime.UTC).date() - datetime.timedelta(age)}T12:00:00Z"
        wheel = f"{name}-{version}-py3-none-any.whl"
        found[f"/{wheel}"] = wheel_of(name, version, {f"{name}.py": f"VALUE = {value}\n"})
        if host == "mirror.test":
            link = f'<a href="/{wheel}" data-upload-time="{time}">{wheel}</a>'
            found[f"/simple/{name}/"] = found.get(f"/simple/{name}/", "") + link
        else:
            page = found.setdefault(f"/simple/{name}/", {"meta": {"api-version": "1.1"}, "name": name, "files": []})
            page["files"].append({"filename": wheel, "url": f"/{wheel}", "hashes": {}, "upload-time": time})

        release, path = {"name": name, "version": version}, f"/{name}/-/{name}-{version}.tgz"
        found[path] = tarred({"package/package.json": json.dumps(release), "package/index.js": f"exports.VALUE = {value}"})
        page = found.setdefault(f"/{name}", {"name": name, "dist-tags": {}, "versions": {}, "time": {}})
        page["versions"][version] = release | {"dist": {"tarball": f"https://{host}{path}"}}
        page["time"][version], page["dist-tags"]["latest"] = time, version
    if host == "mirror.test":
        wheel = f"uv-1.0-py3-none-linux_{os.uname().machine}.whl"
        found["/simple/uv/"] = f'<a href="/{wheel}">{wheel}</a>'
        found[f"/{wheel}"] = wheel_of("uv", "1.0", {"uv-1.0.data/scripts/uv": UV})
    return found


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        scheme = "https" if isinstance(self.connection, ssl.SSLSocket) else "http"
        found = files(self.headers["Host"], scheme).get(self.path) or dated_files(self.headers["Host"]).get(self.path, b"")
        text = json.dumps(found) if isinstance(found, dict) else found
        body = text.encode() if isinstance(text, str) else text
        self.send_response(200 if body else 404)
        kind = "application/vnd.pypi.simple.v1+json" if self.path.startswith("/simple/") else "application/json"
        self.send_header("Content-Type", "text/html" if isinstance(found, str) else kind)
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
