"""The asyncio client and group. `make generate` writes `_blocking.py` from this file."""

from __future__ import annotations

from ._async_calls import AsyncCalls, AsyncSubscription
from ._auth import AuthorizationRequest, LoginResult, LogoutResult
from ._base import ClientBase, GroupBase, completion, listen_filter, round_or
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


class AsyncOperations(AsyncCalls):
    """What a client and a group can both do."""

    async def connect(self) -> None:
        """Connects and detects the era now. Any other call does so when it has to."""
        await self._run("connect", {})

    async def close(self) -> None:
        """Fails the calls in flight, and ends the server's process or our session. Closing twice does no harm."""
        await self._run("close", {})

    async def __aenter__(self) -> Self:
        try:
            await self.connect()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def list_tools(self, **options: Unpack[ListOptions]) -> ListToolsResult:
        """Every page of the tools, unless `cursor` or `single_page` is given."""
        return ListToolsResult._of(await self._run("listTools", {}, options))

    @overload
    async def call_tool(
        self, name: str, arguments: Arguments | None = None, **options: Unpack[CallOptions]
    ) -> CallToolResult: ...
    @overload
    async def call_tool(
        self, name: str, arguments: Arguments | None = None, **options: Unpack[RoundOptions]
    ) -> CallToolResult | InputRequired: ...
    async def call_tool(
        self, name: str, arguments: Arguments | None = None, **options: Any
    ) -> CallToolResult | InputRequired:
        """Calls a tool. It is never sent twice: if it fails and may have run, the error has `outcome_unknown`."""
        result = await self._run("callTool", {"name": name, "arguments": arguments}, options)
        return round_or(CallToolResult._of, result)

    async def list_resources(self, **options: Unpack[ListOptions]) -> ListResourcesResult:
        """Every page of the resources, unless `cursor` or `single_page` is given."""
        return ListResourcesResult._of(await self._run("listResources", {}, options))

    async def list_resource_templates(self, **options: Unpack[ListOptions]) -> ListResourceTemplatesResult:
        """Every page of the resource templates, unless `cursor` or `single_page` is given."""
        return ListResourceTemplatesResult._of(await self._run("listResourceTemplates", {}, options))

    @overload
    async def read_resource(self, uri: str, **options: Unpack[CallOptions]) -> ReadResourceResult: ...
    @overload
    async def read_resource(self, uri: str, **options: Unpack[RoundOptions]) -> ReadResourceResult | InputRequired: ...
    async def read_resource(self, uri: str, **options: Any) -> ReadResourceResult | InputRequired:
        """Reads a resource."""
        result = await self._run("readResource", {"uri": uri}, options)
        return round_or(ReadResourceResult._of, result)

    async def list_prompts(self, **options: Unpack[ListOptions]) -> ListPromptsResult:
        """Every page of the prompts, unless `cursor` or `single_page` is given."""
        return ListPromptsResult._of(await self._run("listPrompts", {}, options))

    @overload
    async def get_prompt(
        self, name: str, arguments: Mapping[str, str] | None = None, **options: Unpack[CallOptions]
    ) -> GetPromptResult: ...
    @overload
    async def get_prompt(
        self, name: str, arguments: Mapping[str, str] | None = None, **options: Unpack[RoundOptions]
    ) -> GetPromptResult | InputRequired: ...
    async def get_prompt(
        self, name: str, arguments: Mapping[str, str] | None = None, **options: Any
    ) -> GetPromptResult | InputRequired:
        """Fills in a prompt."""
        result = await self._run("getPrompt", {"name": name, "arguments": arguments}, options)
        return round_or(GetPromptResult._of, result)

    async def complete(
        self,
        ref: Reference,
        argument: Mapping[str, str],
        context_arguments: Mapping[str, str] | None = None,
        **options: Unpack[CallOptions],
    ) -> CompleteResult:
        """Suggests values for `argument`, which has a `name` and the `value` typed so far."""
        return CompleteResult._of(await self._run("complete", completion(ref, argument, context_arguments), options))


