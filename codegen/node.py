"""Node's TypeScript declarations, its plain methods, and its list of auth topics."""

import json
import re
import textwrap

from common import NOTICE, ROOT, Api, Entry, Files, doc_with_default, formatted, respelled

BIOME = ROOT / ".build/node-tools/node_modules/.bin/biome"

PRIMITIVES = {
    "integer": "number",
    "object": "Record<string, unknown>",
    "schema": "JsonSchema",
    "any": "unknown",
    "nothing": "void",
}
RENAMED_TYPES = {"Content": "ContentBlock", "Failure": "ErrorJson"}
# The variants of a union whose record has other uses too, by their tag. Any other record gets the tag as a field.
VARIANT_NAMES = {"image": "ImageContent", "audio": "AudioContent", "resource_link": "ResourceLink"}
# Which fields these have depends on one of them. Each is generated as `<name>Fields`, and narrowed by hand.
NARROWED = {"Elicitation", "Notification", "ResourceContents", "ServerStatus"}
# Where TypeScript can say more than the core does.
EXACT_TYPES = {
    "Tool.inputSchema": "ObjectSchema",
    "ServerCapabilities.tools": "{ listChanged?: boolean }",
    "ServerCapabilities.resources": "{ listChanged?: boolean; subscribe?: boolean }",
    "ServerCapabilities.prompts": "{ listChanged?: boolean }",
    "ServerCapabilities.extensions": "Record<string, Record<string, unknown>>",
    "ServerCapabilities.experimental": "Record<string, Record<string, unknown>>",
    "DiscoverResult._meta": 'Meta & { "io.modelcontextprotocol/serverInfo"?: Implementation }',
    "Elicitation.requestedSchema": "ObjectSchema",
    "ElicitResult.content": "Record<string, string | number | bigint | boolean | string[] | undefined>",
    "InputRequired.inputRequests": "Record<string, ElicitationRequest>",
    "ProbeReport.serverInfoSelfReported": "true",
    "callTool.arguments": "object",
    "getPrompt.arguments": "Record<string, string | number | boolean | undefined>",
    "complete.ref": '{ type: "ref/prompt"; name: string } | { type: "ref/resource"; uri: string }',
    "complete.argument": "{ name: string; value: string }",
    "complete.context": "{ arguments?: Record<string, string> | undefined }",
}
# What a type has beside its fields.
EXTRA_MEMBERS = {
    "ServerCapabilities": "[capability: string]: unknown;",
    "InputRequired": 'resultType: "input_required";',
}

OPTION_TYPES = {
    "flag": "boolean",
    "count": "number",
    "bytes": "number",
    "duration": "number",
    "text": "string",
    "path": "string",
    "url": "string | URL",
    "texts": "readonly string[]",
    "headers": "HeaderValues",
    "variables": "Variables",
    "pairs": "Record<string, string | undefined>",
    "object": "Record<string, unknown>",
    "auth": "Auth",
    "client_info": "{ name: string; version: string }",
    "extensions": "Record<string, object>",
    "grant": '"authorization_code" | "client_credentials"',
}
# Every handler, and the options that take more than their kind says.
EXACT_OPTION_TYPES = {
    "legacySessionId": "string | null",
    "traceContext": "TraceContext",
    "progress": "(progress: Progress) => unknown",
    "elicitation": "Handler<Elicitation, ElicitResult>",
    "onInput": "Handler<InputRequest, string | null | undefined>",
    "tokenCallback": "Handler<TokenRequest, string | Token>",
    "onAuthorize": "Handler<AuthorizationRequest, unknown>",
    "store": "LoginStore",
}
RENAMED_OPTIONS = {
    "progress": "onprogress",
    "elicitation": "onelicitation",
    "onInput": "oninput",
    "onAuthorize": "onauthorize",
}

# The methods that lib/ writes by hand, each with its signature.
BY_HAND = {
    "connect": "(options?: CallOptions): Promise<void>",
    "close": "(): Promise<void>",
    "callTool": ": WithOptionsThird<CallToolParams, CallToolResult> & WithRounds<CallToolParams, CallToolResult>",
    "listen": "(filter: Filter, options?: CallOptions): Promise<Subscription>",
    "request": "<T = Record<string, unknown>>(request: RawRequest, options?: CallOptions | ManualOptions): Promise<T>",
    "finishLogin": "(redirect: string | URL, options?: CallOptions): Promise<LoginResult>",
}
WITH_OWN_PARAMS = {"request", "finishLogin"}
# A group takes the name of a `server` among the parameters of these.
TAKE_A_SERVER = {"readResource", "complete"}
OWNERS = {"Shared": ["Client", "Group"], "Client": ["Client"], "Group": ["Group"]}


