#!/usr/bin/env python3
"""Ten attempts of a short command, against a shell loop of `docker run --rm` with the same hardening.

It also times the least that ten new containers cost: the engine alone, with no workspace and no network.

Usage: benches/attempts.py [BINARY], after tests/images/ensure.sh python
"""

import http.client
import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness import local, medians, scratch, within

IMAGE = "reproforge-test/python"
COMMAND = "python -c pass"
TARGET = 0.3
HARDENING = (
    "--network none --cap-drop ALL --security-opt no-new-privileges --read-only --memory 2g --memory-swap 2g "
    "--cpu-quota 200000 --pids-limit 256 --tmpfs /tmp:exec --tmpfs /home/sandbox:exec --volume /workspace"
)
LOOP = f"for _ in 1 2 3 4 5 6 7 8 9 10; do docker run --rm {HARDENING} {IMAGE} sh -c '{COMMAND}' || exit; done"


def ask_engine(method: str, path: str, body: object = None) -> Any:
    connection = http.client.HTTPConnection("engine")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect(os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://"))
    connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
    reply = connection.getresponse()
    answer = reply.read()
    connection.close()
    assert reply.status < 300, answer
    return answer and json.loads(answer)


def bare_container(_: int) -> None:
    walls = {"NetworkMode": "none", "ReadonlyRootfs": True, "CapDrop": ["ALL"], "LogConfig": {"Type": "none"}}
    body = {"Image": IMAGE, "Cmd": ["sh", "-c", COMMAND], "NetworkDisabled": True, "HostConfig": walls}
    path = "/containers/" + ask_engine("POST", "/containers/create", body)["Id"]
    try:
        ask_engine("POST", f"{path}/start")
        assert ask_engine("POST", f"{path}/wait")["StatusCode"] == 0
    finally:
        ask_engine("DELETE", f"{path}?force=1")


def engine_alone() -> None:
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(bare_container, range(10)))


def main() -> None:
    with scratch() as folder:
        project = folder / "project"
        project.mkdir()
        (project / "app.py").write_text("")

        def attempts() -> None:
            report = local(project, "--image", IMAGE, "--attempts", "10", "--command", COMMAND)
            assert [attempt["outcome"] for attempt in report["attempts"]] == ["absent"] * 10

        attempts()
        ours, least, loop = medians(9, attempts, engine_alone, lambda: subprocess.run(["sh", "-c", LOOP], check=True))
    print(f"the engine alone {least:.2f} s, ratio {least / loop:.2f}")
    sys.exit(not within("reproforge", ours, "loop", loop, TARGET))


if __name__ == "__main__":
    main()
