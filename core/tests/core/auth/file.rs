//! The file of logins.

use std::fs;

use mcpdual_fixtures::FIXED_TOKEN;
use serde_json::json;

use super::*;
use crate::support::in_parallel;

/// Never change this file: every later release must read it.
const VERSION_1: &str = include_str!("logins-v1.json");

#[test]
fn a_file_of_format_version_1_can_be_used() {
    let (server, logins) = (editing(TOKEN, |it| *it = json!({"access_token": FIXED_TOKEN})), Logins::new());
    fs::write(&logins.path, VERSION_1.replace("ORIGIN", &server.origin())).unwrap();
    let client = Client::new(format!("{}/mcp", server.origin()), Options::new().auth(logins.auth())).unwrap();
    assert_works(&client);
    assert_eq!(server.wire().messages()[0].header("authorization"), Some("Bearer kept-access"));
    assert_eq!(client.finish_login("state=kept-state&code=given").wait().unwrap().scopes, ["mcp", "write"]);

    let forms: Vec<_> = requests_to(&server, TOKEN).iter().map(|it| format!("form:?{}", it.body)).collect();
    let sent = [(0, "refresh_token"), (0, "client_id"), (0, "client_secret"), (1, "code_verifier")];
    let sent = sent.map(|(form, name)| parameter(&forms[form], name));
    assert_eq!(sent, ["kept-refresh", "kept-client", "kept-secret", "kept-verifier"]);
}

#[test]
fn a_damaged_or_later_file_is_reported_and_kept() {
    let (server, logins) = (protected(), Logins::new());
    let bad_entry = json!({"version": 1, "logins": {server.url(): {"id": ["kept-secret"]}}}).to_string();
    for (content, text) in [
        (&VERSION_1.as_bytes()[..500], "is damaged"),
        (b"\xff\xfe", "not UTF-8"),
        (b"{\"theme\": \"dark\"}", "no format version"),
        (b"{\"version\": 1}", "no logins"),
        (b"{\"version\": 2}", "Upgrade mcpdual"),
        (bad_entry.as_bytes(), "not a login"),
    ] {
        fs::write(&logins.path, content).unwrap();
        let client = client(&server, with_user().file(&logins.path));
        for outcome in [client.connect().wait(), client.login().wait().map(drop), client.logout().wait().map(drop)] {
            let error = assert_fails(outcome, ErrorKind::Config, text).to_string();
            assert!(error.contains("logins.json") && !error.contains("kept-"), "{error}");
        }
        assert_eq!(fs::read(&logins.path).unwrap(), content);
    }
}

#[test]
fn logins_that_are_saved_at_once_are_all_kept() {
    let (servers, logins) = ([(); 6].map(|()| protected()), Logins::new());
    in_parallel(servers.len(), |n| logged_in(&servers[n], logins.auth()));
    client(&servers[0], logins.auth()).logout().wait().unwrap();
    let kept = logins.read()["logins"].take();
    assert_eq!(kept.as_object().unwrap().len(), 5);
    assert!(servers[1..].iter().all(|server| kept[server.url()]["accessToken"].is_string()));
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn its_owner_alone_can_read_it() {
        let (server, logins) = (protected(), Logins::new());
        let path = logins.folder.path().join("new/logins.json");
        logged_in(&server, Auth::oauth().file(&path));
        assert_eq!((mode(&path), mode(path.parent().unwrap())), (0o600, 0o700));

        // As a careless copy of the folder would leave them.
        for open in [path.clone(), path.with_extension("json.locks").join("next")] {
            fs::write(&open, "").unwrap();
            fs::set_permissions(&open, fs::Permissions::from_mode(0o644)).unwrap();
        }
        client(&server, with_user().file(&path)).login().wait().unwrap();
        assert_eq!(mode(&path), 0o600);
    }

    #[test]
    fn a_link_to_it_stays_a_link_even_before_it_exists() {
        let (server, logins) = (protected(), Logins::new());
        let link = logins.folder.path().join("link");
        symlink("logins.json", &link).unwrap();
        for _ in 0..2 {
            logged_in(&server, Auth::oauth().file(&link));
            assert!(link.is_symlink());
            assert_works(&client(&server, logins.auth()));
        }
    }

    #[test]
    fn what_is_not_a_file_is_neither_read_nor_replaced() {
        let (server, logins) = (protected(), Logins::new());
        let _socket = std::os::unix::net::UnixListener::bind(&logins.path).unwrap();
        assert_fails(client(&server, with_user().file(&logins.path)).login().wait(), ErrorKind::Config, "regular file");
        assert!(fs::metadata(&logins.path).unwrap().file_type().is_socket());
    }
}
