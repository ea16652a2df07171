//! One client's cookies, which load balancers use to keep it on one replica.

use cookie_store::CookieStore;
use ureq::http::header::{COOKIE, SET_COOKIE};
use ureq::http::{HeaderMap, HeaderValue};
use url::Url;

use crate::runtime::RwLock;
use crate::secrets::Secrets;

const MOST_COOKIES: usize = 64;
const MOST_COOKIE_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct Jar(RwLock<Option<CookieStore>>);

impl Jar {
    #[cfg(feature = "auth")]
    pub fn clear(&self) {
        *self.0.write() = None;
    }

    /// Joins the jar's cookies to any `Cookie` header of the client's own, since a request may have only one.
    pub fn add_to(&self, headers: &mut HeaderMap, url: &Url) {
        let jar = self.0.read();
        let Some(store) = jar.as_ref() else { return };
        let own = headers.get_all(COOKIE).iter().map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
        let kept = store.get_request_values(url).map(|(name, value)| format!("{name}={value}"));
        let all = own.chain(kept).collect::<Vec<_>>().join("; ");
        if let Some(mut value) = HeaderValue::from_bytes(all.as_bytes()).ok().filter(|value| !value.is_empty()) {
            value.set_sensitive(true);
            headers.insert(COOKIE, value);
        }
    }

    pub fn keep_from(&self, headers: &HeaderMap, url: &Url, secrets: &Secrets) {
        for line in headers.get_all(SET_COOKIE).iter().filter(|line| line.len() <= MOST_COOKIE_BYTES) {
            let Ok(cookie) = cookie_store::Cookie::parse(String::from_utf8_lossy(line.as_bytes()), url) else {
                continue;
            };
            secrets.learn_cookie(cookie.name(), cookie.value());
            let mut jar = self.0.write();
            let store = jar.get_or_insert_default();
            let _ = store.insert(cookie.into_owned(), url);
            if store.iter_any().count() > MOST_COOKIES {
                let live = store.iter_unexpired().take(MOST_COOKIES).cloned().map(Ok::<_, ()>);
                *store = CookieStore::from_cookies(live.collect::<Vec<_>>(), false).unwrap_or_default();
            }
        }
    }
}
