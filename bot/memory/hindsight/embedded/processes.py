"""Ports for the embedded server's processes, and ending them."""

import signal
import socket
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from bot.memory.hindsight.transport import LOOPBACK


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind((LOOPBACK, 0))
        return int(listener.getsockname()[1])


def send(processes: Sequence[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def status(process: psutil.Process) -> str:
    try:
        return process.status() if process.is_running() else psutil.STATUS_DEAD
    except psutil.NoSuchProcess:
        return psutil.STATUS_DEAD


def wait(processes: Sequence[psutil.Process], seconds: float) -> None:
    # psutil's own wait never returns for a zombie in a container whose first process reaps nothing.
    deadline = time.monotonic() + seconds
    ended = (psutil.STATUS_DEAD, psutil.STATUS_ZOMBIE)
    while time.monotonic() < deadline and any(status(process) not in ended for process in processes):
        time.sleep(0.02)


def kill(processes: Sequence[psutil.Process]) -> None:
    send(processes, signal.SIGKILL)
    wait(processes, 5)
