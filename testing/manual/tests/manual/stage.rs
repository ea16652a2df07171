//! The servers, files and programs that one page's samples find around them.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use mcpdual_core::{Client, Options};
use mcpdual_fixtures::{CLIENT_ID, CLIENT_SECRET, Config, FIXED_TOKEN, HttpServer, Kind};
use tempfile::TempDir;

use crate::pages::URLS;

pub const SAMPLE: &str = env!("CARGO_BIN_EXE_mcpdual-sample");
const PATIENCE: Duration = Duration::from_secs(60);
const CONFIG: &str = r#"{"mcpServers": {
    "notes": {"url": "https://example.com/mcp"},
    "files": {"command": "npx", "args": ["-y", "some-server"]},
    "tickets": {"url": "https://legacy.example.com/mcp"},
    "broken": {"command": "no-such-server"}
}}"#;

pub struct Stage {
    home: TempDir,
    /// In the order of [`URLS`].
    servers: [HttpServer; 3],
}

impl Stage {
    pub fn new() -> Self {
        let kinds = [Config::new(Kind::Modern), Config::new(Kind::Session), Config::new(Kind::Modern).auth(true)];
        let stage = Self { home: TempDir::new().unwrap(), servers: kinds.map(HttpServer::start) };
        let home = stage.home.path();
        ["bin", ".vscode", ".cursor"].iter().for_each(|folder| fs::create_dir(home.join(folder)).unwrap());
        for file in ["mcp.json", ".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json"] {
            fs::write(home.join(file), stage.localized(CONFIG)).unwrap();
        }
        let command = std::path::Path::new(SAMPLE).with_file_name("mcpdual");
        assert!(command.exists(), "build the command first: make cli");
        symlink(command, home.join("bin/mcpdual")).unwrap();
        let npx = format!("#!/bin/sh\nexec '{}' legacy\n", mcpdual_fixtures::binary().display());
        fs::write(home.join("bin/npx"), npx).unwrap();
        fs::set_permissions(home.join("bin/npx"), fs::Permissions::from_mode(0o755)).unwrap();
        stage
    }

    /// `text` with this stage's servers and client in place of those that the manual names.
    pub fn localized(&self, text: &str) -> String {
        let text = text.replace("my-client", CLIENT_ID);
        URLS.iter().zip(&self.servers).fold(text, |text, ((url, _), server)| text.replace(url, &server.url()))
    }

    /// Whether the program succeeded, and all that it printed.
    pub fn run(&self, program: &str, args: &[&str]) -> (bool, String) {
        let (home, log) = (self.home.path(), self.home.path().join("printed"));
        let printed = File::create(&log).unwrap();
        let mut command = Command::new(program);
        command.args(args).current_dir(home).stdin(Stdio::null()).stdout(printed.try_clone().unwrap()).stderr(printed);
        command.env_clear().env("HOME", home).env("PATH", format!("{}/bin:/usr/bin:/bin", home.display()));
        command.env("BROWSER", format!("{SAMPLE} %s")).env("TOKEN", FIXED_TOKEN).env("CLIENT_SECRET", CLIENT_SECRET);
        command.envs(URLS.iter().zip(&self.servers).map(|((_, variable), server)| (variable, server.url())));

        let (mut child, started) = (command.spawn().unwrap(), Instant::now());
        let notifier = Client::new(self.servers[0].url(), Options::new()).unwrap();
        while child.try_wait().unwrap().is_none() {
            if started.elapsed() > PATIENCE {
                child.kill().unwrap();
            }
            notifier.call_tool("notify", ()).wait().unwrap();
            thread::sleep(Duration::from_millis(20));
        }
        (child.wait().unwrap().success(), String::from_utf8_lossy(&fs::read(log).unwrap()).into())
    }
}
