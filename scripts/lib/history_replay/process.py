"""Runs a program with a throw-away home and only the variables that it is given."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Finished:
    status: int | None  # None after a timeout.
    stdout: str
    stderr: str
    seconds: float


def run(command: list[str], folder: Path, environment: Mapping[str, str], timeout: float) -> Finished:
    with tempfile.TemporaryDirectory(prefix="replay-", ignore_cleanup_errors=True) as scratch:
        home, stdout, stderr = (Path(scratch, name) for name in ("home", "stdout", "stderr"))
        home.mkdir()
        started = time.monotonic()
        with stdout.open("wb") as out, stderr.open("wb") as err:
            child = subprocess.Popen(
                command,
                cwd=folder,
                env={"HOME": str(home), **environment},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        try:
            status = child.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        seconds = time.monotonic() - started
        return Finished(
            status, stdout.read_text(errors="replace"), stderr.read_text(errors="replace"), seconds
        )
