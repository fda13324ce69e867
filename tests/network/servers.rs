//! Throw-away servers on loopback, and SPADE programs.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tempfile::TempDir;

use crate::process::Process;

/// Every password, token and secret here.
pub const SECRET: &str = "open-sesame";
pub const COMPONENT: &str = "agents.localhost";

/// A port below those that the system hands out, so that it stays free while its server restarts.
pub fn free_port() -> u16 {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let candidates = std::iter::repeat_with(|| {
        15_000 + (std::process::id() % 170 * 100 + TRIED.fetch_add(1, Relaxed)) as u16
    });
    candidates.take(500).find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).expect("a port is free")
}

pub fn openssl(folder: &TempDir, arguments: &str) {
    Process::start(Command::new("openssl").args(arguments.split_whitespace()).current_dir(folder)).output();
}

pub const NEW_CERTIFICATE: &str = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";

/// Makes `ca.crt`, and `localhost.crt` and `localhost.key`, which that CA signs.
pub fn certificates() -> TempDir {
    let folder = TempDir::new().unwrap();
    for arguments in [
        "-subj /CN=test-ca -keyout ca.key -out ca.crt",
        "-subj /CN=localhost -keyout localhost.key -out localhost.crt -CA ca.crt -CAkey ca.key \
         -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE",
    ] {
        openssl(&folder, &format!("{NEW_CERTIFICATE} {arguments}"));
    }
    folder
}

pub struct Broker {
    pub port: u16,
    pub process: Process,
    arguments: Vec<String>,
}

impl Broker {
    pub fn start(arguments: &[&str]) -> Self {
        let (port, arguments) = (free_port(), arguments.iter().map(ToString::to_string).collect::<Vec<_>>());
        Self { process: Self::launch(port, &arguments), port, arguments }
    }

    fn launch(port: u16, arguments: &[String]) -> Process {
        // Debian installs it outside a user's PATH.
        let program =
            Some("/usr/sbin/nats-server").filter(|path| Path::new(path).exists()).unwrap_or("nats-server");
        let mut process = Process::start(
            Command::new(program).args(["-a", "127.0.0.1", "-p", &port.to_string()]).args(arguments),
        );
        process.until("Server is ready");
        process
    }

    pub fn restart(&mut self) {
        self.process.kill();
        self.process = Self::launch(self.port, &self.arguments);
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }
}

pub struct Prosody {
    pub port: u16,
    pub component_port: u16,
    pub process: Process,
    folder: TempDir,
}

impl Prosody {
    pub fn start() -> Self {
        let (port, component_port, folder) = (free_port(), free_port(), certificates());
        let home = folder.path().display();
        let settings = format!(
            r#"run_as_root = true
            data_path = "{home}"
            certificates = "{home}"
            log = {{ info = "*console" }}
            interfaces = {{ "127.0.0.1" }}
            component_interfaces = {{ "127.0.0.1" }}
            c2s_ports = {{ {port} }}
            component_ports = {{ {component_port} }}
            c2s_stanza_size_limit = 2000000
            network_settings = {{ nagle = false }}
            modules_enabled = {{ "roster", "saslauth", "tls", "ping", "register" }}
            modules_disabled = {{ "s2s", "s2s_auth_certs", "offline" }}
            allow_registration = true
            authentication = "internal_hashed"
            default_iteration_count = 4096
            VirtualHost "localhost"
            Component "{COMPONENT}"
            component_secret = "{SECRET}"
            "#
        );
        std::fs::write(folder.path().join("prosody.cfg.lua"), settings).unwrap();
        Self { process: Self::launch(folder.path()), port, component_port, folder }
    }

    fn launch(folder: &Path) -> Process {
        let mut process = Process::start(
            Command::new("prosody").arg("--config").arg(folder.join("prosody.cfg.lua")).arg("-F"),
        );
        (0..2).for_each(|_| _ = process.until("' on [127.0.0.1]"));
        process
    }

    pub fn restart(&mut self) {
        self.process.kill();
        self.process = Self::launch(self.folder.path());
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The options of `folkmoot run` for a client that registers.
    pub fn as_client(&self) -> String {
        format!("--xmpp localhost:{} --xmpp-register --ca {}", self.port, self.file("ca.crt").display())
    }

    pub fn as_component(&self) -> String {
        format!("--xmpp 127.0.0.1:{} --xmpp-component {COMPONENT}", self.component_port)
    }

    pub fn spade(&self, program: &str, arguments: &[&str]) -> Process {
        spade(self.port, program, arguments)
    }
}

/// Starts a program of the folder `spade`, and waits until it is online.
pub fn spade(port: u16, program: &str, arguments: &[&str]) -> Process {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/network/spade");
    let mut python = Command::new(std::env::var_os("SPADE_PYTHON").unwrap_or("python3".into()));
    python.args(["-u", "-B"]).arg(folder.join(program)).args(arguments);
    let mut process = Process::start(python.env("XMPP_PORT", port.to_string()).env("XMPP_SECRET", SECRET));
    process.until("online");
    process
}
