"""Writes codegen/api.json and everything that is generated from it, or checks that they are current."""

import argparse
import importlib
import json
import subprocess
import sys
from pathlib import Path

from common import ROOT, Api, Files

API = "codegen/api.json"
NOT_GENERATORS = {"common", "generate"}


def check_type_names(api: Api) -> None:
    """The core writes some types in words that its compiler never reads, so a slip in one must be caught here."""
    known = {"string", "integer", "number", "boolean", "object", "schema", "any", "nothing", "ErrorKind"}
    known |= {declared["name"] for declared in api["types"]}
    members = [field for declared in api["types"] for field in declared.get("fields", [])]
    members += [param for operation in api["operations"] for param in operation["params"]]
    for member in members:
        used = member["type"]
        while isinstance(used, dict):
            [used] = used.values()
        if used not in known:
            sys.exit(f"{member['name']} has the type {used}, which the core does not declare")


def generated_files(description: str) -> Files:
    check_type_names(json.loads(description))
    files = {API: description}
    for generator in sorted(Path(__file__).parent.glob("*.py")):
        if generator.stem not in NOT_GENERATORS:
            files |= importlib.import_module(generator.stem).generate(json.loads(description))
    return files


def is_current(path: Path, text: str) -> bool:
    return path.exists() and path.read_text(encoding="utf-8") == text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    parser.add_argument("describe", nargs="*", help=f"the command that prints the description; without it, {API}")
    given = parser.parse_args()

    if given.describe:
        description = subprocess.check_output(given.describe, cwd=ROOT, encoding="utf-8")
    else:
        description = (ROOT / API).read_text(encoding="utf-8")
    stale = {name: text for name, text in generated_files(description).items() if not is_current(ROOT / name, text)}
    if given.check and stale:
        sys.exit("These files are stale. Run `make generate`.\n" + "\n".join(f"  {name}" for name in stale))
    for name, text in stale.items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_text(text, encoding="utf-8")
        print(f"wrote {name}")


if __name__ == "__main__":
    main()
