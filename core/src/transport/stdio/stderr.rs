//! A server's stderr: logged as it comes, with its end kept for errors.

use std::collections::VecDeque;
use std::future::poll_fn;

use super::platform::{Pipe, try_read};
use crate::base::locks::Mutex;
use crate::base::reporter::Reporter;
use crate::base::secrets::printable;
use crate::runtime::yield_now;

/// More is kept than is shown, so that a secret at the edge of what is shown is still masked whole.
const KEPT_BYTES: usize = 16 * 1024;
const SHOWN_BYTES: usize = 4 * 1024;

#[derive(Default)]
pub(super) struct Stderr(Mutex<VecDeque<u8>>);

impl Stderr {
    pub async fn drain(&self, pipe: Pipe, reporter: &Reporter) {
        let log = |line: &mut Vec<u8>| {
            if !line.trim_ascii().is_empty() {
                log::info!("{}: stderr: {}", reporter.label, reporter.secrets.quote(&String::from_utf8_lossy(line)));
            }
            line.clear();
        };
        let (mut chunk, mut line) = (Vec::with_capacity(1024), Vec::new());
        loop {
            let room = chunk.capacity();
            if !matches!(poll_fn(|cx| pipe.poll_read(cx, room, |pipe| try_read(pipe, &mut chunk))).await, Ok(1..)) {
                break;
            }
            self.keep(&chunk);
            if log::log_enabled!(log::Level::Info) {
                for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
                    line.extend(piece.iter().take(KEPT_BYTES - line.len()));
                    if piece.ends_with(b"\n") {
                        log(&mut line);
                    }
                }
            }
            let wanted = (chunk.len() * 2).min(KEPT_BYTES);
            chunk.clear();
            chunk.reserve(wanted);
            // Lets other servers' answers through during a flood.
            yield_now().await;
        }
        log(&mut line);
    }

    fn keep(&self, bytes: &[u8]) {
        let mut kept = self.0.lock();
        kept.extend(bytes);
        let excess = kept.len().saturating_sub(KEPT_BYTES);
        kept.drain(..excess);
    }

    pub fn tail(&self, reporter: &Reporter) -> Option<String> {
        let mut kept = self.0.lock();
        let text = String::from_utf8_lossy(kept.make_contiguous());
        let text = text.trim();
        let start = (text.len().saturating_sub(SHOWN_BYTES)..text.len()).find(|&at| text.is_char_boundary(at))?;
        Some(printable(&reporter.secrets.mask_from(text, start)).into_owned())
    }
}
