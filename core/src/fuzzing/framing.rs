use std::io::{self, Read};

use super::envelopes::describe;
use crate::transport::http::body::Body;
use crate::transport::stdio::lines::{Line, Lines};

/// Lines and events do not depend on how the bytes arrive. The first two bytes choose the size of a read, and a limit.
pub fn framing(input: &[u8]) {
    let [step, limit, bytes @ ..] = input else { return };
    let (step, limit) = (usize::from(step % 32) + 1, usize::from(*limit) * 4 + 1);

    let expected = bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
    let expected: Vec<_> =
        expected.map(|line| (line.len() <= limit).then(|| String::from_utf8_lossy(line).into_owned())).collect();
    assert_eq!(lines(bytes, step, limit), expected);

    let (whole, pieces) = (messages(Body::events(bytes, limit)), messages(Body::events(Pieces(bytes, step), limit)));
    match (&whole, &pieces) {
        // A failure takes with it the messages that came in the same read.
        ((whole, false), (pieces, false)) => assert!(pieces.iter().zip(whole).all(|(one, other)| one == other)),
        _ => assert_eq!(whole, pieces),
    }
    let length = Some(bytes.len() as u64);
    assert_eq!(
        messages(Body::document(bytes, length, limit)),
        messages(Body::document(Pieces(bytes, step), None, limit))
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
fn messages(mut body: Body<impl Read>) -> (Vec<String>, bool) {
    let mut found = Vec::new();
    loop {
        match body.next() {
            Ok(Some(message)) => found.push(describe(&message)),
            end => return (found, end.is_ok()),
        }
    }
}

struct Pieces<'a>(&'a [u8], usize);

impl Read for Pieces<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}
