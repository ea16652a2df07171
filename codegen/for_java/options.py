"""Writes Java's setters."""

import sys

from common import Api, Entry, doc_with_default

from .docs import javadoc, upper_first

# Java has a method of another shape for each of these, such as one that takes a function.
OPTIONS_BY_HAND = {"auth", "clientInfo", "token", "grant", "singlePage", "config", "configText"}
OPTIONS_BY_HAND |= {"tokenCallback", "onAuthorize", "store", "progress", "elicitation", "onInput"}
# A session belongs to one server, so a group has no default for it.
CLIENT_ONLY_OPTIONS = {"legacySessionId"}

# For each kind: the parameter's type and name, its description, and the expression that goes to the core.
OPTION_KINDS = {
    "flag": ("boolean", "on", "true to turn it on", "on"),
    "count": ("int", "count", "the number", "count"),
    "bytes": ("long", "bytes", "the size in bytes", "bytes"),
    "duration": ("Duration", "time", "the length of time", "Values.millis(time)"),
    "text": ("String", "value", "the value", "value"),
    "url": ("String", "url", "the URL", "url"),
    "path": ("Path", "path", "the path", "Values.path(path)"),
    "texts": ("List<String>", "names", "the names", "Values.copy(names)"),
    "headers": ("Map<String, String>", "headers", "values by name", "Values.copy(headers)"),
    "variables": ("Map<String, String>", "variables", "values by name", "Values.copy(variables)"),
    "pairs": ("Map<String, String>", "values", "values by name", "Values.copy(values)"),
    "object": ("Map<String, ?>", "values", "values by name", "Values.copy(values)"),
    "extensions": ("Map<String, ?>", "settings", "each one's settings, by its id", "Values.copy(settings)"),
}


def generated_options(api: Api, scope: str) -> list[Entry]:
    options = [option for option in api["options"][scope] if option["name"] not in OPTIONS_BY_HAND]
    for option in options:
        if option["kind"] not in OPTION_KINDS:
            sys.exit(f"Write Java's method for the option {option['name']}, and add it to OPTIONS_BY_HAND")
    return options


def setter(api: Api, option: Entry, modifiers: str = "public") -> str:
    name = option["name"]
    java_type, parameter, meaning, value = OPTION_KINDS[option["kind"]]
    doc = javadoc(api, doc_with_default(option), f"@param {parameter} {meaning}")
    return f'{doc}{modifiers} void set{upper_first(name)}({java_type} {parameter}) {{ set("{name}", {value}); }}'


def copier(api: Api, option: Entry, owner: str) -> str:
    """A method of an immutable class, which returns a changed copy."""
    name, returns = option["name"], "@return a copy with this change"
    if owner == "CallOptions" and option["default"] is False:
        return f'{javadoc(api, option["doc"], returns)}public {owner} {name}() {{ return with("{name}", true); }}'
    java_type, parameter, meaning, value = OPTION_KINDS[option["kind"]]
    doc = javadoc(api, doc_with_default(option), f"@param {parameter} {meaning}", returns)
    return f'{doc}public {owner} {name}({java_type} {parameter}) {{ return with("{name}", {value}); }}'


def option_members(api: Api) -> dict[str, list[str]]:
    client = generated_options(api, "client")
    immutable = {"Auth": "auth", "CallOptions": "call", "McpConfig": "file"}
    return {
        "McpSettings": [setter(api, one, "public final") for one in client if one["name"] not in CLIENT_ONLY_OPTIONS],
        "McpClientAdapter": [setter(api, one) for one in client if one["name"] in CLIENT_ONLY_OPTIONS],
        "McpGroup": [setter(api, one) for one in generated_options(api, "group")],
        **{
            owner: [copier(api, one, owner) for one in generated_options(api, scope)]
            for owner, scope in immutable.items()
        },
    }
