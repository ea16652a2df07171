"""The blocking client and group. Do not edit: `make generate` writes it from `_async.py`."""

from __future__ import annotations

from ._auth import AuthorizationRequest, LoginResult, LogoutResult
from ._base import ClientBase, GroupBase, completion, listen_filter, round_or
from ._blocking_calls import Calls, Subscription
from ._native import RawObject
from ._reports import GroupStatus, ProbeReport
from ._results import (
    CallToolResult,
    CompleteResult,
    DiscoverResult,
    GetPromptResult,
    InputRequired,
    ListPromptsResult,
    ListResourcesResult,
    ListResourceTemplatesResult,
    ListToolsResult,
    ReadResourceResult,
)

TYPE_CHECKING = False
if not TYPE_CHECKING:
    from ._base import overload
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, overload

    from typing_extensions import Self, Unpack

    from .options import Arguments, CallOptions, ClientOptions, ListOptions, Reference, RoundOptions, Seconds, Target


class Operations(Calls):
    """What a client and a group can both do."""

    def connect(self) -> None:
        """Connects and detects the era now. Any other call does so when it has to."""
        self._run("connect", {})

    def close(self) -> None:
        """Fails the calls in flight, and ends the server's process or our session. Closing twice does no harm."""
        self._run("close", {})

    def __enter__(self) -> Self:
        try:
            self.connect()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def list_tools(self, **options: Unpack[ListOptions]) -> ListToolsResult:
        """Every page of the tools, unless `cursor` or `single_page` is given."""
        return ListToolsResult._of(self._run("listTools", {}, options))

    @overload
    def call_tool(
        self, name: str, arguments: Arguments | None = None, **options: Unpack[CallOptions]
    ) -> CallToolResult: ...
    @overload
    def call_tool(
        self, name: str, arguments: Arguments | None = None, **options: Unpack[RoundOptions]
    ) -> CallToolResult | InputRequired: ...
    def call_tool(
        self, name: str, arguments: Arguments | None = None, **options: Any
    ) -> CallToolResult | InputRequired:
        """Calls a tool. It is never sent twice: if it fails and may have run, the error has `outcome_unknown`."""
        result = self._run("callTool", {"name": name, "arguments": arguments}, options)
        return round_or(CallToolResult._of, result)

    def list_resources(self, **options: Unpack[ListOptions]) -> ListResourcesResult:
        """Every page of the resources, unless `cursor` or `single_page` is given."""
        return ListResourcesResult._of(self._run("listResources", {}, options))

    def list_resource_templates(self, **options: Unpack[ListOptions]) -> ListResourceTemplatesResult:
        """Every page of the resource templates, unless `cursor` or `single_page` is given."""
        return ListResourceTemplatesResult._of(self._run("listResourceTemplates", {}, options))

    @overload
    def read_resource(self, uri: str, **options: Unpack[CallOptions]) -> ReadResourceResult: ...
    @overload
    def read_resource(self, uri: str, **options: Unpack[RoundOptions]) -> ReadResourceResult | InputRequired: ...
    def read_resource(self, uri: str, **options: Any) -> ReadResourceResult | InputRequired:
        """Reads a resource."""
        result = self._run("readResource", {"uri": uri}, options)
        return round_or(ReadResourceResult._of, result)

    def list_prompts(self, **options: Unpack[ListOptions]) -> ListPromptsResult:
        """Every page of the prompts, unless `cursor` or `single_page` is given."""
        return ListPromptsResult._of(self._run("listPrompts", {}, options))

    @overload
    def get_prompt(
        self, name: str, arguments: Mapping[str, str] | None = None, **options: Unpack[CallOptions]
    ) -> GetPromptResult: ...
    @overload
    def get_prompt(
        self, name: str, arguments: Mapping[str, str] | None = None, **options: Unpack[RoundOptions]
    ) -> GetPromptResult | InputRequired: ...
    def get_prompt(
        self, name: str, arguments: Mapping[str, str] | None = None, **options: Any
    ) -> GetPromptResult | InputRequired:
        """Fills in a prompt."""
        result = self._run("getPrompt", {"name": name, "arguments": arguments}, options)
        return round_or(GetPromptResult._of, result)

    def complete(
        self,
        ref: Reference,
        argument: Mapping[str, str],
        context_arguments: Mapping[str, str] | None = None,
        **options: Unpack[CallOptions],
    ) -> CompleteResult:
        """Suggests values for `argument`, which has a `name` and the `value` typed so far."""
        return CompleteResult._of(self._run("complete", completion(ref, argument, context_arguments), options))


