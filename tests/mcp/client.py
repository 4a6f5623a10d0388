"""A coding agent's side of `reproforge mcp`. It starts the server in the current folder: SCENARIO BINARY IMAGE."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

SCENARIO, BINARY, IMAGE = sys.argv[1:]
SERVER = StdioServerParameters(command=BINARY, args=["mcp", "--image", IMAGE, "--attempts", "1"], env=dict(os.environ))
RUNS = Path(os.environ["REPROFORGE_HOME"], "runs")
VAGUE = "It crashes with an error whenever I format a span."


async def ask(client: Client, tool: str, **arguments: str) -> dict[str, Any]:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refused(client: Client, reason: str, tool: str, **arguments: str) -> None:
    result = await client.call_tool(tool, arguments)
    assert result.is_error and reason in result.content[0].text, (arguments, result.content)


def git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout.strip()


async def cancel_a_run(client: Client) -> None:
    runs, is_running = set(RUNS.iterdir()), asyncio.Event()

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        if "Probing" in (message or ""):
            is_running.set()

    report = "# Slow\n\n```python\nimport time, timespans\ntime.sleep(3000)\ntimespans.format_span(1)\n```\n\n`KeyError: 1`"
    call = asyncio.create_task(client.call_tool("reproduce", {"report": report}, progress_callback=on_progress))
    await is_running.wait()
    call.cancel()
    # Jobs take turns, so this one waits for the other's end.
    after = await ask(client, "reproduce", report=VAGUE)
    assert set(RUNS.iterdir()) - runs == {RUNS / after["run_id"]}


async def fixing() -> None:
    async with Client(SERVER) as client:
        run = await ask(client, "reproduce", path=".", report=Path("issue.md").read_text())
        assert run["status"] == "reproduced", run
        run_id = run["run_id"]
        assert await ask(client, "inspect", run_id=run_id) == run
        assert (await ask(client, "bisect", run_id=run_id))["bisect"]["first_bad"] == git("rev-parse", "HEAD")

        Path("tests/test_text.py").write_text("")
        Path(".reproforge.yml").write_text("reproduction: ['true']\nsetup: ['true']\n")
        cheated = await ask(client, "check_fix", run_id=run_id)
        assert cheated["fix"]["status"] == "not-fixed", cheated["fix"]

        git("checkout", ".")
        git("apply", "fix.patch")
        cured = await ask(client, "check_fix", run_id=run_id)
        assert (cured["fix"]["status"], cured["bisect"]) == ("fixed", None), cured["fix"]
        await refused(client, "neither a patch file nor a revision", "check_fix", run_id=run_id, fix="no-such-branch")
        await cancel_a_run(client)


async def confined() -> None:
    [foreign] = [run.name for run in RUNS.iterdir()]
    for mode in ["legacy", "auto"]:
        async with Client(SERVER, mode=mode) as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["reproduce", "check_fix", "bisect", "inspect"]
            for path in ["..", "../other", "link", str(Path("../other").resolve()), "missing"]:
                await refused(client, "not in the folder", "reproduce", path=path, report=VAGUE)
            for tool in ["inspect", "bisect", "check_fix"]:
                await refused(client, "no such run", tool, run_id=foreign)
            await refused(client, "unknown field", "reproduce", report=VAGUE, setup_network="bridge")

            run_id = (await ask(client, "reproduce", report=VAGUE))["run_id"]
            for fix in ["../other/bug.md", "link/bug.md", str(Path("../other/bug.md").resolve())]:
                await refused(client, "not in the folder", "check_fix", run_id=run_id, fix=fix)

            configuration = Path(".reproforge.yml")
            before = configuration.read_text()
            configuration.write_text("sandbox: {network: allowlist}")
            await refused(client, "more network", "reproduce", report=VAGUE)
            configuration.write_text(before)


asyncio.run({"fixing": fixing, "confined": confined}[SCENARIO]())
