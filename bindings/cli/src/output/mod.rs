//! Standard output. Whatever is written through here is safe for a terminal, wherever it ends up.

pub mod content;
pub mod json;

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::path::Path;

use anstyle::Style;
use mcpdual_core::printable;

use crate::failure::{Outcome, usage};
use crate::terminal;

pub struct Output {
    pub is_json: bool,
    pub is_terminal: bool,
    /// Whether part of the result could not be saved.
    pub is_incomplete: bool,
    has_colour: bool,
    writer: BufWriter<Stdout>,
}

impl Output {
    pub fn new(is_json: bool) -> Self {
        let is_terminal = io::stdout().is_terminal();
        let has_colour = terminal::has_colour(is_terminal);
        Self { is_json, is_terminal, is_incomplete: false, has_colour, writer: BufWriter::new(io::stdout()) }
    }

    /// Writes `text`, and ends its last line.
    pub fn text(&mut self, text: &str) -> Outcome {
        self.line(&[(Style::new(), text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text))])
    }

    pub fn line(&mut self, pieces: &[(Style, &str)]) -> Outcome {
        for (style, text) in pieces {
            let style = if self.has_colour { *style } else { Style::new() };
            write!(self.writer, "{style}{}{style:#}", printable(text))?;
        }
        Ok(writeln!(self.writer)?)
    }

    /// One line for a script, and indented for a person.
    pub fn json(&mut self, json: &str) -> Outcome {
        self.json_laid_out(json, self.is_terminal || !self.is_json)
    }

    pub fn json_laid_out(&mut self, json: &str, is_indented: bool) -> Outcome {
        json::write(&mut self.writer, json, is_indented)?;
        Ok(writeln!(self.writer)?)
    }

    /// Writes `bytes` without escaping them: to a file, or with `-` to stdout. It refuses to write to a terminal.
    pub fn exact(&mut self, bytes: &[u8], path: &Path) -> Outcome {
        let unwritable = |cause| usage(format!("cannot write {}: {cause}", path.display()));
        let file = (path != Path::new("-")).then(|| File::create(path)).transpose().map_err(unwritable)?;
        if file.as_ref().map_or(self.is_terminal, File::is_terminal) {
            return Err(
                usage("a server's exact bytes are not written to a terminal. Name a file, or use a pipe").into()
            );
        }
        match file {
            Some(mut file) => Ok(file.write_all(bytes).map_err(unwritable)?),
            None => Ok(self.writer.write_all(bytes)?),
        }
    }

    /// The width at which to wrap, on a terminal.
    pub fn columns(&self) -> Option<usize> {
        terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
    }

    pub fn flush(&mut self) -> Outcome {
        Ok(self.writer.flush()?)
    }
}