def generate(api: Api) -> Files:
    sources = {
        "types/generated/protocol.d.ts": with_imports(protocol(api)),
        "types/generated/options.d.ts": with_imports(options(api)),
        "types/generated/operations.d.ts": with_imports(operations(api)),
        "lib/generated/methods.js": methods(api),
        "lib/generated/topics.js": topics(api),
    }
    return {f"bindings/node/{name}": finished(name, text) for name, text in sources.items()}


def finished(name: str, text: str) -> str:
    return formatted([str(BIOME), "format", f"--stdin-file-path={name}"], f"// {NOTICE}\n\n{text}")


def with_imports(declarations: str) -> str:
    """Imports each type that is used and not declared."""
    code = re.sub(r'/\*\*.*?\*/|"[^"]*"', "", declarations, flags=re.DOTALL)
    declared = set(re.findall(r"export (?:type|interface) (\w+)", code))
    used = set(re.findall(r"\b[A-Z]\w+", code)) - declared - {"Promise", "Record", "URL"}
    return f'import type {{ {", ".join(sorted(used, key=str.lower))} }} from "../all.js";\n\n{declarations}'


def comment(api: Api, doc: str, indent: int = 0) -> str:
    doc = respelled(api, doc, lambda name: RENAMED_OPTIONS.get(name, name))
    if "\n" not in doc and indent + len(f"/** {doc} */") <= 120:
        return f"/** {doc} */\n" if doc else ""
    lines = "\n\n".join(textwrap.fill(text, 117 - indent, break_on_hyphens=False) for text in doc.split("\n\n"))
    return "/**\n" + "".join(f" * {line}".rstrip() + "\n" for line in lines.split("\n")) + " */\n"


def type_of(described: str | Entry) -> str:
    match described:
        case {"list": item}:
            return f"{type_of(item)}[]"
        case {"map": value}:
            return f"Record<string, {type_of(value)}>"
        case {"nullable": value}:
            return f"{type_of(value)} | null"
    return (PRIMITIVES | RENAMED_TYPES).get(str(described), str(described))


def members(api: Api, owner: str, fields: list[Entry], is_input: bool) -> str:
    lines = []
    for field in fields:
        name, presence = field["name"], field["presence"]
        written = EXACT_TYPES.get(f"{owner}.{name}", "Meta" if name == "_meta" else type_of(field["type"]))
        if is_input and written.endswith("[]"):
            written = f"readonly {written}"
        if presence == "nullable":
            written += " | null"
        elif presence == "optional" and is_input:
            written += " | undefined"
        lines.append(f"{comment(api, field['doc'], 2)}{name}{'?' if presence == 'optional' else ''}: {written};\n")
    return "".join(lines)


def one_of(values: list[str]) -> str:
    return " | ".join(json.dumps(value) for value in values)


def protocol(api: Api) -> str:
    tags = {
        variant["type"]: f'{union["tag"]}: "{variant["value"]}";\n'
        for union in api["types"]
        for variant in union.get("variants", [])
        if variant["value"] not in VARIANT_NAMES
    }
    results = {operation["result"] for operation in api["operations"]}
    parts = []
    for declared in api["types"]:
        name = declared["name"]
        if declared["form"] == "choice":
            body = one_of(declared["values"])
        elif declared["form"] == "union":
            body = " | ".join(VARIANT_NAMES.get(variant["value"], variant["type"]) for variant in declared["variants"])
            parts += [
                f'export type {VARIANT_NAMES[value]} = {variant["type"]} & {{ {declared["tag"]}: "{value}" }};'
                for variant in declared["variants"]
                if (value := variant["value"]) in VARIANT_NAMES
            ]
        else:
            fields = members(api, name, declared["fields"], declared["form"] == "input")
            is_from_server = name in results and any(field["name"] == "_meta" for field in declared["fields"])
            base = "Result & " if is_from_server else ""
            body = base + "{\n" + tags.get(name, "") + fields + EXTRA_MEMBERS.get(name, "") + "}"
        suffix = "Fields" if name in NARROWED else ""
        parts.append(f"{comment(api, declared['doc'])}export type {type_of(name)}{suffix} = {body};")
    kinds = "".join(f'\n{comment(api, kind["doc"], 2)}| "{kind["name"]}"' for kind in api["errorKinds"])
    return "\n\n".join([*parts, f"export type ErrorKind ={kinds};"])


