"""Writes the keyword options as `TypedDict`s."""

from common import Api, Entry, doc_with_default, snake_case

from .docstrings import docstring

KINDS = {
    "flag": "bool",
    "count": "int",
    "bytes": "int",
    "duration": "Seconds",
    "text": "str",
    "url": "str",
    "path": "Path",
    "texts": "Sequence[str]",
    "headers": "Mapping[str, str]",
    "pairs": "Mapping[str, str]",
    "variables": "Mapping[str, Path]",
    "object": "Mapping[str, Any]",
    "extensions": "Mapping[str, Any]",
    "auth": "Auth",
    "client_info": "Implementation | Mapping[str, str]",
    "grant": 'Literal["authorization_code", "client_credentials"]',
}
# The core knows only that there is a handler. This is each one's keyword and type.
HANDLERS = {
    "tokenCallback": ("token_callback", "Callable[[TokenRequest], Token | Awaitable[Token]]"),
    "onAuthorize": ("on_authorize", "Callable[[AuthorizationRequest], object]"),
    "store": ("store", "LoginStore"),
    "progress": ("on_progress", "Callable[[Progress], object]"),
    "elicitation": ("on_elicitation", "Callable[[Elicitation], Answer | Awaitable[Answer]]"),
    "onInput": ("on_input", "Callable[[InputRequest], str | Awaitable[str | None] | None]"),
}
STANDARD_IMPORTS = """from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict
"""
RE_EXPORTED = {
    "_aliases": ["Arguments", "LoginStore", "Path", "Resumption", "Seconds", "Target", "Token"],
    "_auth_options": ["AuthOptions"],
    "_error_kinds": ["ErrorKind"],
}


def keywords(options: list[Entry]) -> str:
    lines = ""
    for option in options:
        name, kind = option["name"], option["kind"]
        keyword, annotation = HANDLERS[name] if kind == "handler" else (snake_case(name), KINDS[kind])
        lines += f"    {keyword}: {annotation} | None\n{docstring(doc_with_default(option))}"
    return lines


def auth_module(api: Api) -> str:
    return f'''"""The keyword options of `Auth`, as a type. `mcpdual.options` exports it."""

{STANDARD_IMPORTS}
from ._aliases import LoginStore, Path, Seconds, Token
from ._types import AuthorizationRequest, TokenRequest


class AuthOptions(TypedDict, total=False):
    """What `Auth` takes: `token` or `token_callback` alone, or any of the others for OAuth."""

{keywords(api["options"]["auth"])}'''


def module(api: Api) -> str:
    scopes = api["options"]

    def of_a_call(*sections: str) -> list[Entry]:
        return [option for option in scopes["call"] if option["section"] in sections]

    # In Python, the handler of elicitation belongs to the client, and a file's path is a positional argument.
    elicitation = [option for option in scopes["call"] if option["name"] == "elicitation"]
    any_call = [option for option in of_a_call("general", "handlers") if option not in elicitation]
    file = [option for option in scopes["file"] if option["name"] != "config"]
    imports = [f"from .{source} import {name} as {name}" for source, names in RE_EXPORTED.items() for name in names]
    newline = "\n"
    return f'''"""The keyword options of clients and calls, as types. Only annotations need this module.

Lengths of time are seconds or a `timedelta`. None leaves an option unset.
"""

{STANDARD_IMPORTS}
{newline.join(imports)}
from ._auth import Auth
from ._types import Elicitation, ElicitResult, Implementation, InputRequest, Progress
from ._types import PromptReference, ResourceTemplateReference

Answer: TypeAlias = ElicitResult | Mapping[str, Any]
Reference: TypeAlias = PromptReference | ResourceTemplateReference | Mapping[str, str]


class ClientOptions(TypedDict, total=False):
    """Options that belong to one transport are ignored on the other."""

{keywords(elicitation + scopes["client"])}

class ConfigOptions(ClientOptions, total=False):
    """How to read a config file. The client's options are defaults, which a server's entry can replace."""

{keywords(file)}

class GroupOptions(ConfigOptions, total=False):
    """What a group takes."""

{keywords(scopes["group"])}

class CallOptions(TypedDict, total=False):
    """What any call can take."""

{keywords(any_call)}

class ListOptions(CallOptions, total=False):
    """Without any of these, a list has every page."""

{keywords(of_a_call("pages"))}    cursor: str | None
    """Fetches only the page at an earlier page's `next_cursor`."""


class RoundOptions(CallOptions, total=False):
    """With any of these, a call may return an `InputRequired`."""

{keywords(of_a_call("rounds"))}    resume: Resumption | None
    """Continues a call with what `InputRequired.answer` returned."""
'''
