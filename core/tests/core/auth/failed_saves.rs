//! A store that cannot save. The fixture's refresh tokens work once, so a successor that is not kept is a lost login.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::*;
use crate::support::echo;

/// A place for logins that several clients share, as processes would, and whose saves can be made to fail.
#[derive(Clone)]
enum Place {
    File(Arc<Logins>),
    Host(HostStore),
}

impl Place {
    fn each() -> [Self; 2] {
        [Self::File(Logins::new().into()), Self::Host(HostStore::default())]
    }

    fn with(&self, auth: Auth) -> Auth {
        match self {
            Self::File(logins) => auth.file(&logins.path),
            Self::Host(store) => auth.store(store.clone()),
        }
    }

    fn auth(&self) -> Auth {
        self.with(Auth::oauth())
    }

    fn set_broken(&self, is_broken: bool) {
        match self {
            // A folder in the way of the next version stops root too.
            Self::File(logins) => {
                let next = logins.path.with_extension("json.locks").join("next");
                if is_broken { fs::create_dir_all(next) } else { fs::remove_dir(next) }.unwrap();
            }
            Self::Host(store) => *store.is_full.lock().unwrap() = is_broken,
        }
    }

    fn login(&self, server: &HttpServer) -> Value {
        match self {
            Self::File(logins) => logins.read()["logins"][server.url()].take(),
            Self::Host(store) => {
                store.load(&server.url()).unwrap().map_or(Value::Null, |text| serde_json::from_str(&text).unwrap())
            }
        }
    }

    fn make_due(&self, server: &HttpServer) {
        let mut login = self.login(server);
        login["renewAt"] = json!(1);
        match self {
            Self::File(logins) => logins.edit(server, |stored| *stored = login),
            Self::Host(store) => store.save(&server.url(), Some(&login.to_string())).unwrap(),
        }
    }
}

/// A client whose refresh has succeeded, while `place` broke too late for it to know. The place is still broken.
fn with_unsaved_refresh(place: &Place) -> (HttpServer, Client) {
    let (breaking, has_broken) = (place.clone(), AtomicBool::new(false));
    let server = scripted(move |x| {
        if is_refresh(x) && !has_broken.swap(true, Ordering::SeqCst) {
            breaking.set_broken(true);
        }
        x.standard();
    });
    let (client, before) = (logged_in(&server, place.auth()), place.login(&server));
    server.auth().expire_tokens();
    let _ = echo(&client, "hi");
    assert_eq!((server.auth().counts().refreshes, place.login(&server)), (1, before));
    (server, client)
}

#[track_caller]
fn assert_stored_login_refreshes(server: &HttpServer, place: &Place) {
    server.auth().expire_tokens();
    assert_works(&client(server, place.auth()));
}

#[test]
fn no_refresh_token_is_spent_while_saving_fails_and_a_good_token_serves() {
    for place in Place::each() {
        let server = protected();
        logged_in(&server, place.auth());
        place.make_due(&server);
        place.set_broken(true);
        let attended = client(&server, place.with(with_user()));
        assert_works(&attended);
        server.auth().expire_tokens();
        let error = echo(&attended, "hi").unwrap_err().to_string();
        assert!(error.contains("cannot be written") || error.contains("the store is full"), "{error}");
        let counts = server.auth().counts();
        assert_eq!((counts.refreshes, counts.logins), (0, 1));

        place.set_broken(false);
        assert_stored_login_refreshes(&server, &place);
        if let Place::Host(store) = place {
            assert_eq!(store.values.lock().unwrap().keys().collect::<Vec<_>>(), [&server.url()]);
        }
    }
}

#[test]
fn an_unsaved_refresh_serves_and_is_saved_by_a_later_call() {
    for place in Place::each() {
        let (server, first) = with_unsaved_refresh(&place);
        assert_works(&first);
        place.set_broken(false);
        assert_works(&first);
        assert_stored_login_refreshes(&server, &place);
        let counts = server.auth().counts();
        assert_eq!((counts.refreshes, counts.refused), (2, 0));
    }
}

#[test]
fn an_unsaved_refresh_is_saved_though_another_client_has_tried_the_spent_token() {
    for place in Place::each() {
        let (server, first) = with_unsaved_refresh(&place);
        place.set_broken(false);
        assert_fails(echo(&client(&server, place.auth()), "hi"), ErrorKind::Auth, "wants a new login");
        assert_works(&first);
        assert_stored_login_refreshes(&server, &place);
    }
}