def options(api: Api) -> str:
    def select(scope: str, *sections: str) -> list[Entry]:
        return [option for option in api["options"][scope] if not sections or option["section"] in sections]

    def declare(name: str, chosen: list[Entry], form: str = "Optional<{}>", doc: str = "") -> str:
        lines = "".join(
            f"{comment(api, doc_with_default(option), 4 if '&' in form else 2)}"
            f"{RENAMED_OPTIONS.get(option['name'], option['name'])}: "
            f"{EXACT_OPTION_TYPES.get(option['name']) or OPTION_TYPES[option['kind']]};\n"
            for option in chosen
        )
        body = form.format("{\n" + lines + "}")
        return f"{comment(api, doc)}export type {name} = {body};"

    by_name = {option["name"]: option for option in select("call", "handlers") + select("auth", "token")}
    transports = "Options that belong to one transport are ignored on the other."
    return "\n\n".join(
        [
            declare("ClientOptions", [*select("client"), by_name["elicitation"]], doc=transports),
            declare("CallOptions", [*select("call", "general"), by_name["progress"]], "Abortable & Optional<{}>"),
            declare("ListOptions", select("call", "pages"), "CallOptions & Optional<{}>"),
            declare("ManualOptions", select("call", "rounds"), "CallOptions & {}"),
            declare("FixedToken", [by_name["token"]], "{}"),
            declare("SuppliedToken", [by_name["tokenCallback"]], "{}"),
            declare("OAuthOptions", select("auth", "oauth")),
            declare("ConfigValues", select("file", "values")),
            declare("GroupOwnOptions", select("group")),
        ]
    )


def params_name(operation: Entry) -> str | None:
    if "pages" in operation["traits"]:
        return "ListParams"
    return f"{operation['name'][0].upper()}{operation['name'][1:]}Params" if operation["params"] else None


def needs_params(operation: Entry) -> bool:
    return any(param["presence"] == "required" for param in operation["params"])


def options_name(operation: Entry) -> str:
    return "ListOptions" if "pages" in operation["traits"] else "CallOptions"


def signature(operation: Entry, owner: str) -> str:
    name, params, result = operation["name"], params_name(operation), type_of(operation["result"])
    if name in BY_HAND:
        return f"{name}{BY_HAND[name]}"
    if owner == "Group" and name in TAKE_A_SERVER:
        params = f"{params} & OnServer"
    if owner == "Group" and "pages" in operation["traits"]:
        result = f"GroupList<{result}>"
    if "rounds" in operation["traits"]:
        return f"{name}: WithRounds<{params}, {result}>"
    first = f"params{'' if needs_params(operation) else '?'}: {params}, " if params else ""
    return f"{name}({first}options?: {options_name(operation)}): Promise<{result}>"


def operations(api: Api) -> str:
    parts = []
    for operation in api["operations"]:
        name = operation["name"]
        if operation["params"] and operation["on"] and name not in WITH_OWN_PARAMS:
            meta = "_meta?: Meta | undefined;" if "Client" in operation["on"] else ""
            fields = members(api, name, operation["params"], is_input=True)
            parts.append(f"export type {params_name(operation)} = {{\n{fields}{meta}}};")
    for owner, on in OWNERS.items():
        # A group repeats the shared operations whose signatures are wider there.
        lines = "".join(
            f"{comment(api, operation['doc'], 2)}{signature(operation, owner)};\n"
            for operation in api["operations"]
            if operation["on"] == on or signature(operation, owner) != signature(operation, "Shared")
        )
        base = "" if owner == "Shared" else " extends Operations"
        parts.append(f"export interface {owner}Methods{base} {{\n{lines}}}")
    return "\n\n".join(parts)


def method(operation: Entry) -> str:
    name, params = operation["name"], params_name(operation)
    first = f"@param {{api.{params}}} {'params' if needs_params(operation) else '[params]'} " if params else ""
    return f"""
        /** {first}@param {{api.{options_name(operation)}}} [options] */
        {name}({"params, " if params else ""}options) {{
          return this.#channel.run("{name}", {"params" if params else "null"}, options);
        }}
    """


def methods(api: Api) -> str:
    parts = [
        '/** @import { Channel } from "../channel.js" */\n/** @import * as api from "../../types/index.js" */',
        'const { Operations } = require("../operations.js");',
    ]
    for owner, on in OWNERS.items():
        plain = [each for each in api["operations"] if each["on"] == on and each["name"] not in BY_HAND]
        parts.append(f"""
            class {owner}Methods extends {"Operations" if owner == "Shared" else "SharedMethods"} {{
              #channel;

              /** @param {{Channel}} channel */
              constructor(channel) {{
                super(channel);
                this.#channel = channel;
              }}
              {"".join(map(method, plain))}
            }}
        """)
    return "\n\n".join([*parts, "module.exports = { ClientMethods, GroupMethods, SharedMethods };"])


def topics(api: Api) -> str:
    names = [topic["name"] for topic in api["topics"] if topic["auth"]]
    why = "The core must hear of these handlers' failures: other calls, or a group's other servers, may be waiting too."
    return f"{comment(api, why)}exports.AUTH_TOPICS = {json.dumps(names)};"
