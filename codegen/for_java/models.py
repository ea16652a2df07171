"""Writes a Java class for each of the core's types."""

import sys
from dataclasses import dataclass, replace
from typing import Any

from common import Api, Entry, Files

from .docs import as_phrase, is_three_valued, javadoc
from .files import class_file, is_by_hand

# A record, a class of factories, a boolean and McpException stand for these.
TYPES_BY_HAND = {"Token", "ElicitResult", "LogoutResult", "Failure"}
DESCRIBED = ["Implementation", "Prompt", "Resource", "ResourceTemplate", "Tool"]
# A Resource is not a Content, so a block that names one has a class of its own.
VARIANT_CLASSES = {"Resource": "ResourceLink"}

# For each type: Java's type and the method of Fields that reads it, for a required field and for one that may be null.
SCALARS = {
    "string": (("String", "string"), ("String", "optionalString")),
    "boolean": (("boolean", "flag"), ("Boolean", "optionalFlag")),
    "integer": (("long", "integer"), ("Long", "optionalInteger")),
    "number": (("double", "number"), ("Double", "optionalNumber")),
    "object": (("Map<String, Object>", "map"), ("Map<String, Object>", "optionalMap")),
    "any": (("Object", "get"), ("Object", "get")),
}


def may_be_null(field: Entry) -> bool:
    if field["type"] == "boolean":
        return is_three_valued(field)
    return field["presence"] != "required" and isinstance(field["type"], str)


def declared_type(api: Api, name: Any) -> Entry:
    return next((declared for declared in api["types"] if declared["name"] == name), {"form": None})


def plain_type(api: Api, used: Any) -> Any:
    """A choice is a string in Java, since a server may send other values. A schema is a map."""
    if isinstance(used, dict):
        return {container: plain_type(api, item) for container, item in used.items()}
    if used == "ErrorKind" or declared_type(api, used)["form"] == "choice":
        return "string"
    return "object" if used == "schema" else used


def class_and_factory(api: Api, name: str) -> tuple[str, str]:
    if name == "Failure":
        return "McpException", "McpException::of"
    return name, f"{name}::of" if declared_type(api, name)["form"] == "union" else f"{name}::new"


def reading(api: Api, field: Entry) -> tuple[str, str]:
    """A field's type in Java, and the call on Fields that reads it."""
    key = f'"{field["name"]}"'
    match plain_type(api, field["type"]):
        case str(name) if name in SCALARS:
            java_type, reader = SCALARS[name][may_be_null(field)]
            return java_type, f"{reader}({key})"
        case str(name):
            java_type, factory = class_and_factory(api, name)
            return java_type, f"{'optional' if may_be_null(field) else 'required'}({key}, {factory})"
        case {"list": "string"}:
            return "List<String>", f"strings({key})"
        case {"list": str(name)} if name not in SCALARS:
            java_type, factory = class_and_factory(api, name)
            return f"List<{java_type}>", f"list({key}, {factory})"
        case {"map": "string" | {"nullable": "string"}}:
            return "Map<String, String>", f"stringMap({key})"
        case {"map": _}:
            return "Map<String, Object>", f"map({key})"
        case other:
            sys.exit(f"Java cannot yet read the field {key}, whose type is {other}")


def accessor_doc(api: Api, field: Entry) -> str:
    phrase, rest = as_phrase(field)
    choices = declared_type(api, field["type"]).get("values")
    if choices and "`" not in phrase + rest:
        phrase += ": " + " or ".join(f"`{value}`" for value in choices)
    return javadoc(api, f"{{@return {phrase}{', or null' if may_be_null(field) else ''}}} {rest}")


def accessor(api: Api, field: Entry) -> str:
    java_type, call = reading(api, field)
    return f"{accessor_doc(api, field)}public {java_type} {field['name']}() {{ return fields.{call}; }}"


