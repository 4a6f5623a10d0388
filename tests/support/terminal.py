"""Runs `reproforge shell` on a pseudo-terminal, and types at it as a person does."""

import fcntl
import os
import pty
import select
import struct
import sys
import termios

PATIENCE_SECONDS = 120


def resize(terminal: int, rows: int, columns: int) -> None:
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))


def converse(terminal: int, typed: str, awaited: str) -> None:
    os.write(terminal, typed.encode())
    shown = b""
    while awaited.encode() not in shown:
        assert select.select([terminal], [], [], PATIENCE_SECONDS)[0], f"no {awaited!r} in {shown!r}"
        shown += os.read(terminal, 4096)


def main() -> None:
    child, terminal = pty.fork()
    if child == 0:
        os.execv(sys.argv[1], sys.argv[1:])
    resize(terminal, 31, 101)
    converse(terminal, "", "sandbox:/workspace#")
    converse(terminal, "tty\r", "/dev/pts/")
    wait_for_size = 'until [ "$(stty size)" = "{}" ]; do sleep 0.1; done; echo si""zed\r'
    converse(terminal, wait_for_size.format("31 101"), "sized")
    resize(terminal, 40, 90)
    converse(terminal, wait_for_size.format("40 90"), "sized")
    converse(terminal, "sh -c 'echo as\"\"leep; exec sleep 600'\r", "asleep")
    converse(terminal, "\x03", "sandbox:/workspace#")
    assert not termios.tcgetattr(terminal)[3] & termios.ICANON
    converse(terminal, "exit 5\r", "exit")
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 5
    assert termios.tcgetattr(terminal)[3] & termios.ICANON, "the terminal was left raw"


main()