#[test]
fn a_close_that_cannot_save_the_login_says_so_and_still_closes() {
    for place in Place::each() {
        let (server, first) = with_unsaved_refresh(&place);
        let error = first.close().wait().unwrap_err();
        assert!(error.message().contains("is not saved") && !error.message().contains("fixture-refresh"), "{error}");
        assert_eq!(echo(&first, "hi").unwrap_err().kind(), ErrorKind::Closed);
        place.set_broken(false);
        first.close().wait().unwrap();
        assert_stored_login_refreshes(&server, &place);
    }
}

#[test]
fn an_unsaved_refresh_reaches_its_file_at_a_drop_or_a_shutdown() {
    crate::transport::in_own_process(&[], || {
        for is_dropped in [true, false] {
            let place = Place::File(Logins::new().into());
            let (server, first) = with_unsaved_refresh(&place);
            let spent = place.login(&server);
            place.set_broken(false);
            let _kept = (!is_dropped).then_some(first);
            mcpdual_core::shutdown();
            assert_ne!(place.login(&server)["refreshToken"], spent["refreshToken"]);
        }
    });
}

#[test]
fn an_unsaved_refresh_does_not_undo_a_logout() {
    for place in Place::each() {
        let (server, first) = with_unsaved_refresh(&place);
        place.set_broken(false);
        assert!(client(&server, place.auth()).logout().wait().unwrap().was_logged_in);
        assert_fails(echo(&first, "hi"), ErrorKind::Auth, "wants a login");
        assert_eq!(place.login(&server), Value::Null);
    }
}

#[test]
fn an_unsaved_refresh_does_not_undo_a_newer_login() {
    for place in Place::each() {
        let (server, first) = with_unsaved_refresh(&place);
        place.set_broken(false);
        logged_in(&server, place.auth());
        let newer = place.login(&server);
        assert_works(&first);
        assert_eq!(place.login(&server), newer);
        let sent = server.wire().sent("tools/call").pop().unwrap();
        assert_eq!(sent.header("authorization").unwrap(), format!("Bearer {}", newer["accessToken"].as_str().unwrap()));
    }
}

#[test]
fn an_unsaved_login_or_logout_does_not_undo_a_newer_login() {
    let steps: [fn(&Client) -> Result<()>; 2] = [|it| it.login().wait().map(drop), |it| it.logout().wait().map(drop)];
    for (place, step) in steps.into_iter().flat_map(|step| Place::each().map(|place| (place, step))) {
        let server = protected();
        let first = logged_in(&server, place.with(with_user()));
        place.set_broken(true);
        step(&first).unwrap_err();
        place.set_broken(false);
        logged_in(&server, place.auth());
        let newer = place.login(&server);
        server.auth().expire_tokens();
        assert_works(&first);
        assert_eq!(place.login(&server)["id"], newer["id"]);
    }
}

#[test]
fn an_unsaved_login_replaces_the_older_one_though_that_was_refreshed() {
    for place in Place::each() {
        let server = protected();
        let (first, older) = (logged_in(&server, place.with(with_user())), place.login(&server));
        place.set_broken(true);
        let error = first.login().wait().unwrap_err().to_string();
        assert!(!error.contains("fixture-access") && !error.contains("fixture-refresh"), "{error}");
        assert_eq!(error.contains("***"), matches!(place, Place::Host(_)), "{error}");
        place.set_broken(false);
        assert_stored_login_refreshes(&server, &place);
        assert_works(&first);
        assert_ne!(place.login(&server)["id"], older["id"]);
        assert_stored_login_refreshes(&server, &place);
        assert_eq!(server.auth().counts().logins, 2);
    }
}

#[test]
fn a_refresh_does_not_undo_a_logout_that_came_during_it() {
    let store = HostStore::default();
    let emptied = store.clone();
    let server = scripted(move |x| {
        if is_refresh(x) {
            emptied.values.lock().unwrap().clear();
        }
        x.standard();
    });
    let client = logged_in(&server, Auth::oauth().store(store.clone()));
    server.auth().expire_tokens();
    assert_fails(echo(&client, "hi"), ErrorKind::Auth, "wants a login");
    assert!(store.values.lock().unwrap().is_empty());
}
