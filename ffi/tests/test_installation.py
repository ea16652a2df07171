"""The installed files: symbols, soname, header and mcpdual.pc."""

import re

import pytest

PRINT_VERSION = "#include <mcpdual.h>\n#include <stdio.h>\nint main(void) { return puts(mcpdual_version()) < 0; }\n"


def test_exports_are_the_functions_of_the_header_and_nothing_else(installed):
    exported = installed.run("nm", "--dynamic", "--defined-only", "--just-symbols", installed.lib / "libmcpdual.so")
    declared = re.findall(r"\b(mcpdual_\w+)\(", (installed.prefix / "include/mcpdual.h").read_text())
    assert sorted(exported.split()) == sorted(declared)


def test_soname_is_the_one_in_the_header_and_the_library_is_never_unloaded(installed):
    dynamic = installed.run("readelf", "--dynamic", installed.lib / "libmcpdual.so")
    soname = re.search(r"SONAME.*\[(.*)\]", dynamic)[1]
    assert f"the soname is {soname}," in (installed.prefix / "include/mcpdual.h").read_text()
    assert (installed.lib / "libmcpdual.so").resolve().name == soname
    assert "NODELETE" in dynamic


@pytest.mark.parametrize(("compiler", "standard"), [("cc", "c99"), ("cc", "c17"), ("c++", "c++11"), ("c++", "c++20")])
def test_header_compiles_without_warnings(installed, tmp_path, compiler, standard):
    source = tmp_path / ("main.c" if compiler == "cc" else "main.cpp")
    source.write_text(PRINT_VERSION)
    flags = [f"-std={standard}", "-Wall", "-Wextra", "-Wpedantic", "-Werror", *installed.flags("--cflags", "--libs")]
    installed.run(compiler, source, "-o", tmp_path / "main", *flags)
    assert installed.run(tmp_path / "main").split() == installed.flags("--modversion")


def test_static_library_links_with_what_pkg_config_names(installed, root, tmp_path, serve):
    program = tmp_path / "call"
    needs = [flag for flag in installed.flags("--static", "--cflags", "--libs") if flag != "-lmcpdual"]
    installed.run("cc", root / "examples/c/call.c", installed.lib / "libmcpdual.a", "-o", program, *needs)
    assert "libmcpdual" not in installed.run("readelf", "--dynamic", program)
    assert installed.run(program, "echo", '{"text": "hi"}', serve("modern")).endswith("\nhi\n")


def test_destdir_is_left_out_of_the_installed_paths(installed, tmp_path):
    installed.install(f"DESTDIR={tmp_path}")
    staged = tmp_path / installed.prefix.relative_to("/")
    files = {str(path.relative_to(staged)) for path in staged.rglob("*") if path.is_file()}
    libraries = {"lib/libmcpdual.a", "lib/libmcpdual.so", "lib/libmcpdual.so.0"}
    assert files == {"include/mcpdual.h", "lib/pkgconfig/mcpdual.pc", *libraries}
    assert f"prefix={installed.prefix}\n" in (staged / "lib/pkgconfig/mcpdual.pc").read_text()
