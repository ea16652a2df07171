//! The file of logins: `{"version": 1, "logins": {key: login}}`. Its owner alone can read it, and it is only ever
//! replaced whole. Locks and the next version are kept in a folder beside it, `<name>.locks`.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::consent::hashed;
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::base::secrets::printable;
use crate::runtime::Job;

const VERSION: u32 = 1;
const MOST_LINKS: usize = 40;
const LOCK_POLL: Duration = Duration::from_millis(10);
/// How much the file may grow between reserving room and using it.
const SPARE_BYTES: usize = 32 * 1024;

#[derive(Clone)]
pub(super) struct LoginFile(PathBuf);

/// Held across processes until it is dropped, or its process dies.
pub(super) struct Lock(File);

impl Drop for Lock {
    /// Closing the file would not release the lock while a forked child still has it open.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// A file that holds space on the disk for the next version, until it is used or dropped.
pub(super) struct Room(PathBuf);

impl Drop for Room {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

impl LoginFile {
    pub fn new(path: &Path) -> Result<Self> {
        // Symbolic links are followed, so that every name for the file shares its locks, and a save does not replace
        // the link.
        let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        let target = std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last();
        let path = std::path::absolute(target.unwrap_or_default());
        path.map(Self).map_err(|cause| Error::config(format!("the path of the login file is invalid: {cause}")))
    }

    pub fn get(&self, key: &str) -> Result<Option<String>> {
        Ok(self.read()?.get(key).map(String::from))
    }

    /// The caller holds `lock_writes`.
    pub fn set(&self, key: &str, value: Option<&str>, room: Option<Room>) -> Result<()> {
        let mut logins = self.read()?;
        match value {
            Some(value) => logins.set_raw(key, value),
            None if logins.get(key).is_none() => return Ok(()),
            None => logins.remove(key),
        }
        self.replace(&file_text(logins), room).map_err(|cause| self.unwritable(cause))
    }

    /// Rewrites the file to prove that it can be saved, and reserves disk space for the next save. The caller holds
    /// both locks.
    pub fn reserve(&self, key: &str) -> Result<Room> {
        let text = file_text(self.read()?);
        let reserve = || {
            self.replace(&text, None)?;
            let room = Room(self.beside(&format!("{}.room", short_name(key)))?);
            let mut file = create_afresh(&room.0)?;
            // Setting the length alone would take no space.
            file.write_all(&vec![b' '; text.len() + SPARE_BYTES])?;
            file.sync_all().map(|()| room)
        };
        reserve().map_err(|cause| self.unwritable(cause))
    }

    /// The lock for using one login's refresh token. Each login has its own, so that a slow issuer delays no other
    /// login.
    pub async fn lock(&self, job: &Job, key: &str) -> Result<Lock> {
        self.lock_file(job, &short_name(key)).await
    }

    /// The lock for replacing the file.
    pub async fn lock_writes(&self, job: &Job) -> Result<Lock> {
        self.lock_file(job, "write").await
    }

    pub fn damaged(&self, how: &str) -> Error {
        self.failure(&format!("is damaged ({how}). It was left as it is: repair it, or move it away and log in again"))
    }

    fn unwritable(&self, cause: io::Error) -> Error {
        self.failure(&format!("cannot be written: {cause}"))
    }

    fn failure(&self, problem: &str) -> Error {
        Error::config(format!("the login file {} {problem}", printable(&self.0.to_string_lossy())))
    }

    fn read(&self) -> Result<JsonObject> {
        // Reading a pipe would hang, and saving would replace a device.
        if fs::metadata(&self.0).is_ok_and(|found| !found.is_file()) {
            return Err(self.failure("is not a regular file"));
        }
        let text = match fs::read_to_string(&self.0) {
            Ok(text) if !text.trim().is_empty() => text,
            Err(cause) if cause.kind() == io::ErrorKind::InvalidData => return Err(self.damaged("it is not UTF-8")),
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                return Err(self.failure(&format!("cannot be read: {cause}")));
            }
            _ => return Ok(JsonObject::new()),
        };
        let whole = JsonObject::from_text(text, "it").map_err(|error| self.damaged(error.message()))?;
        match whole.get("version").and_then(|version| version.parse::<u32>().ok()) {
            Some(VERSION) => {}
            Some(later) if later > VERSION => {
                return Err(self.failure(&format!("has format version {later}. Upgrade mcpdual to use it")));
            }
            _ => return Err(self.damaged("it has no format version")),
        }
        JsonObject::from_text(whole.get("logins").unwrap_or_default(), "").map_err(|_| self.damaged("it has no logins"))
    }

    fn beside(&self, name: &str) -> io::Result<PathBuf> {
        let mut folder = self.0.clone().into_os_string();
        folder.push(".locks");
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder)?;
        Ok(Path::new(&folder).join(name))
    }

    async fn lock_file(&self, job: &Job, name: &str) -> Result<Lock> {
        let failure = |cause| self.failure(&format!("cannot be locked: {cause}"));
        let file = self.beside(name).and_then(|path| private().create(true).open(path)).map_err(failure)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Lock(file)),
                Err(TryLockError::WouldBlock) => job.sleep(LOCK_POLL).await?,
                Err(TryLockError::Error(cause)) => return Err(failure(cause)),
            }
        }
    }

    /// The temporary file always has the same name. If a killed process leaves secrets in it, the next save removes
    /// them.
    fn replace(&self, text: &str, room: Option<Room>) -> io::Result<()> {
        let next = self.beside("next")?;
        let has_room = room.is_some_and(|room| fs::rename(&room.0, &next).is_ok());
        let mut file = if has_room { private().open(&next)? } else { create_afresh(&next)? };
        file.write_all(text.as_bytes())?;
        file.set_len(text.len() as u64)?;
        file.sync_all()?;
        drop(file);
        fs::rename(next, &self.0)?;
        // Makes the rename itself survive a power cut, where folders can be synced.
        let _ = self.0.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
}

fn file_text(logins: JsonObject) -> String {
    format!("{}\n", JsonObject::new().with("version", VERSION).with("logins", logins))
}

fn short_name(key: &str) -> String {
    hashed(key).bytes().take(12).map(|byte| format!("{byte:02x}")).collect()
}

fn create_afresh(path: &Path) -> io::Result<File> {
    // A file left over from before would keep its old permissions.
    let _ = fs::remove_file(path);
    private().create_new(true).open(path)
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}
