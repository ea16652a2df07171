//! Decodes a compressed body as it arrives, in steps of a bounded size. No I/O.

use flate2::{Decompress, FlushDecompress, Status};
use http::HeaderMap;
use http::header::CONTENT_ENCODING;

use super::failure::Failure;
use super::message::items_of;

const STEP_BYTES: usize = 64 * 1024;
const WINDOW_BITS: u8 = 15;
/// What servers write there when they mean no coding at all.
const NO_CODING: [&str; 8] = ["identity", "none", "utf-8", "utf8", "binary", "7bit", "8bit", "chunked"];

pub(super) struct Decoder {
    coding: String,
    /// `None` before a compressed stream begins. Gzip may have several, one after another.
    inflater: Option<Decompress>,
    input: Vec<u8>,
    used: usize,
    output: Vec<u8>,
    has_ended_once: bool,
}

impl Decoder {
    /// `None` if the body is not coded.
    pub fn for_response(headers: &HeaderMap) -> Option<Box<Self>> {
        let names = items_of(headers, CONTENT_ENCODING).map(|name| String::from_utf8_lossy(name).to_lowercase());
        let coding = names.filter(|name| !NO_CODING.contains(&name.as_str())).collect::<Vec<_>>().join(", ");
        let (inflater, input, used, output, has_ended_once) = Default::default();
        (!coding.is_empty()).then(|| Box::new(Self { coding, inflater, input, used, output, has_ended_once }))
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.input.drain(..std::mem::take(&mut self.used));
        self.input.extend_from_slice(bytes);
    }

    /// The next decoded bytes, which may be none. `None` if it needs more input.
    pub fn step(&mut self) -> Result<Option<&[u8]>, Failure> {
        let input = &self.input[self.used..];
        let inflater = match (&mut self.inflater, self.coding.as_str(), input) {
            (Some(inflater), ..) => inflater,
            (None, _, []) => return Ok(None),
            (None, "gzip" | "x-gzip", [0x1f, ..]) => self.inflater.insert(Decompress::new_gzip(WINDOW_BITS)),
            // Padding after the end is ignored, as gzip itself does.
            (None, ..) if self.has_ended_once => {
                self.used = self.input.len();
                return Ok(None);
            }
            (None, "gzip" | "x-gzip", _) => return Err(Failure::CorruptCoding("gzip")),
            (None, "deflate", [_]) => return Ok(None),
            (None, "deflate", &[first, second, ..]) => {
                // The standard has a zlib header, which some servers leave out.
                let has_header = first & 0x0f == 8 && u16::from_be_bytes([first, second]).is_multiple_of(31);
                self.inflater.insert(Decompress::new(has_header))
            }
            (None, other, _) => return Err(Failure::UnknownCoding(other.into())),
        };
        self.output.resize(STEP_BYTES, 0);
        let (read_before, written_before) = (inflater.total_in(), inflater.total_out());
        let status = inflater.decompress(input, &mut self.output, FlushDecompress::None);
        let (read, written) = (inflater.total_in() - read_before, inflater.total_out() - written_before);
        self.used += read as usize;
        match status {
            Err(_) => return Err(Failure::CorruptCoding(if self.coding == "deflate" { "deflate" } else { "gzip" })),
            Ok(Status::StreamEnd) => (self.inflater, self.has_ended_once) = (None, true),
            Ok(_) if read == 0 && written == 0 => return Ok(None),
            Ok(_) => {}
        }
        Ok(Some(&self.output[..written as usize]))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::{DeflateEncoder, GzEncoder, ZlibEncoder};
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn decoder(coding: &'static str) -> Box<Decoder> {
        let headers = HeaderMap::from_iter([(CONTENT_ENCODING, http::HeaderValue::from_static(coding))]);
        Decoder::for_response(&headers).unwrap()
    }

    fn decode(decoder: &mut Decoder, wire: &[u8], step: usize) -> Vec<u8> {
        let mut decoded = Vec::new();
        for piece in wire.chunks(step) {
            decoder.feed(piece);
            while let Some(bytes) = decoder.step().unwrap() {
                decoded.extend(bytes);
            }
        }
        decoded
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(48))]

        #[test]
        fn all_that_was_flushed_is_decoded_at_once(
            parts in vec(("[a-d]{1,9}", prop_oneof![1..9_usize, 5000..20_000_usize]), 1..4),
            step in prop_oneof![1..9_usize, 1000..9000_usize],
        ) {
            macro_rules! check {
                ($coding:literal, $encoder:ident) => {
                    let (mut encoder, mut decoder) = ($encoder::new(Vec::new(), Compression::fast()), decoder($coding));
                    for (text, repeats) in &parts {
                        let part = text.repeat(*repeats).into_bytes();
                        encoder.write_all(&part).and_then(|()| encoder.flush()).unwrap();
                        prop_assert!(decode(&mut decoder, &std::mem::take(encoder.get_mut()), step) == part);
                    }
                };
            }
            check!("gzip", GzEncoder);
            check!("deflate", ZlibEncoder);
            check!("Deflate", DeflateEncoder);
        }
    }

    #[test]
    fn gzip_may_have_several_members_and_padding() {
        let member = |text: &str| {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).unwrap()
        };
        let wire = [member("one "), member("two"), vec![0; 4]].concat();
        assert_eq!(decode(&mut decoder("gzip"), &wire, 7), b"one two");
    }
}
