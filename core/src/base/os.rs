//! Small things that need the operating system's own calls, or `unsafe`.
#![allow(unsafe_code)]

/// As `String::from_utf8`, which is nine times slower on text that is not ASCII.
pub(crate) fn text_if_utf8(bytes: Vec<u8>) -> Result<String, Vec<u8>> {
    if simdutf8::basic::from_utf8(&bytes).is_err() {
        return Err(bytes);
    }
    // SAFETY: they have just been checked.
    Ok(unsafe { String::from_utf8_unchecked(bytes) })
}

/// How many descriptors the process may have open.
pub(crate) fn descriptor_limit() -> usize {
    const WITHOUT_A_LIMIT: usize = 1 << 20;
    #[cfg(unix)]
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    let limit = None::<u64>;
    limit.and_then(|limit| limit.try_into().ok()).unwrap_or(WITHOUT_A_LIMIT).min(WITHOUT_A_LIMIT)
}

/// Whether the process or the system is out of descriptors, processes or memory.
pub(crate) fn is_exhaustion(error: &std::io::Error) -> bool {
    #[cfg(unix)]
    let codes = [libc::EMFILE, libc::ENFILE, libc::ENOBUFS, libc::EAGAIN];
    #[cfg(not(unix))]
    let codes = [rustix::io::Errno::MFILE, rustix::io::Errno::NOBUFS].map(rustix::io::Errno::raw_os_error);
    error.kind() == std::io::ErrorKind::OutOfMemory || error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

/// Has the system kill `group` when the other end of this pipe is closed.
#[cfg(unix)]
pub(crate) fn kill_group_on_hangup(end: &std::os::fd::OwnedFd, group: rustix::process::Pid) -> std::io::Result<()> {
    /// Linux's, which the libc crate lacks.
    const F_SETSIG: libc::c_int = 10;
    if !cfg!(target_os = "linux") {
        return Err(std::io::ErrorKind::Unsupported.into());
    }
    let settings = [(libc::F_SETOWN, -group.as_raw_pid()), (F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)];
    for (setting, value) in settings {
        // SAFETY: each of these takes a number, and the borrow keeps the descriptor open.
        if unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(end), setting, value) } < 0 {
            return Err(std::io::Error::last_os_error());
        }
    }
    Ok(())
}

/// Must be called inside a tokio runtime.
#[cfg(unix)]
pub(crate) fn watch_in_tokio(
    descriptor: std::os::fd::BorrowedFd<'_>,
) -> std::io::Result<tokio::io::unix::AsyncFd<std::os::fd::BorrowedFd<'_>>> {
    // SAFETY: the borrow keeps the descriptor open and unchanged for as long as the registration lasts.
    Ok(unsafe { tokio::io::unix::AsyncFd::register_with_interest(descriptor, tokio::io::Interest::READABLE) }?)
}

/// Our end of a named pipe that has one instance, and carries data one way.
#[cfg(windows)]
pub(crate) fn new_named_pipe(name: &str, is_inbound: bool) -> std::io::Result<mio::windows::NamedPipe> {
    use std::os::windows::io::FromRawHandle;
    use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
    use windows_sys::Win32::Storage::FileSystem::{
        FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_INBOUND, PIPE_ACCESS_OUTBOUND,
    };
    use windows_sys::Win32::System::Pipes::{CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS};

    const BUFFER_BYTES: u32 = 64 * 1024;
    let name: Vec<u16> = name.encode_utf16().chain([0]).collect();
    let access = if is_inbound { PIPE_ACCESS_INBOUND } else { PIPE_ACCESS_OUTBOUND };
    let mode = access | FILE_FLAG_FIRST_PIPE_INSTANCE | FILE_FLAG_OVERLAPPED;
    // SAFETY: the name ends in NUL, and a valid result is a new handle for overlapped I/O that nobody else owns.
    unsafe {
        let pipe_mode = PIPE_REJECT_REMOTE_CLIENTS;
        match CreateNamedPipeW(name.as_ptr(), mode, pipe_mode, 1, BUFFER_BYTES, BUFFER_BYTES, 0, std::ptr::null()) {
            INVALID_HANDLE_VALUE => Err(std::io::Error::last_os_error()),
            pipe => Ok(mio::windows::NamedPipe::from_raw_handle(pipe)),
        }
    }
}

#[cfg(windows)]
pub(crate) fn duplicate(pipe: &mio::windows::NamedPipe) -> std::io::Result<std::fs::File> {
    use std::os::windows::io::{AsRawHandle, BorrowedHandle};

    // SAFETY: the borrow keeps the handle open.
    Ok(unsafe { BorrowedHandle::borrow_raw(pipe.as_raw_handle()) }.try_clone_to_owned()?.into())
}

/// An event that stays set until it is reset.
#[cfg(windows)]
pub(crate) fn new_event() -> std::io::Result<std::os::windows::io::OwnedHandle> {
    use std::os::windows::io::HandleOrNull;
    use windows_sys::Win32::System::Threading::CreateEventW;

    // SAFETY: both pointers may be null, and the result is null or a new handle that nobody else owns.
    let event = unsafe { HandleOrNull::from_raw_handle(CreateEventW(std::ptr::null(), 1, 0, std::ptr::null())) };
    event.try_into().map_err(|_| std::io::Error::last_os_error())
}

#[cfg(windows)]
pub(crate) fn set_event(event: std::os::windows::io::BorrowedHandle<'_>, on: bool) {
    use std::os::windows::io::AsRawHandle;
    use windows_sys::Win32::System::Threading::{ResetEvent, SetEvent};

    // SAFETY: the borrow keeps the handle open, and both calls fail cleanly on one that is not an event.
    unsafe { if on { SetEvent(event.as_raw_handle()) } else { ResetEvent(event.as_raw_handle()) } };
}
