use std::task::Poll;

use super::envelopes::describe;
use crate::transport::http::messages::Messages;
use crate::transport::stdio::lines::{Line, Lines};

/// Lines and events do not depend on how the bytes arrive. The first two bytes choose the size of a read, and a limit.
pub fn framing(input: &[u8]) {
    let [step, limit, bytes @ ..] = input else { return };
    let (step, limit) = (usize::from(step % 32) + 1, usize::from(*limit) * 4 + 1);

    let expected = bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
    let expected: Vec<_> =
        expected.map(|line| (line.len() <= limit).then(|| String::from_utf8_lossy(line).into_owned())).collect();
    assert_eq!(lines(bytes, step, limit), expected);

    let whole = bytes.len().max(1);
    assert_eq!(messages(Messages::events(limit), bytes, whole), messages(Messages::events(limit), bytes, step));
    assert_eq!(
        messages(Messages::document(Some(bytes.len() as u64), limit), bytes, whole),
        messages(Messages::document(None, limit), bytes, step)
    );
}

/// `None` stands for a line that is too long.
fn lines(bytes: &[u8], step: usize, limit: usize) -> Vec<Option<String>> {
    let (mut lines, mut found) = (Lines::new(limit), Vec::new());
    let mut keep = |line| match line {
        Line::Text(text) => found.push(Some(text)),
        Line::TooLong { ended, .. } => found.extend(ended.then_some(None)),
    };
    for piece in bytes.chunks(step) {
        lines.room().extend(piece);
        lines.split(&mut keep);
    }
    lines.finish();
    lines.split(keep);
    found
}

/// Also whether the body was read to its end.
fn messages(mut messages: Messages, bytes: &[u8], step: usize) -> (Vec<String>, bool) {
    bytes.chunks(step).for_each(|piece| messages.feed(piece));
    messages.finish();
    let mut found = Vec::new();
    loop {
        match messages.next() {
            Poll::Ready(Ok(Some(message))) => found.push(describe(&message)),
            end => return (found, matches!(end, Poll::Ready(Ok(_)))),
        }
    }
}
