//! Fits text into lines and columns.

use mcpdual_core::printable;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// A longer cell pushes its own row along, and does not widen the column.
const WIDEST_COLUMN: usize = 48;

pub fn one_line(text: &str) -> String {
    printable(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first paragraph of a description, on one line.
pub fn first_paragraph(text: &str) -> String {
    one_line(&text.trim().lines().take_while(|line| !line.trim().is_empty()).collect::<Vec<_>>().join(" "))
}

pub fn width(text: &str) -> usize {
    text.width()
}

/// Shortens one line to at most `columns`.
pub fn cut(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.into();
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= columns
    };
    text.chars().take_while(fits).chain((columns > 0).then_some('…')).collect()
}

/// Puts each cell on one line, and pads all but the last of a row to the width of its column.
pub fn aligned<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Vec<[String; N]> {
    let mut rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| one_line(&cell))).collect();
    for column in 0..N {
        let widths = rows.iter().map(|row| row[column].width());
        let widest = widths.filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or(0);
        for row in rows.iter_mut().filter(|row| row[column + 1..].iter().any(|cell| !cell.is_empty())) {
            let padding = widest.saturating_sub(row[column].width()) + 2;
            row[column].push_str(&" ".repeat(padding));
        }
    }
    rows
}
