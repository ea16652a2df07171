"""What `_types.py` has beyond the core's fields: its first lines, and the methods of some classes."""

HEADER = '''"""What operations return, and what handlers are given."""

from __future__ import annotations

from ._model import Model, anything, decode_base64, many, mapping, number, one, scalar, strings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal

    from ._aliases import Resumption
    from ._error_kinds import ErrorKind
    from ._model import Data


class _Result(Model):
    meta: dict[str, Any] | None = mapping("_meta")

    @property
    def result_type(self) -> str:
        """`complete`, or `input_required` for an `InputRequired`."""
        return self._data.get("resultType") or "complete"


class PromptReference(Model, type="ref/prompt"):
    """Tells `complete` which prompt the argument belongs to."""

    type: Literal["ref/prompt"] = scalar("type", str)
    name: str = scalar("name", str, "")


class ResourceTemplateReference(Model, type="ref/resource"):
    """Tells `complete` which resource template the argument belongs to."""

    type: Literal["ref/resource"] = scalar("type", str)
    uri: str = scalar("uri", str, "")
'''

UNKNOWN_CONTENT = '''
class UnknownContent(Model):
    """A block of a type that this release does not know. `to_dict` gives all of it."""

    # At run time this is the server's own string. Declared as `str`, it would stop `block.type == "text"` narrowing.
    type: Literal["(any other type)"] = scalar("type", str, "")
    annotations: Annotations | None = one("annotations", Annotations._of)
    meta: dict[str, Any] | None = mapping("_meta")
'''

RESOURCE_CONTENTS = """
ResourceContents = TextResourceContents | BlobResourceContents


def _resource_contents(data: Data) -> ResourceContents:
    return (BlobResourceContents if type(data.get("blob")) is str else TextResourceContents)._of(data)
"""

METHODS = {
    "TextResourceContents": '''
    def to_bytes(self) -> bytes:
        """The text in UTF-8."""
        return self.text.encode()
''',
    "BlobResourceContents": '''
    def to_bytes(self) -> bytes:
        """The decoded blob."""
        return decode_base64(self.blob)
''',
    "_MediaContent": '''
    def to_bytes(self) -> bytes:
        """The decoded data."""
        return decode_base64(self.data)
''',
    "DiscoverResult": '''
    @property
    def server_info(self) -> Implementation | None:
        """The server's name and version, as it reports them itself."""
        info = (self.meta or {}).get("io.modelcontextprotocol/serverInfo")
        return Implementation._of(info) if type(info) is dict else None
''',
    "CallToolResult": '''
    @property
    def text(self) -> str:
        """The text of all the text blocks, joined by newlines."""
        return "\\n".join([block.text for block in self.content if isinstance(block, TextContent)])
''',
    "ElicitResult": """
    def __init__(
        self, action: Literal["accept", "decline", "cancel"], content: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(action=action, content=content)
""",
    "InputRequired": '''
    @property
    def requests(self) -> dict[str, Elicitation]:
        """Each question, by the key that its answer must have."""
        return {key: Elicitation._of(request["params"]) for key, request in self.input_requests.items()}

    def answer(self, answers: Mapping[str, ElicitResult | Mapping[str, Any]]) -> Resumption:
        """What to pass as `resume`, to the same method with the same arguments, on this client or another."""
        state = self._data.get("requestState")
        return {"inputRequests": self.input_requests, "requestState": state, "inputResponses": answers}
''',
    "AuthorizationRequest": """
    def __repr__(self) -> str:
        # The query is left out because it holds the login's `state`, which is a secret.
        return f"AuthorizationRequest(url={self.url.partition('?')[0] + '?...'!r}, listening={self.listening})"
""",
}
