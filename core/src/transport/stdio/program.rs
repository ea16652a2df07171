//! A server's command line and environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::names::{CWD, ENV};
use crate::base::options::Options;
use crate::base::secrets::{Secrets, printable};
use crate::base::target::assigned_name;

/// What a server inherits: enough to find programs, files, locale, proxy and certificates, and no credentials.
const INHERITED: &str = "HOME LANG LANGUAGE LOGNAME PATH SHELL TERM TMPDIR TZ USER \
    ALL_PROXY HTTP_PROXY HTTPS_PROXY NO_PROXY \
    CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE SSL_CERT_DIR SSL_CERT_FILE \
    APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES \
    PROGRAMFILES(X86) SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR";
const INHERITED_PREFIXES: [&str; 2] = ["LC_", "XDG_"];

pub(super) struct Program {
    command: Vec<OsString>,
    env: BTreeMap<OsString, OsString>,
    cwd: Option<PathBuf>,
}

impl Program {
    pub fn new(command: Vec<OsString>, options: &Options, secrets: &mut Secrets) -> Result<Self> {
        if command.first().is_none_or(|program| program.is_empty()) {
            return Err(Error::config("the server's command is empty"));
        }
        let holds = |text: &OsStr, byte: u8| text.as_encoded_bytes().contains(&byte);
        if command.iter().chain(options.env.iter().map(|(_, value)| value)).any(|text| holds(text, 0)) {
            return Err(Error::config("the server's command or environment holds a NUL character"));
        }
        if options.env.iter().any(|(name, _)| name.is_empty() || holds(name, b'=') || holds(name, 0)) {
            return Err(Error::config(format!("a name in {ENV} is empty, or holds \"=\" or a NUL character")));
        }

        let inherited = std::env::vars_os().filter(|(name, _)| options.inherit_env || is_inherited(name));
        let (mut env, folder) = (BTreeMap::new(), options.cwd.clone().unwrap_or_default());
        for (name, value) in inherited {
            secrets.add_inherited_variable(&name.to_string_lossy(), &value.to_string_lossy(), &folder);
            env.insert(canonical(&name), value);
        }
        for (name, value) in &options.env {
            secrets.add_variable(&name.to_string_lossy(), &value.to_string_lossy(), &folder);
            env.insert(canonical(name), value.clone());
        }
        // Servers quote their arguments in usage errors.
        secrets.add_arguments(&command.iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>(), &folder);
        Ok(Self { command, env, cwd: options.cwd.clone() })
    }

    pub(super) fn to_command(&self, label: &str) -> Result<std::process::Command> {
        let failure = |problem: String| Error::new(ErrorKind::Connection, format!("cannot start {label}: {problem}"));
        let cwd = std::path::absolute(self.cwd.as_deref().unwrap_or(".".as_ref())).unwrap_or_default();
        if self.cwd.is_some() && !cwd.is_dir() {
            return Err(failure(format!("{CWD}, {}, is not a folder", printable(&cwd.to_string_lossy()))));
        }
        // Looked up here so that Windows finds `npx.cmd`, and Unix can spawn without forking a large host.
        let name = &self.command[0];
        let path = self.env.get(OsStr::new("PATH")).map_or(OsStr::new("/usr/local/bin:/usr/bin:/bin"), |path| path);
        let program = which::which_in(name, Some(path), &cwd).map_err(|_| {
            failure(match (cwd.join(name).exists(), name.as_encoded_bytes().contains(&b' ')) {
                (true, _) => "it is not an executable on PATH. Give its path, or the interpreter that runs it".into(),
                _ if assigned_name(&name.to_string_lossy()).is_some() => {
                    format!("no shell is involved, so set variables with {ENV}")
                }
                (_, true) => "no such program was found. Give the program and each argument separately".into(),
                _ => "no such program was found. Install it, or give its full path".into(),
            })
        })?;
        let mut command = std::process::Command::new(program);
        command.args(&self.command[1..]).env_clear().envs(&self.env);
        if self.cwd.is_some() {
            command.current_dir(cwd);
        }
        Ok(command)
    }
}

fn is_inherited(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    INHERITED.split(' ').any(|safe| safe == name) || INHERITED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Names on Windows have no case.
fn canonical(name: &OsStr) -> OsString {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name.into() }
}
