#!/usr/bin/env python3
"""A 200 MB download through the proxy, against the same under `bridge`. It needs a local engine and openssl."""

import os
import re
import statistics
import subprocess
import sys
import threading
from pathlib import Path

from harness import local, scratch

IMAGE = "reproforge-test/python"
ROUNDS, DOWNLOADS = 3, 3
MAX_RATIO, MAX_RESIDENT_MB = 1.5, 32

SERVER = """
import http.server, os, ssl, threading
BLOCK = os.urandom(1_000_000)
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", str(200 * len(BLOCK)))
        self.end_headers()
        for _ in range(200):
            self.wfile.write(BLOCK)
    def log_message(self, *_):
        pass
with open("/tmp/key.pem", "w") as file:
    file.write(os.environ["KEY"])
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(file.name)
plain, secure = (http.server.HTTPServer(("", port), Handler) for port in (80, 443))
secure.socket = context.wrap_socket(secure.socket, server_side=True)
threading.Thread(target=plain.serve_forever).start()
print("ready", flush=True)
secure.serve_forever()
"""

# It times itself, so the start of a run is left out. Like an installer, it writes what it gets to a file.
CLIENT = """
import shutil, ssl, sys, time, urllib.request
context = ssl._create_unverified_context()
for scheme in ["https", "http"] * int(sys.argv[2]):
    with open("/tmp/download", "wb") as file:
        start = time.perf_counter()
        shutil.copyfileobj(urllib.request.urlopen(f"{scheme}://{sys.argv[1]}/", context=context), file)
        print(scheme, time.perf_counter() - start)
        assert file.tell() == 200_000_000
"""


def output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def watch_memory(peaks: list[int], done: threading.Event) -> None:
    """The kernel keeps each process's highest resident size, in kB."""
    while not done.wait(0.2):
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "cmdline").read_bytes().endswith(b"reproforge\0serve-proxy\0"):
                    peaks += map(int, re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text()))
            except OSError:
                continue


def measure(project: Path, address: str) -> tuple[dict[tuple[str, str], list[float]], int]:
    times: dict[tuple[str, str], list[float]] = {}
    peaks: list[int] = []
    done = threading.Event()
    threading.Thread(target=watch_memory, args=(peaks, done), daemon=True).start()
    (project / "client.txt").write_text(CLIENT)
    for network in ["bridge", "allowlist"] * ROUNDS:
        (project / ".reproforge.yml").write_text(f"sandbox: {{network: {network}, setup_network: none}}")
        command = f"python client.txt {address} {DOWNLOADS}"
        report = local(project, "--image", IMAGE, "--attempts", "1", "--command", command)
        if report["status"] != "not-reproduced":
            sys.exit(f"a download failed under {network}: {report['failure']}")
        for line in (project / ".reproforge/logs/attempt-1/1.stdout.log").read_text().splitlines():
            scheme, seconds = line.split()
            times.setdefault((scheme, network), []).append(float(seconds))
    done.set()
    return times, max(peaks)


def main() -> int:
    name = f"reproforge_bench_{os.getpid()}"
    key = output(*"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -keyout - -out -".split())
    run = ["docker", "run", "--rm", "--name", name, "-e", "KEY", IMAGE, "timeout", "900", "python", "-c", SERVER]
    with scratch() as folder, subprocess.Popen(run, env={**os.environ, "KEY": key}, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout and server.stdout.readline()
            address = output("docker", "inspect", "-f", "{{.NetworkSettings.Networks.bridge.IPAddress}}", name)
            os.environ["REPROFORGE_ALLOWED_HOSTS"] = address
            (folder / "project").mkdir()
            times, peak = measure(folder / "project", address)
        finally:
            output("docker", "rm", "--force", name)
    is_met = peak / 1000 < MAX_RESIDENT_MB
    for scheme in ("https", "http"):
        direct, proxied = (statistics.median(times[scheme, network]) for network in ("bridge", "allowlist"))
        print(f"{scheme}: {proxied:.2f} s against {direct:.2f} s direct: {proxied / direct:.2f} (target {MAX_RATIO})")
        is_met &= proxied / direct <= MAX_RATIO
    print(f"the proxy's peak: {peak / 1000:.1f} MB resident (target {MAX_RESIDENT_MB})")
    return 0 if is_met else 1


sys.exit(main())
