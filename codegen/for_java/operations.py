"""Writes Java's operations: the interfaces, and the methods that implement them."""

from dataclasses import dataclass, replace
from typing import Any

from common import Api, Entry

from .docs import as_phrase, javadoc, lower_first, upper_first
from .files import is_by_hand

# These are start() and close().
LIFECYCLE_OPERATIONS = {"connect", "close"}
INTERFACES = {
    ("Client", "Group"): "McpOperations",
    ("Client",): "McpClientOperations",
    ("Group",): "McpGroupOperations",
}
IMPLEMENTATIONS = {"Client": "McpClientAdapter", "Group": "McpGroup"}


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str
    doc: str


@dataclass(frozen=True)
class Method:
    """An operation as Java offers it."""

    name: str
    doc: str
    parameters: list[Parameter]
    # The expression that makes the operation's parameters in JSON.
    params: str
    result: str
    result_doc: str
    # The function that makes the result from its fields.
    reader: str


OPTIONS = Parameter("CallOptions", "options", "this call's options")
TOOL_NAME = Parameter("String", "name", "the tool's name")
TOOL_ARGUMENTS_AS_MAP = Parameter("Map<String, ?>", "arguments", "its arguments, each of which is sent as its JSON")
PARAMETER_TYPES = {"string": "String", "integer": "Long", "number": "Double", "boolean": "Boolean", "any": "Object"}

# Where a method differs from what the operation's JSON suggests.
METHOD_CHANGES: dict[str, dict[str, Any]] = {
    "callTool": {
        "parameters": [
            TOOL_NAME,
            Parameter("Object", "arguments", "a map, a record, a Jackson tree, a {@link RawJson} or any JSON object"),
        ]
    },
    "complete": {
        "parameters": [
            Parameter("CompletionReference", "reference", "the prompt or template that has the argument"),
            Parameter("String", "argument", "the argument's name"),
            Parameter("String", "typed", "the start of its value"),
        ],
        "params": 'Map.of("ref", reference, "argument", Map.of("name", argument, "value", typed))',
    },
    "listen": {
        "parameters": [Parameter("Filter", "filter", "the changes to hear of")],
        "params": "filter.toMap()",
        "result_doc": "the subscription, which must be closed",
        "reader": "this::subscription",
    },
    "logout": {
        "result": "boolean",
        "result_doc": "whether there was a login",
        "reader": 'result -> result.flag("wasLoggedIn")',
    },
    "status": {"parameters": [], "params": "null"},
}


def parameter_of(member: Entry) -> Parameter:
    match member["type"]:
        case {"map": "string"}:
            java_type = "Map<String, String>"
        case {"list": "string"}:
            java_type = "List<String>"
        case "object":
            java_type = "Map<String, ?>"
        case name:
            java_type = PARAMETER_TYPES[name]
    phrase, rest = as_phrase(member)
    phrase += "" if member["presence"] == "required" else ", or null"
    return Parameter(java_type, member["name"], f"{phrase}. {rest}" if rest else phrase)


def method_of(api: Api, operation: Entry) -> Method:
    pairs = ", ".join(
        f'"{name}", Objects.requireNonNull({name})' if member["presence"] == "required" else f'"{name}", {name}'
        for member in operation["params"]
        for name in [member["name"]]
    )
    result = "RoundResult" if operation["result"] == "object" else operation["result"]
    docs = {declared["name"]: declared["doc"] for declared in api["types"]}
    method = Method(
        name=operation["name"],
        doc=operation["doc"],
        parameters=[parameter_of(member) for member in operation["params"]],
        params=f"Values.object({pairs})" if pairs else "null",
        result=result,
        result_doc=lower_first(docs.get(result, "The server's result").split(". ")[0].removesuffix(".")),
        reader=f"{result}::new",
    )
    return replace(method, **METHOD_CHANGES.get(method.name, {}))


def future_form(method: Method) -> Method:
    return replace(
        method,
        name=f"{method.name}Async",
        doc=f"The asynchronous form of {{@code {method.name}}}.",
        result=f"CompletableFuture<{upper_first(method.result)}>",
        result_doc=f"a future of {method.result_doc}",
    )


def signature(method: Method, parameters: list[Parameter]) -> str:
    return f"{method.result} {method.name}({', '.join(f'{one.type} {one.name}' for one in parameters)})"


def invocation(method: Method, *arguments: str) -> str:
    return f"{method.name}({', '.join(arguments)})"


def default_method(api: Api, method: Method, parameters: list[Parameter], body: str) -> str:
    tags = [f"@param {one.name} {one.doc}" for one in parameters] + [f"@return {method.result_doc}"]
    return f"{javadoc(api, method.doc, *tags)}default {signature(method, parameters)} {{ {body}; }}"


def interface_methods(api: Api, blocking: Method) -> list[str]:
    """Every form leads to the blocking one with options, so that a fake need override only that."""
    full = [*blocking.parameters, OPTIONS]
    names = [one.name for one in blocking.parameters]
    to_override = invocation(blocking, *(one.type.partition("<")[0] for one in full))
    bodies = [
        (blocking, f'throw Fakes.notOverridden("{to_override}")'),
        (future_form(blocking), f"return Fakes.completed(() -> {invocation(blocking, *names, 'options')})"),
    ]
    methods = []
    for method, body in bodies:
        short_body = f"return {invocation(method, *names, 'CallOptions.NONE')}"
        if blocking.name == "callTool":
            with_map = [TOOL_NAME, TOOL_ARGUMENTS_AS_MAP]
            as_object = f"return {invocation(method, 'name', '(Object) arguments', 'options')}"
            methods.append(default_method(api, method, with_map, short_body))
            methods.append(default_method(api, method, [*with_map, OPTIONS], as_object))
        methods.append(default_method(api, method, blocking.parameters, short_body))
        methods.append(default_method(api, method, full, body))
    return methods


def implementation_methods(blocking: Method) -> list[str]:
    arguments = f'"{blocking.name}", {blocking.params}, options, {blocking.reader}'
    return [
        f"@Override public {signature(method, [*blocking.parameters, OPTIONS])} {{ return {call}({arguments}); }}"
        for method, call in ((blocking, "call"), (future_form(blocking), "callAsync"))
    ]


def operation_members(api: Api) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {name: [] for name in [*INTERFACES.values(), *IMPLEMENTATIONS.values()]}
    for operation in api["operations"]:
        if operation["on"] and operation["name"] not in LIFECYCLE_OPERATIONS:
            method = method_of(api, operation)
            members[INTERFACES[tuple(operation["on"])]] += interface_methods(api, method)
            for owner in map(IMPLEMENTATIONS.__getitem__, operation["on"]):
                if not is_by_hand(owner, method.name):
                    members[owner] += implementation_methods(method)
    return members
