"""No module of the package uses itself through others, even in annotations or inside a function."""

import ast
import graphlib

from support import ROOT

PACKAGE = ROOT / "bindings/python/mcpdual"


def siblings_imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == 1:
            yield from [node.module] if node.module else (alias.name for alias in node.names)


def test_the_modules_import_each_other_in_no_circle():
    imports = {path.stem: set(siblings_imported_by(path)) for path in PACKAGE.glob("*.py")}
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert order.index("_errors") < order.index("_blocking")
