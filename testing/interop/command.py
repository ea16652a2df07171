"""Runs the mcpdual command against one server."""

import json
import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from launch import PATIENCE, Target

# Goes before a stdio server's command. Every start is recorded, since detection may restart the server.
RECORD_PID = ["sh", "-c", 'echo $$ >> "$PID_FILE" && exec "$@"', "sh"]


def kill_if_alive(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGKILL)
    except ProcessLookupError:
        return False
    return True


@dataclass(frozen=True)
class Command:
    executable: Path
    target: Target
    pid_file: Path

    def succeeds(self, verb: str, *arguments: str) -> Any:
        """The result that the command printed."""
        finished = self._run(verb, arguments)
        assert finished.returncode == 0, finished.stdout
        return json.loads(finished.stdout)

    def fails(self, verb: str, *arguments: str) -> Any:
        """The error that the command printed."""
        finished = self._run(verb, arguments)
        assert finished.returncode != 0, finished.stdout
        return json.loads(finished.stdout)["error"]

    def _run(self, verb: str, arguments: tuple[str, ...]) -> subprocess.CompletedProcess[str]:
        if isinstance(self.target, str):
            rest = [self.target, *arguments]
        else:
            rest = ["--env", f"PID_FILE={self.pid_file}", *arguments, "--", *RECORD_PID, *self.target]
        self.pid_file.write_text("")
        try:
            finished = subprocess.run(
                [str(self.executable), verb, "--json", *rest],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                encoding="utf-8",
                timeout=PATIENCE,
            )
        finally:
            started = [int(pid) for pid in self.pid_file.read_text().split()]
            left_behind = [pid for pid in started if kill_if_alive(pid)]
        assert started or isinstance(self.target, str), f"the server was never started: {finished.stdout}"
        assert not left_behind, "the server outlived the command"
        return finished
