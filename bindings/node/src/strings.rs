//! Makes a JavaScript string in the way that is quickest for its text.

use napi::{Env, JsString, Result};

/// A longer text is left to V8, because its copy in UTF-16 would raise the peak of memory.
const LONGEST_CONVERTED: usize = 16 << 20;

/// V8's own decoder reads all that follows the first non-ASCII byte twice, a byte at a time.
pub fn create<'env>(env: &'env Env, text: &str) -> Result<JsString<'env>> {
    if text.is_ascii() {
        env.create_string_latin1(text)
    } else if text.len() > LONGEST_CONVERTED {
        env.create_string(text)
    } else {
        let mut units = vec![0; text.len()];
        let length = encoding_rs::mem::convert_str_to_utf16(text, &mut units);
        env.create_string_utf16(&units[..length])
    }
}
