//! The protocol's values as Rust types. Reading them never fails: a field of the wrong type counts as absent.

mod catalogue;
mod content;
pub(crate) mod declare;
mod input;
mod listen;
pub(crate) mod read;
mod report;
mod results;
mod status;

pub use catalogue::*;
pub use content::*;
pub(crate) use declare::results;
pub use input::*;
pub use listen::*;
pub use report::*;
pub use results::*;
pub use status::*;
