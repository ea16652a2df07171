//! A server's stderr: logged as it comes, with its end kept for errors.

use std::collections::VecDeque;

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::runtime::Mutex;
use crate::secrets::printable;
use crate::transport::Peer;

/// More is kept than is shown, so that a secret at the edge of what is shown is still masked whole.
const KEPT_BYTES: usize = 16 * 1024;
const SHOWN_BYTES: usize = 4 * 1024;

#[derive(Default)]
pub(super) struct Stderr(Mutex<VecDeque<u8>>);

impl Stderr {
    pub async fn drain(&self, mut pipe: impl AsyncRead + Unpin, peer: &Peer) {
        let log = |line: &mut Vec<u8>| {
            if !line.trim_ascii().is_empty() {
                log::info!("{}: stderr: {}", peer.label, peer.secrets.quote(&String::from_utf8_lossy(line)));
            }
            line.clear();
        };
        let (mut chunk, mut line) = (Vec::with_capacity(1024), Vec::new());
        while pipe.read_buf(&mut chunk).await.is_ok_and(|count| count > 0) {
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
            tokio::task::yield_now().await;
        }
        log(&mut line);
    }

    fn keep(&self, bytes: &[u8]) {
        let mut kept = self.0.lock();
        kept.extend(bytes);
        let excess = kept.len().saturating_sub(KEPT_BYTES);
        kept.drain(..excess);
    }

    pub fn tail(&self, peer: &Peer) -> Option<String> {
        let mut kept = self.0.lock();
        let text = String::from_utf8_lossy(kept.make_contiguous());
        let text = text.trim();
        let start = (text.len().saturating_sub(SHOWN_BYTES)..text.len()).find(|&at| text.is_char_boundary(at))?;
        Some(printable(&peer.secrets.mask_from(text, start)).into_owned())
    }
}
