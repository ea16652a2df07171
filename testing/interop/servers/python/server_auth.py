"""A server behind the Python SDK's own authorization server, on either major version. It approves every login."""

import importlib
import secrets
import socket
import time
from collections import Counter
from importlib.metadata import version

import uvicorn
from common import register
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.requests import Request
from starlette.responses import JSONResponse

LIFETIME = 3600


class Provider:
    """Only stores what is issued. The SDK's handlers check PKCE, clients, redirect URIs, scopes and resources."""

    def __init__(self) -> None:
        self.clients: dict[str, OAuthClientInformationFull] = {}
        self.codes: dict[str, AuthorizationCode] = {}
        self.access_tokens: dict[str, AccessToken] = {}
        self.refresh_tokens: dict[str, RefreshToken] = {}
        self.resources: dict[str, str | None] = {}
        self.counts = Counter(logins=0, refreshes=0)

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        return self.clients.get(client_id)

    async def register_client(self, client: OAuthClientInformationFull) -> None:
        self.clients[str(client.client_id)] = client

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        code, asked = secrets.token_urlsafe(), params.model_dump()
        issued = {"code": code, "client_id": client.client_id, "expires_at": time.time() + LIFETIME}
        self.codes[code] = AuthorizationCode.model_validate(asked | issued | {"scopes": params.scopes or ["mcp"]})
        # Releases before protocol 2025-06-18 know no resource.
        self.resources[str(client.client_id)] = asked.get("resource")
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client: OAuthClientInformationFull, code: str) -> AuthorizationCode | None:
        return self.codes.pop(code, None)

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, code: AuthorizationCode
    ) -> OAuthToken:
        self.counts["logins"] += 1
        return self.issue(code.client_id, code.scopes)

    async def load_refresh_token(self, client: OAuthClientInformationFull, token: str) -> RefreshToken | None:
        return self.refresh_tokens.pop(token, None)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        self.counts["refreshes"] += 1
        return self.issue(token.client_id, scopes)

    async def load_access_token(self, token: str) -> AccessToken | None:
        return self.access_tokens.get(token)

    def issue(self, client_id: str, scopes: list[str]) -> OAuthToken:
        access, refresh = secrets.token_urlsafe(), secrets.token_urlsafe()
        grant = {"client_id": client_id, "scopes": scopes, "resource": self.resources[client_id]}
        self.access_tokens[access] = AccessToken.model_validate(grant | {"token": access})
        self.refresh_tokens[refresh] = RefreshToken.model_validate(grant | {"token": refresh})
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=LIFETIME, scope=" ".join(scopes))

    async def expire(self, request: Request) -> JSONResponse:
        """Ends every access token, and tells how many logins and refreshes there have been."""
        self.access_tokens.clear()
        return JSONResponse(self.counts)


listener = socket.create_server(("127.0.0.1", 0))
origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
settings = {
    "issuer_url": origin,
    "resource_server_url": f"{origin}/mcp",
    "validate_token_resource": True,
    "required_scopes": ["mcp"],
    "client_registration_options": {"enabled": True, "valid_scopes": ["mcp"], "default_scopes": ["mcp"]},
}
module, name = ("fastmcp", "FastMCP") if version("mcp").startswith("1.") else ("mcpserver", "MCPServer")
provider = Provider()
server = getattr(importlib.import_module(f"mcp.server.{module}"), name)(
    "interop", log_level="WARNING", auth_server_provider=provider, auth=AuthSettings.model_validate(settings)
)
register(server)
server.custom_route("/expire", methods=["POST"])(provider.expire)

app = server.streamable_http_app()
print(f"{origin}/mcp", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
