"""Writes `_types.py`: a class for each of the core's types."""

from typing import Any

from common import Api, Entry, snake_case

from . import by_hand
from .docstrings import docstring

# Python's names, where they differ from the core's.
RENAMED = {"Content": "ContentBlock", "Filter": "SubscriptionFilter", "MediaContent": "_MediaContent"}
# A token callback returns a string or a tuple instead.
LEFT_OUT = {"Token"}
# The content blocks that are a subclass of their record, because that record has other uses too.
BLOCK_SUBCLASSES = {
    "image": ("ImageContent", "An image."),
    "audio": ("AudioContent", "A sound."),
    "resource_link": ("ResourceLink", "A block that names a resource."),
}
# What a required choice reads as when it is absent, if not as the empty string.
CHOICE_DEFAULTS = {"ElicitationMode": "form", "DetectedEra": "unknown", "CacheScope": "private"}
# An absent boolean reads as False, except in these types, where "not said" differs from "no".
KEEPS_ABSENT_BOOLEANS = {"ToolAnnotations"}
# The unions, each with the function that chooses its class.
UNION_READERS = {"Content": "_content_block", "ResourceContents": "_resource_contents"}

BUILT_IN = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "object": "dict[str, Any]",
    "schema": "dict[str, Any]",
    "any": "Any",
    "nothing": "None",
}


def module(api: Api) -> str:
    writer = Writer(api)
    for name in writer.types:
        writer.define(name)
    return "\n\n".join([by_hand.HEADER, *writer.definitions])


def annotation(api: Api, used: Any) -> str:
    """The Python type for one of the core's."""
    if isinstance(used, dict):
        [(form, inner)] = used.items()
        return {"list": "list[{}]", "map": "dict[str, {}]", "nullable": "{} | None"}[form].format(
            annotation(api, inner)
        )
    for declared in api["types"]:
        if declared["name"] == used and declared["form"] == "choice":
            return f"Literal{declared['values']}"
    return BUILT_IN.get(used) or RENAMED.get(used) or str(used)


class Writer:
    """Collects the definitions, each after those that its fields use."""

    def __init__(self, api: Api) -> None:
        self.api = api
        self.types = {declared["name"]: declared for declared in api["types"] if declared["form"] != "choice"}
        self.definitions: list[str] = []
        self.defined = set(LEFT_OUT)
        blocks = self.types["Content"]["variants"]
        self.tags = {block["type"]: block["value"] for block in blocks if block["value"] not in BLOCK_SUBCLASSES}

    def define(self, name: str) -> None:
        if name in self.defined:
            return
        self.defined.add(name)
        declared = self.types[name]
        if name == "Content":
            self.define_content(declared["variants"])
        elif name == "ResourceContents":
            self.define_resource_contents(declared["fields"])
        else:
            fields = declared["fields"]
            own_fields = [field for field in fields if field["name"] != "_meta"]
            is_protocol_result = declared["form"] == "result" and own_fields != fields
            base, fields = ("_Result", own_fields) if is_protocol_result else ("Model", fields)
            self.define_class(RENAMED.get(name, name), base, declared["doc"], fields, self.tags.get(name))

    def define_class(self, name: str, base: str, doc: str, fields: list[Entry], tag: str | None = None) -> None:
        body = "".join(self.field(name, field) for field in fields)
        if tag is not None:
            base += f", type={tag!r}"
            body = f'    type: Literal[{tag!r}] = scalar("type", str)\n{body}'
        self.definitions.append(f"class {name}({base}):\n{docstring(doc)}\n{body}{by_hand.METHODS.get(name, '')}")

    def define_content(self, variants: list[Entry]) -> None:
        classes: dict[str, str] = {}
        for variant in variants:
            tag: str = variant["value"]
            record: str = variant["type"]
            self.define(record)
            classes[tag] = RENAMED.get(record, record)
            if tag in BLOCK_SUBCLASSES:
                subclass, doc = BLOCK_SUBCLASSES[tag]
                self.define_class(subclass, classes[tag], doc, [], tag)
                classes[tag] = subclass
        self.definitions.append(f"""{by_hand.UNKNOWN_CONTENT}

ContentBlock = {" | ".join(classes.values())} | UnknownContent

_BLOCKS: dict[str, type[ContentBlock]] = {{{", ".join(f"{tag!r}: {name}" for tag, name in classes.items())}}}


def _content_block(data: Data) -> ContentBlock:
    kind = data.get("type")
    return (_BLOCKS.get(kind, UnknownContent) if type(kind) is str else UnknownContent)._of(data)
""")

    def define_resource_contents(self, fields: list[Entry]) -> None:
        """The core has one record with `text` or `blob`, and Python has a class for each."""
        shared = [field for field in fields if field["name"] not in ("text", "blob")]
        self.define_class("_ResourceContents", "Model", "What both kinds of contents have.", shared)
        for own, name, doc in [
            ("text", "TextResourceContents", "A resource's text."),
            ("blob", "BlobResourceContents", "A resource's bytes."),
        ]:
            own_fields = [field | {"presence": "required"} for field in fields if field["name"] == own]
            self.define_class(name, "_ResourceContents", doc, own_fields)
        self.definitions.append(by_hand.RESOURCE_CONTENTS)

    def field(self, owner: str, field: Entry) -> str:
        used = field["type"]
        is_never_none = field["presence"] == "required" or isinstance(used, dict) or used == "any"
        if used == "boolean" and field["presence"] == "optional" and owner not in KEEPS_ABSENT_BOOLEANS:
            is_never_none = True
        declared_type = annotation(self.api, used) + ("" if is_never_none else " | None")
        reader = self.reader(repr(field["name"]), used, is_never_none)
        return f"    {snake_case(field['name']).lstrip('_')}: {declared_type} = {reader}\n{docstring(field['doc'])}"

    def reader(self, key: str, used: Any, is_never_none: bool) -> str:
        """The call that declares a field, to one of the functions in `_model.py`."""

        def default(value: object) -> str:
            return f", {value!r}" if is_never_none else ""

        required = ", required=True" if is_never_none else ""
        match used:
            case "any":
                return f"anything({key})"
            case "boolean":
                return f"scalar({key}, bool{default(False)})"
            case "number":
                return f"number({key}{default(0)})"
            case "integer":
                return f"number({key}{default(0)}, whole=True)"
            case "object" | "schema" | {"map": _} if not self.holds_class(used):
                return f"mapping({key}{required})"
            case str() if used in self.types:
                return f"one({key}, {self.maker(used)}{required})"
            case str():
                return f"scalar({key}, str{default(CHOICE_DEFAULTS.get(used, ''))})"
            case {"list": str(item)} if item in self.types:
                return f"many({key}, {self.maker(item)})"
            case {"list": str(item)} if item == "string" or item not in BUILT_IN:
                return f"strings({key})"
        raise SystemExit(f"the field {key} has the type {used}, for which Python's _model.py has no reader")

    def holds_class(self, used: Any) -> bool:
        return any(map(self.holds_class, used.values())) if isinstance(used, dict) else used in self.types

    def maker(self, name: str) -> str:
        self.define(name)
        return UNION_READERS.get(name) or f"{RENAMED.get(name, name)}._of"
