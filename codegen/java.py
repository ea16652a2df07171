"""Generates Java's setters, operations, result types, error kinds and topics."""

import sys

from common import NOTICE, ROOT, Api, Files
from for_java.errors import exception_members, topic_file
from for_java.files import PACKAGE, class_file, formatted
from for_java.models import type_files
from for_java.operations import operation_members
from for_java.options import option_members


def generate(api: Api) -> Files:
    members = option_members(api) | {"McpException": exception_members(api)}
    for name, methods in operation_members(api).items():
        members[name] = members.get(name, []) + methods
    classes = {name: class_file(name, members[name]) for name in members}
    classes |= type_files(api) | {"internal/Topic": topic_file(api)}
    files = {f"{PACKAGE}/{name}.java": text for name, text in classes.items()}
    for path in (ROOT / PACKAGE).rglob("*.java"):
        if path.relative_to(ROOT).as_posix() not in files and NOTICE in path.read_text(encoding="utf-8"):
            sys.exit(f"The core no longer declares the type of {path}. Delete that file")
    return formatted(files)
