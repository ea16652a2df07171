//! The protocol's values as Rust types. Reading them never fails: a field of the wrong type counts as absent.

mod catalogue;
mod content;
mod input;
mod listen;
mod read;
mod report;
mod results;

pub use catalogue::*;
pub use content::*;
pub use input::*;
pub use listen::*;
pub use report::*;
pub use results::*;
