"""Each way to authorize, against the fixture's authorization server."""

import logging
import stat

import pytest
from mcpdual import Auth, Client
from support import consent, fails, visit


@pytest.fixture
def server(serve):
    return serve("modern", "http", "--auth")


class Store(dict):
    load = dict.get
    save = dict.__setitem__


def echo(client):
    return client.call_tool("echo", {"text": "hi"}).text


def test_a_fixed_token(api, server):
    with fails("auth", "401"):
        api.Client(server.target).connect()
    with api.Client(server.target, auth=Auth(token="fixture-token")) as client:
        assert echo(client) == "hi"


def test_a_token_callback_is_asked_again_after_a_refusal(api, server):
    asked = []

    def supply(request):
        asked.append((request.resource, request.rejected))
        return ("fixture-token", 3600) if request.rejected else "stale"

    with api.Client(server.target, auth=Auth(token_callback=supply)) as client:
        assert echo(client) == echo(client) == "hi"
    assert asked == [(server.target, False), (server.target, True)]


def test_what_a_token_callback_raises_is_the_cause_of_the_error(api, server):
    with fails("auth", "ZeroDivisionError") as raised:
        api.Client(server.target, auth=Auth(token_callback=lambda request: 1 / 0)).connect()
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


def test_ctrl_c_in_a_token_callback_cancels_the_call(server):
    def supply(request):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Client(server.target, auth=Auth(token_callback=supply)).connect()


def test_a_desktop_login_is_refreshed_kept_in_a_file_and_forgotten(api, serve, era, tmp_path, caplog):
    server, file = serve(era, "http", "--auth"), tmp_path / "logins.json"
    auth = Auth(on_authorize=lambda request: visit(consent(request.url)).close(), file=file)
    with caplog.at_level(logging.DEBUG, "mcpdual"), api.Client(server.target, auth=auth) as client:
        assert (client.era, echo(client)) == (era, "hi")
        server.oauth("expire")
        assert echo(client) == "hi"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert not any(f"fixture-{secret}-" in caplog.text for secret in ("access", "refresh", "code"))

    with api.Client(server.target, auth=Auth(file=file)) as later:
        assert echo(later) == "hi"
        assert later.logout().was_logged_in
        with fails("auth"):
            echo(later)
    counts = server.oauth("counts")
    assert (counts["logins"], counts["refreshes"]) == (1, 1)


def test_login_takes_a_pasted_redirect(api, server):
    client = api.Client(server.target, auth=Auth(on_authorize=lambda request: consent(request.url)))
    assert client.login().scopes == ["mcp"]
    with client:
        assert echo(client) == "hi"


def test_a_web_login_is_finished_by_another_client_with_the_same_store(api, server):
    auth = Auth(redirect_uri="https://app.example.invalid/callback", store=Store())
    with fails("auth"):
        api.Client(server.target, auth=auth).connect()
    request = api.Client(server.target, auth=auth).begin_login()
    assert not request.listening and "state=" in request.url and "state=" not in repr(request)
    login = api.Client(server.target, auth=auth).finish_login(consent(request.url))
    assert server.target.startswith(login.issuer)
    with api.Client(server.target, auth=auth) as client:
        assert echo(client) == "hi"


def test_client_credentials(api, server):
    auth = Auth(grant="client_credentials", client_id="fixture-client", client_secret="fixture-secret")
    with api.Client(server.target, auth=auth) as client:
        assert echo(client) == "hi"
    assert server.oauth("counts")["clientGrants"] == 1


@pytest.mark.parametrize("options", [{"store": {}}, {"token_callback": "x"}, {"client_idd": "x"}, {"client_id": 1}])
def test_a_bad_option_is_named(api, options):
    with fails("config", *options):
        api.Client("http://127.0.0.1/mcp", auth=Auth(**options))
