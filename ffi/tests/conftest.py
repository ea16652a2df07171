"""Installs the library in an empty folder, and builds C programs against that copy as a user would."""

import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


class Installation:
    def __init__(self, prefix, profile):
        self.profile = profile
        self.prefix = prefix
        self.lib = prefix / "lib"
        self.env = {**os.environ, "PKG_CONFIG_PATH": str(self.lib / "pkgconfig"), "LD_LIBRARY_PATH": str(self.lib)}
        self.env["MCP_TOKEN"] = "fixture-token"
        # The test of leaks would count the freed blocks that each thread caches as still in use.
        self.env["GLIBC_TUNABLES"] = "glibc.malloc.tcache_count=0"

    def run(self, *command, status=0, timeout=600, **options):
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=timeout, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout if status <= 0 else done.stderr

    def install(self, *variables):
        variables = [f"C_PROFILE={self.profile}", f"PREFIX={self.prefix}", *variables]
        self.run("make", "-C", ROOT, "install-c", *variables, timeout=None)

    def flags(self, *wanted):
        return self.run("pkg-config", *wanted, "mcpdual").split()

    def compile(self, program, *sources):
        strict = ["-std=c99", "-D_XOPEN_SOURCE=700", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
        self.run("cc", "-g", "-pthread", *strict, "-o", program, *sources, *self.flags("--cflags", "--libs"))
        return program


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def soak():
    """Whether to use the full counts and a release build."""
    return os.environ.get("MCPDUAL_SOAK") == "1"


@pytest.fixture(scope="session")
def installed(tmp_path_factory, soak):
    installation = Installation(tmp_path_factory.mktemp("prefix"), "release" if soak else "debug")
    installation.install()
    return installation


@pytest.fixture
def fixture():
    return os.environ["MCPDUAL_FIXTURE"]


@pytest.fixture
def serve(fixture):
    with ExitStack() as servers:

        def start(*arguments):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            server = servers.enter_context(subprocess.Popen([fixture, *arguments, "--http"], **pipes))
            return server.stdout.readline().strip()

        yield start
