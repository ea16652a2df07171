//! Lines at the foot of the terminal that are drawn over and over: a progress bar, or a table that fills in.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use mcpdual_core::Progress;

use crate::layout;

const BAR_WIDTH: usize = 24;

/// How many lines are shown. The cursor is at the end of the last.
static SHOWN: Mutex<usize> = Mutex::new(0);

fn shown() -> MutexGuard<'static, usize> {
    SHOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Replaces the lines that are shown with `lines`, which must be printable. It draws nothing where it could not erase.
pub fn draw(lines: &[String]) {
    if !super::understands_escapes(io::stderr().is_terminal()) {
        return;
    }
    // A line that wrapped or scrolled away would be left behind.
    let size = terminal_size::terminal_size_of(io::stderr());
    let (columns, rows) = size.map_or((80, 24), |(width, height)| (usize::from(width.0), usize::from(height.0)));
    let lines: Vec<_> = lines.iter().take(rows).map(|line| layout::cut(line, columns.saturating_sub(1))).collect();
    replace(&lines.join("\n"), lines.len());
}

pub fn clear() {
    interrupt("");
}

/// Erases the lines that are shown, and writes `text`, which stays.
pub fn interrupt(text: &str) {
    replace(text, 0);
}

fn replace(text: &str, lines: usize) {
    let mut shown = shown();
    let erase = match std::mem::replace(&mut *shown, lines) {
        0 => String::new(),
        count => format!("\r{}\x1b[J", "\x1b[A".repeat(count - 1)),
    };
    let _ = io::stderr().write_all(format!("{erase}{text}").as_bytes());
}

pub fn progress(step: Progress) {
    let message = layout::one_line(step.message.as_deref().unwrap_or_default());
    let line = match step.total.filter(|total| *total > 0.0) {
        Some(total) => {
            let share = (step.progress / total).clamp(0.0, 1.0);
            let done = "#".repeat((share * BAR_WIDTH as f64) as usize);
            format!("[{done:-<BAR_WIDTH$}] {:3.0}% {message}", (share * 100.0).floor())
        }
        None => format!("[{}] {message}", step.progress),
    };
    draw(&[line]);
}