class AsyncClient(ClientBase, AsyncOperations):
    """A connection to one server, in whichever era it speaks.

    Any number of calls can run at once, and interrupting one cancels its request. A client is not tied to the thread,
    task or event loop that opened it. It closes by itself when it is garbage collected or the program exits.
    """

    async def discover(self, **options: Unpack[CallOptions]) -> DiscoverResult:
        """The server's versions, capabilities and instructions, in both eras."""
        return DiscoverResult._of(await self._run("discover", {}, options))

    @overload
    async def request(
        self, method: str, params: Arguments | None = None, **options: Unpack[CallOptions]
    ) -> dict[str, Any]: ...
    @overload
    async def request(
        self, method: str, params: Arguments | None = None, **options: Unpack[RoundOptions]
    ) -> dict[str, Any] | InputRequired: ...
    async def request(
        self, method: str, params: Arguments | None = None, **options: Any
    ) -> dict[str, Any] | InputRequired:
        """Sends an extension's request, never twice. What 2026-07-28 deprecates or removes is `unsupported`."""
        result = await self._run("request", {"method": method, "params": params}, options)
        return round_or(RawObject.to_dict, result)

    def listen(
        self,
        *,
        tools_list_changed: bool = False,
        prompts_list_changed: bool = False,
        resources_list_changed: bool = False,
        resource_subscriptions: Sequence[str] = (),
        **options: Unpack[CallOptions],
    ) -> AsyncSubscription:
        """Subscribes to a modern server's changes. On a legacy server this fails with `unsupported`."""
        wanted = listen_filter(tools_list_changed, prompts_list_changed, resources_list_changed, resource_subscriptions)
        return AsyncSubscription(self, wanted, options)

    async def login(self, *, timeout: Seconds | None = None) -> LoginResult:
        """Logs in now, even if there is a login. The `Auth` needs `browser`, `on_authorize` or client credentials."""
        return LoginResult._of(await self._run("login", {}, {"timeout": timeout}))

    async def begin_login(self, *, timeout: Seconds | None = None) -> AuthorizationRequest:
        """Starts a login, and gives the URL to send the user to. Any login so far stays until this one is finished."""
        return AuthorizationRequest._of(await self._run("beginLogin", {}, {"timeout": timeout}))

    async def finish_login(self, redirect: str | None = None, *, timeout: Seconds | None = None) -> LoginResult:
        """Finishes a login with the URL that the browser was redirected to. Any client with the same store can.

        Without `redirect`, it waits for the browser on loopback.
        """
        return LoginResult._of(await self._run("finishLogin", {"redirect": redirect}, {"timeout": timeout}))

    async def logout(self) -> LogoutResult:
        """Forgets this server's login, in the store too. Its tokens are not revoked."""
        return LogoutResult._of(await self._run("logout", {}))


class AsyncGroup(GroupBase, AsyncOperations):
    """All the servers of a config file as one catalogue. One that is slow, dead or wants a login never hides the rest.

    Tools and prompts are named `server__name`, and each item's `meta` has its server under `mcpdual/server`.
    """

    async def status(self, *, after: GroupStatus | None = None, timeout: Seconds | None = None) -> GroupStatus:
        """How each server is doing. With `after`, it waits for a change from that while any server is connecting."""
        return GroupStatus._of(await self._run("status", {"after": after and after.revision}, {"timeout": timeout}))

    def client(self, name: str) -> AsyncClient:
        """One server's own client, as for logging in or listening. It closes with the group."""
        return self._member(AsyncClient, name)


async def probe_async(target: Target, **options: Unpack[ClientOptions]) -> ProbeReport:
    """Reports which protocol versions a server supports. One that cannot be reached gives a report too."""
    client = AsyncClient(target, **options)
    try:
        return ProbeReport._of(await client._run("probe", {}))
    finally:
        await client.close()
