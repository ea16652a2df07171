#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| mcpdual_core::fuzzing::headers(input));
