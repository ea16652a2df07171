"""A stdio server inherits none of the host's descriptors."""

import fcntl
import os
import socket
import sys
from pathlib import Path
from typing import Any

import pytest
from support import FIXTURE


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_server_gets_its_three_pipes_and_nothing_else(api: Any, tmp_path: Path) -> None:
    with (
        (tmp_path / "private").open("w") as file,
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.socket(fileno=fcntl.fcntl(listener, fcntl.F_DUPFD, 900)) as high,
    ):
        # As uvicorn does with its socket, for its workers.
        for held in (file, listener, high):
            os.set_inheritable(held.fileno(), True)
        # A fixture that keeps no record opens nothing itself.
        with api.Client([FIXTURE, "modern"]) as client:
            pid = client.call_tool("inspect").structured_content["pid"]
            assert sorted(entry.name for entry in Path(f"/proc/{pid}/fd").iterdir()) == ["0", "1", "2"]
