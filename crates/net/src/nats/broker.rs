//! The connection to the broker.

use std::error::Error;
use std::fmt::Write;
use std::time::Duration;

use async_nats::connection::State;
use async_nats::{Client, ConnectErrorKind, ConnectOptions, Event, ServerAddr, ServerError, Subscriber};
use folkmoot_runtime::Handle;
use futures_util::stream::{Select, select};
use parking_lot::Mutex;
use tokio::time::timeout;

use super::Settings;
use super::frame::{EVERYONE, Frame};
use crate::ConnectError;
use crate::security::CERTIFICATE_ADVICE;

/// Larger frames gain nothing, and make a slow line look dead.
const LARGEST_PAYLOAD: usize = 64 << 10;
/// How long to wait for a connection that takes no more.
const CONGESTED: Duration = Duration::from_millis(100);

pub(super) type Inbox = Select<Subscriber, Subscriber>;

pub(super) struct Broker {
    client: Client,
    system: String,
}

impl Broker {
    /// Connects, and subscribes to the frames for everyone and for `session`. The client reconnects by itself.
    pub async fn connect(
        settings: &Settings,
        session: u64,
        system: &Handle,
    ) -> Result<(Self, Inbox), ConnectError> {
        let servers = servers(&settings.url)?;
        let needs_tls = settings.security.ca.is_some()
            || !servers.iter().all(|server| settings.security.allows_plaintext_to(server.host()));
        // A refusal is repeated for every frame.
        let (system, last) = (system.clone(), Mutex::new(None));
        let mut options = ConnectOptions::new()
            .name(format!("folkmoot {}", settings.node))
            .no_echo()
            .tls_client_config(settings.security.tls()?)
            .client_capacity(64)
            .ping_interval(settings.patience.div_f32(4.0).max(Duration::from_secs(1)))
            .reconnect_delay_callback(|attempts| {
                Duration::from_millis(20 << attempts.min(6)) * u32::from(attempts > 1)
            })
            .event_callback(move |event| {
                match event {
                    Event::Disconnected if !system.is_stopping() => {
                        system.warn_user("the connection to the NATS server is lost; reconnecting")
                    }
                    Event::ServerError(ServerError::Other(error))
                        if last.lock().replace(error.clone()).as_ref() != Some(&error) =>
                    {
                        system.warn_user(&format!("the NATS server says: {error}"))
                    }
                    _ => {}
                }
                std::future::ready(())
            });
        if needs_tls {
            options = options.require_tls(true);
        } else {
            // The other servers of a cluster may be on other machines.
            options = options.tls_optional().ignore_discovered_servers();
        }
        options = match (settings.user.clone(), settings.secret.clone()) {
            (Some(user), Some(secret)) => options.user_and_password(user, secret.0),
            (None, Some(secret)) => options.token(secret.0),
            (_, None) => options,
        };
        let client = options.connect(servers).await.map_err(|error| explain(&settings.url, &error))?;
        let broker = Self { client, system: token(&settings.system) };
        let subscribe = async |to| {
            let subscribed = broker.client.subscribe(broker.subject(to)).await;
            subscribed.map_err(|error| ConnectError::new("subscribe", error, ""))
        };
        let inbox = select(subscribe(session).await?, subscribe(EVERYONE).await?);
        Ok((broker, inbox))
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// How much of a link's stream fits in a frame, with half of the server's limit left for the rest.
    pub fn payload_limit(&self) -> usize {
        LARGEST_PAYLOAD.min(self.client.max_payload() / 2).max(1)
    }

    /// Returns whether the frame is on its way. It may be lost all the same.
    pub async fn publish(&self, to: u64, frame: Vec<u8>) -> bool {
        matches!(timeout(CONGESTED, self.client.publish(self.subject(to), frame.into())).await, Ok(Ok(())))
    }

    pub async fn greet(&self, node: &str, session: u64, to: u64) {
        self.publish(to, Frame { node, session, status: None }.encode()).await;
    }

    pub async fn flush(&self) {
        let _ = timeout(CONGESTED * 10, self.client.flush()).await;
    }

    fn subject(&self, to: u64) -> String {
        format!("folkmoot.{}.{to:x}", self.system)
    }
}

fn servers(urls: &str) -> Result<Vec<ServerAddr>, ConnectError> {
    let refuse = |cause: &dyn std::fmt::Display, advice| ConnectError::new("use the NATS URL", cause, advice);
    // The URL is shown in errors, and to all who can list processes.
    if urls.contains('@') {
        let advice =
            "give the user with --nats-user, and the secret in FOLKMOOT_NATS_SECRET or --nats-secret-file";
        return Err(refuse(&"it holds a user or a secret", advice));
    }
    let read = |url: &str| match url.trim().parse::<ServerAddr>() {
        Ok(server) if matches!(server.scheme(), "nats" | "tls") && !server.as_url_str().ends_with("//") => {
            Ok(server)
        }
        _ => Err(refuse(&format_args!("`{url}` is none"), "write nats://HOST:PORT, or tls://HOST:PORT")),
    };
    urls.split(',').map(read).collect()
}

/// A name as one token of a subject, in which `.`, `*`, `>` and spaces mean something.
fn token(name: &str) -> String {
    name.bytes().fold(String::from(if name.is_empty() { "%" } else { "" }), |mut token, byte| {
        let _ = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' => token.write_char(byte.into()),
            _ => write!(token, "%{byte:02x}"),
        };
        token
    })
}

fn explain(url: &str, error: &async_nats::ConnectError) -> ConnectError {
    let cause = error.source().map_or_else(|| error.kind().to_string(), ToString::to_string);
    // The client tells a bad certificate from other faults only in words, and adds hints on its own API.
    let cause = cause.split("; tls_").next().unwrap_or_default();
    let (step, advice) = match error.kind() {
        _ if cause.contains("certificate") => ("verify", CERTIFICATE_ADVICE),
        ConnectErrorKind::Tls => (
            "start TLS with",
            "turn on TLS there; on a network that you trust, allow plain text (--allow-plaintext)",
        ),
        ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => (
            "log in to",
            "check the user (--nats-user) and the secret (FOLKMOOT_NATS_SECRET or --nats-secret-file)",
        ),
        ConnectErrorKind::Dns => ("find", "check the host's name"),
        _ => ("reach", "check the URL, and that nats-server runs there"),
    };
    ConnectError::new(format!("{step} the NATS server at {url}"), cause, advice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_token() {
        assert_eq!(token("a.b *>\r\n%é"), "a%2eb%20%2a%3e%0d%0a%25%c3%a9");
    }

    #[test]
    fn a_url_is_checked_and_its_secret_never_shown() {
        assert_eq!(servers("nats://a:1, b").unwrap().len(), 2);
        assert!(!servers("nats://ann:hush@host").unwrap_err().to_string().contains("hush"));
        for url in ["", "http://host", "nats://", "nats://host:port"] {
            assert!(servers(url).is_err(), "{url}");
        }
    }
}