class Client(ClientBase, Operations):
    """A connection to one server, in whichever era it speaks.

    Any number of calls can run at once, and interrupting one cancels its request. A client is not tied to the thread,
    task or event loop that opened it. It closes by itself when it is garbage collected or the program exits.
    """

    def discover(self, **options: Unpack[CallOptions]) -> DiscoverResult:
        """The server's versions, capabilities and instructions, in both eras."""
        return DiscoverResult._of(self._run("discover", {}, options))

    @overload
    def request(
        self, method: str, params: Arguments | None = None, **options: Unpack[CallOptions]
    ) -> dict[str, Any]: ...
    @overload
    def request(
        self, method: str, params: Arguments | None = None, **options: Unpack[RoundOptions]
    ) -> dict[str, Any] | InputRequired: ...
    def request(self, method: str, params: Arguments | None = None, **options: Any) -> dict[str, Any] | InputRequired:
        """Sends an extension's request, never twice. What 2026-07-28 deprecates or removes is `unsupported`."""
        result = self._run("request", {"method": method, "params": params}, options)
        return round_or(RawObject.to_dict, result)

    def listen(
        self,
        *,
        tools_list_changed: bool = False,
        prompts_list_changed: bool = False,
        resources_list_changed: bool = False,
        resource_subscriptions: Sequence[str] = (),
        **options: Unpack[CallOptions],
    ) -> Subscription:
        """Subscribes to a modern server's changes. On a legacy server this fails with `unsupported`."""
        wanted = listen_filter(tools_list_changed, prompts_list_changed, resources_list_changed, resource_subscriptions)
        return Subscription(self, wanted, options)

    def login(self, *, timeout: Seconds | None = None) -> LoginResult:
        """Logs in now, even if there is a login. The `Auth` needs `browser`, `on_authorize` or client credentials."""
        return LoginResult._of(self._run("login", {}, {"timeout": timeout}))

    def begin_login(self, *, timeout: Seconds | None = None) -> AuthorizationRequest:
        """Starts a login, and gives the URL to send the user to. Any login so far stays until this one is finished."""
        return AuthorizationRequest._of(self._run("beginLogin", {}, {"timeout": timeout}))

    def finish_login(self, redirect: str | None = None, *, timeout: Seconds | None = None) -> LoginResult:
        """Finishes a login with the URL that the browser was redirected to. Any client with the same store can.

        Without `redirect`, it waits for the browser on loopback.
        """
        return LoginResult._of(self._run("finishLogin", {"redirect": redirect}, {"timeout": timeout}))

    def logout(self) -> LogoutResult:
        """Forgets this server's login, in the store too. Its tokens are not revoked."""
        return LogoutResult._of(self._run("logout", {}))


class Group(GroupBase, Operations):
    """All the servers of a config file as one catalogue. One that is slow, dead or wants a login never hides the rest.

    Tools and prompts are named `server__name`, and each item's `meta` has its server under `mcpdual/server`.
    """

    def status(self, *, after: GroupStatus | None = None, timeout: Seconds | None = None) -> GroupStatus:
        """How each server is doing. With `after`, it waits for a change from that while any server is connecting."""
        return GroupStatus._of(self._run("status", {"after": after and after.revision}, {"timeout": timeout}))

    def client(self, name: str) -> Client:
        """One server's own client, as for logging in or listening. It closes with the group."""
        return self._member(Client, name)


def probe(target: Target, **options: Unpack[ClientOptions]) -> ProbeReport:
    """Reports which protocol versions a server supports. One that cannot be reached gives a report too."""
    client = Client(target, **options)
    try:
        return ProbeReport._of(client._run("probe", {}))
    finally:
        client.close()
