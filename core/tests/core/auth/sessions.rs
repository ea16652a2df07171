//! A 401 with no challenge on a legacy session, which may be about the token or about the session.

use super::*;
use crate::support::with_sessions;

/// After one call, the server answers a bare 401 to the requests that `refuses` picks, given that call. Returns how many
/// sessions and logins there have been once a second call has succeeded.
fn sessions_and_logins(refuses: fn(&Message, &Message) -> bool) -> (usize, usize) {
    let server = HttpServer::scripted(Config::new(Kind::Session).auth(true), move |x| {
        let first = x.wire().sent("tools/call").into_iter().next();
        let is_refused =
            first.is_some_and(|first| x.is_request() && x.id() != first.id() && refuses(x.message(), &first));
        if is_refused { x.respond(401, "", "") } else { x.standard() }
    });
    let client = server.client_with(with_sessions().auth(with_user()));
    (0..2).for_each(|_| assert_works(&client));
    assert_eq!(server.wire().runs("echo"), 2);
    (server.wire().count("notifications/initialized"), requests_to(&server, "/oauth/authorize").len())
}

#[test]
fn a_lost_session_starts_no_login() {
    assert_eq!(sessions_and_logins(|request, first| request.session_id() == first.session_id()), (2, 1));
}

#[test]
fn an_expired_token_costs_no_session() {
    assert_eq!(
        sessions_and_logins(|request, first| request.header("authorization") == first.header("authorization")),
        (1, 1)
    );
}

#[test]
fn a_call_that_alone_is_refused_still_gets_its_login() {
    let server = HttpServer::scripted(Config::new(Kind::Session).auth(true), |x| {
        let logins = x.wire().messages().iter().filter(|sent| sent.path.starts_with("/oauth/authorize")).count();
        if x.method() == "tools/call" && logins < 2 { x.respond(401, "", "") } else { x.standard() }
    });
    assert_works(&server.client_with(with_sessions().auth(with_user())));
    assert_eq!((server.wire().count("notifications/initialized"), server.wire().runs("echo")), (1, 1));
}
