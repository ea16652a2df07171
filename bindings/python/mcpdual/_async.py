"""The asyncio client and group."""

from __future__ import annotations

from ._async_operations import AsyncClientOperations, AsyncGroupOperations, AsyncOperations
from ._base import ClientBase, GroupBase
from ._types import CompleteResult, GroupStatus, ProbeReport

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from typing_extensions import Self, Unpack

    from .options import CallOptions, ClientOptions, Reference, Seconds, Target


class _Shared(AsyncOperations):
    async def __aenter__(self) -> Self:
        try:
            await self.connect()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def complete(
        self,
        ref: Reference,
        argument: Mapping[str, str],
        context_arguments: Mapping[str, str] | None = None,
        **options: Unpack[CallOptions],
    ) -> CompleteResult:
        """Suggests values for `argument`, which has a `name` and the `value` typed so far."""
        context = {"context": {"arguments": context_arguments}} if context_arguments else {}
        return CompleteResult._of(await self._run("complete", {"ref": ref, "argument": argument, **context}, options))


class AsyncClient(ClientBase, _Shared, AsyncClientOperations):
    """A connection to one server, in whichever era it speaks.

    Any number of calls can run at once, and interrupting one cancels its request. A client is not tied to the thread,
    task or event loop that opened it. It closes by itself when it is garbage collected or the program exits.
    """


class AsyncGroup(GroupBase, _Shared, AsyncGroupOperations):
    """All the servers of a config file as one catalogue. One that is slow, dead or wants a login never hides the rest.

    Tools and prompts are named `server__name`, and each item's `meta` has its server under `mcpdual/server`.
    """

    async def status(self, *, after: GroupStatus | None = None, timeout: Seconds | None = None) -> GroupStatus:
        """How each server is doing. Given an earlier status, it waits for a change, unless no server is connecting."""
        return GroupStatus._of(await self._run("status", {"after": after and after.revision}, {"timeout": timeout}))

    def client(self, name: str) -> AsyncClient:
        """One server's own client, for logging in or listening. It closes with the group."""
        return self._member(AsyncClient, name)


async def probe_async(target: Target, **options: Unpack[ClientOptions]) -> ProbeReport:
    """Reports which protocol versions a server supports. If it cannot be reached, the report's `error` says why."""
    client = AsyncClient(target, **options)
    try:
        return ProbeReport._of(await client._run("probe", {}))
    finally:
        await client.close()
