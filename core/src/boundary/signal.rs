//! What an event loop can wait on: a pipe on Unix, and an event on Windows.

pub use platform::Descriptor;
pub(super) use platform::Signal;

#[cfg(unix)]
mod platform {
    use std::io::{self, PipeReader, PipeWriter};
    use std::os::fd::{AsRawFd, RawFd};

    pub type Descriptor = RawFd;

    pub struct Signal(PipeReader, PipeWriter);

    impl Signal {
        pub fn new() -> io::Result<Self> {
            let (reader, writer) = io::pipe()?;
            rustix::io::ioctl_fionbio(&reader, true)?;
            rustix::io::ioctl_fionbio(&writer, true)?;
            Ok(Self(reader, writer))
        }

        pub fn raise(&self) {
            let _ = rustix::io::write(&self.1, &[0]);
        }

        pub fn clear(&self) {
            let _ = rustix::io::read(&self.0, &mut [0; 64]);
        }

        pub fn descriptor(&self) -> Descriptor {
            self.0.as_raw_fd()
        }
    }
}

#[cfg(windows)]
mod platform {
    use std::io;
    use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle, RawHandle};

    use crate::os;

    pub type Descriptor = RawHandle;

    pub struct Signal(OwnedHandle);

    impl Signal {
        pub fn new() -> io::Result<Self> {
            os::new_event().map(Self)
        }

        pub fn raise(&self) {
            os::set_event(self.0.as_handle(), true);
        }

        pub fn clear(&self) {
            os::set_event(self.0.as_handle(), false);
        }

        pub fn descriptor(&self) -> Descriptor {
            self.0.as_raw_handle()
        }
    }
}
