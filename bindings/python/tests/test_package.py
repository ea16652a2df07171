"""The wheel, as it is installed."""

import inspect
import json
import subprocess
import sys
from importlib import metadata, resources
from pathlib import Path

import mcpdual
from mcpdual._topics import TOPICS
from support import ROOT, output_of, python


def test_it_is_one_typed_abi3_wheel_with_no_dependencies():
    wheel = metadata.distribution("mcpdual")
    assert Path(mcpdual.__file__).is_relative_to(sys.prefix)
    assert (wheel.version, wheel.requires) == (mcpdual.__version__, None)
    assert "cp310-abi3" in wheel.read_text("WHEEL")
    assert all((resources.files("mcpdual") / name).is_file() for name in ("py.typed", "_native.pyi"))


def test_it_installs_the_command(serve):
    command = Path(sys.executable).with_name("mcpdual")
    report = output_of([command, "probe", "--json", "--", *serve("legacy").target])
    assert json.loads(report)["era"] == "legacy"
    assert subprocess.run([command, "no-such-subcommand"], capture_output=True).returncode == 2


def test_a_blocking_call_imports_nothing_slow(serve):
    program = f"""
import sys
before = set(sys.modules)
import mcpdual
assert mcpdual.Client({serve().target!r}).call_tool("echo", {{"text": "hi"}}, timeout=60).text == "hi"
print(*(name for name in sys.modules.keys() - before if not name.startswith("mcpdual")))
"""
    assert set(output_of([sys.executable, "-c", program]).split()) <= {"__future__"}


def test_every_topic_of_the_core_has_a_conversion():
    declared = json.loads((ROOT / "codegen/api.json").read_text())["topics"]
    assert TOPICS.keys() == {"progress", *(topic["name"] for topic in declared)}


def test_importing_starts_no_thread():
    assert output_of(python("print(len(os.listdir('/proc/self/task')))")) == "1\n"


def test_every_public_name_exists_and_the_twins_have_the_same_methods():
    assert all(getattr(mcpdual, name) for name in mcpdual.__all__)

    def methods(kind):
        public = [(name, member) for name, member in inspect.getmembers(kind) if not name.startswith("_")]
        return {name: callable(member) and list(inspect.signature(member).parameters) for name, member in public}

    assert methods(mcpdual.Client) == methods(mcpdual.AsyncClient)
    assert methods(mcpdual.Group) == methods(mcpdual.AsyncGroup)
