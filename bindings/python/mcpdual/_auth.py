"""How a client is to get its tokens."""

from __future__ import annotations

from ._errors import McpError
from ._model import Model, scalar, strings
from ._wire import declare_handler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._wire import Json
    from .options import AuthOptions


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


class TokenRequest(Model):
    """A request for a bearer token. `rejected` says that the server has just refused the last one."""

    resource: str = scalar("resource", str, "")
    rejected: bool = scalar("rejected", bool, False)
    scopes: list[str] = strings("scopes")


class AuthorizationRequest(Model):
    """A login that waits for its user to visit `url`. `listening` says whether mcpdual is at `redirect_uri`."""

    url: str = scalar("url", str, "")
    redirect_uri: str = scalar("redirectUri", str, "")
    listening: bool = scalar("listening", bool, False)

    def __repr__(self) -> str:
        # The query has the login's `state`.
        return f"AuthorizationRequest(url={self.url.partition('?')[0] + '?...'!r}, listening={self.listening})"


class LoginResult(Model):
    """A login that has succeeded, with its authorization server and the scopes that were asked for."""

    issuer: str = scalar("issuer", str, "")
    scopes: list[str] = strings("scopes")


class LogoutResult(Model):
    """A login that is forgotten."""

    was_logged_in: bool = scalar("wasLoggedIn", bool, False)
