"""How a client is to get its tokens."""

from __future__ import annotations

from ._errors import McpError
from ._wire import declare_handler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._auth_options import AuthOptions
    from ._wire import Json


class Auth:
    """How to authorize requests to an HTTP server. `mcpdual.options.AuthOptions` has the options.

    Give a `token`, a `token_callback`, or options for OAuth. With none it is OAuth, and calls fail with `auth` until
    `begin_login` and `finish_login` have run. A call logs in by itself only with `browser`, `on_authorize` or client
    credentials.
    """

    def __init__(self, **options: Unpack[AuthOptions]) -> None:
        given: Json = dict(options)
        self._handlers = declare_handler(given, "on_authorize", "authorize")
        self._handlers |= declare_handler(given, "token_callback", "token")
        if (store := given.get("store")) is not None:
            if not all(callable(getattr(store, name, None)) for name in ("load", "save")):
                raise McpError("the option store needs the methods load(key) and save(key, value)", "config")
            self._handlers |= {"loadLogin": store.load, "saveLogin": store.save}
            given["store"] = True
        self._options = given

    def __repr__(self) -> str:
        return f"Auth({', '.join(f'{name}=...' for name in self._options)})"
