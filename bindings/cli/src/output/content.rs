//! Shows content to a person: text as it is, and images, sounds and blobs as files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mcpdual_core::{Content, ResourceContents};

use super::Output;
use crate::failure::Outcome;
use crate::layout::one_line;
use crate::terminal::{self, DIM};

pub fn show(out: &mut Output, content: &Content, folder: &Path) -> Outcome {
    match content {
        Content::Text(block) => out.text(&block.text),
        Content::Image(media) | Content::Audio(media) => show_file(out, media.bytes(), &media.mime_type, folder),
        Content::Resource(embedded) => {
            note(out, &format!("resource {}", embedded.resource.uri))?;
            show_resource(out, &embedded.resource, folder)
        }
        Content::ResourceLink(link) => note(out, &format!("link to {} ({})", link.uri, link.name)),
        Content::Unknown(json) => out.json(json.as_str()),
        _ => note(out, "content that only --json shows"),
    }
}

pub fn show_resource(out: &mut Output, resource: &ResourceContents, folder: &Path) -> Outcome {
    match (&resource.text, &resource.blob) {
        (None, Some(_)) => show_file(out, resource.bytes(), resource.mime_type.as_deref().unwrap_or("blob"), folder),
        (text, _) => out.text(text.as_deref().unwrap_or_default()),
    }
}

pub fn note(out: &mut Output, text: &str) -> Outcome {
    out.line(&[(DIM, &format!("[{}]", one_line(text)))])
}

/// A block that cannot be saved must not hide the rest of a result, since the tool has already run.
fn show_file(out: &mut Output, bytes: mcpdual_core::Result<Vec<u8>>, mime_type: &str, folder: &Path) -> Outcome {
    let saved = bytes.map_err(io::Error::other).and_then(|bytes| Ok((save(&bytes, mime_type, folder)?, bytes.len())));
    match saved {
        Ok((path, size)) => note(out, &format!("{mime_type}, {size} bytes, saved as {}", path.display())),
        Err(cause) => {
            terminal::error(&format!("cannot save a file in {}: {cause}", folder.display()));
            out.is_incomplete = true;
            note(out, &format!("{mime_type}, not saved"))
        }
    }
}

/// The server chooses only the file's extension, and an existing file is never replaced.
fn save(bytes: &[u8], mime_type: &str, folder: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let essence = mime_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let extension = mime2ext::mime2ext(essence).unwrap_or("bin");
    let mut number = 1;
    loop {
        let path = folder.join(format!("mcpdual-{number}.{extension}"));
        match File::create_new(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => number += 1,
            file => return file?.write_all(bytes).map(|()| path),
        }
    }
}