def from_json(api: Api, name: str, factory: str) -> str:
    tags = "@param json an object in the form that {@link #toJson()} gives", "@return the value"
    doc = javadoc(api, "Makes one from its JSON, as for a fake client to return.", *tags)
    return f"{doc}public static {name} fromJson(String json) {{ return {factory}(Fields.parse(json)); }}"


@dataclass(frozen=True)
class Base:
    """A class that holds the fields that all its subclasses have."""

    doc: str
    subclasses: list[str]
    fields: list[Entry]


def base_of(api: Api, doc: str, names: list[str]) -> Base:
    first, *others = (declared_type(api, name)["fields"] for name in names)
    shapes = [[(field["name"], field["type"]) for field in fields] for fields in others]
    shared = [field for field in first if all((field["name"], field["type"]) in shape for shape in shapes)]
    return Base(doc, names, [field for field in shared if field["name"] != "_meta"])


def results_with(api: Api, trait: str) -> list[str]:
    return [operation["result"] for operation in api["operations"] if trait in operation["traits"]]


def value_class(api: Api, doc: str, name: str, declaration: str) -> str:
    return f"{javadoc(api, doc)}public {declaration} {{\n{name}(Fields fields) {{ super(fields); }}\n\n"


def union_class(api: Api, union: Entry) -> tuple[Base, str, list[str]]:
    """A block of a type that this release does not know is an instance of the union's own class."""
    name, tag = union["name"], union["tag"]
    values_by_class: dict[str, list[str]] = {}
    for variant in union["variants"]:
        java_class = VARIANT_CLASSES.get(variant["type"], variant["type"])
        values_by_class.setdefault(java_class, []).append(f'"{variant["value"]}"')
    base = base_of(api, union["doc"], [variant["type"] for variant in union["variants"]])
    base = replace(base, subclasses=list(values_by_class))
    tag_doc = f"Such as `{union['variants'][0]['value']}`."
    fields = [{"name": tag, "type": "string", "presence": "required", "doc": tag_doc}, *base.fields]
    cases = "".join(f"case {', '.join(values)} -> new {one}(fields);" for one, values in values_by_class.items())
    switch = f'switch (fields.string("{tag}")) {{ {cases} default -> new {name}(fields); }}'
    declaration = f"sealed class {name} extends McpValue permits {', '.join(base.subclasses)}"
    members = [accessor(api, field) for field in fields]
    members += [from_json(api, name, "of"), f"static {name} of(Fields fields) {{ return {switch}; }}"]
    return base, value_class(api, f"{union['doc']} Those are a plain `{name}`.", name, declaration), members


def type_files(api: Api) -> Files:
    bases = {
        "Described": base_of(api, "Something that a server names and describes.", DESCRIBED),
        "ListResult": base_of(api, "A whole list, or one page of it.", results_with(api, "pages")),
    }
    files = {}
    for name, base in bases.items():
        declaration = f"abstract sealed class {name} extends McpValue permits {', '.join(base.subclasses)}"
        members = [accessor(api, field) for field in base.fields]
        files[name] = class_file(name, members, value_class(api, base.doc, name, declaration))
    for union in (declared for declared in api["types"] if declared["form"] == "union"):
        bases[union["name"]], opening, members = union_class(api, union)
        files[union["name"]] = class_file(union["name"], members, opening)
    bases["RoundResult"] = Base("", results_with(api, "rounds"), [])

    for declared in api["types"]:
        name = declared["name"]
        if "fields" not in declared or name in TYPES_BY_HAND:
            continue
        parent = next((parent for parent, base in bases.items() if name in base.subclasses), "McpValue")
        inherited = {"_meta", *(field["name"] for field in bases[parent].fields)} if parent in bases else {"_meta"}
        members = [accessor(api, field) for field in declared["fields"] if field["name"] not in inherited]
        if not is_by_hand(name, "fromJson"):
            members.append(from_json(api, name, f"new {name}"))
        opening = value_class(api, declared["doc"], name, f"final class {name} extends {parent}")
        files[name] = class_file(name, members, opening)
    return files
