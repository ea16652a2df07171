//! Routes answers as the Python SDK 1.30 and the TypeScript SDK 1.32 do: by session and request id alone.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use mcpdual_fixtures::Exchange;

#[derive(Default)]
pub struct Routes(Mutex<HashMap<(String, String), Sender<String>>>);

impl Routes {
    /// Works for `duration`, and gives `response` to the latest request with this id, whoever sent that.
    pub fn answer(&self, x: &mut Exchange, response: String, duration: Duration) {
        let key = (x.session_id().unwrap_or_default().to_owned(), x.id().to_string());
        let (stream, arrivals) = mpsc::channel();
        self.0.lock().unwrap().insert(key.clone(), stream);
        x.pause(duration);
        if let Some(stream) = self.0.lock().unwrap().remove(&key) {
            let _ = stream.send(response);
        }
        match arrivals.try_recv() {
            Ok(answer) => x.reply(200, answer),
            // The SDKs leave this stream open. Ending it shows the loss without waiting for a timeout.
            Err(_) => x.end(),
        }
    }
}
