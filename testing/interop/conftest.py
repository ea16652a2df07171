"""Runs each test that takes `server` once for every server of the chosen releases."""

from collections.abc import Iterator
from pathlib import Path

import pytest
from catalog import SERVERS, Server
from launch import Target, running


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--installed", type=Path, help="the folder in which make installed the releases")
    parser.addoption("--release", action="append", default=[], help="a release to test; may be repeated")
    parser.addoption("--mcpdual", type=Path, help="the command to test")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    releases = metafunc.config.getoption("--release")
    if not releases or not set(releases) <= {server.release for server in SERVERS}:
        raise pytest.UsageError(f"--release must name releases in catalog.py, not {releases}")
    chosen = [server for server in SERVERS if server.release in releases]
    metafunc.parametrize("server", chosen, ids=str, scope="module")


def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    """Leaves out the servers that a test's `only_if` conditions exclude."""
    items[:] = [
        item
        for item in items
        if all(mark.kwargs["condition"](item.callspec.params["server"]) for mark in item.iter_markers("only_if"))
    ]


@pytest.fixture(scope="module")
def target(server: Server, pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Target]:
    with running(server, pytestconfig.getoption("--installed"), tmp_path_factory.mktemp("server")) as started:
        yield started
