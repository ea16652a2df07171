//! Tests of the public API against the fixture servers. They are one program, so that they link once.

mod main_job;
mod support;
