//! Opening a stream: as a client (RFC 6120, with registration by XEP-0077), or as a component (XEP-0114).

use std::fmt::{Display, Write};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use sasl::client::Mechanism;
use sasl::client::mechanisms::{Plain, Scram};
use sasl::common::Credentials;
use sasl::common::scram::{ScramProvider, Sha1, Sha256};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsConnector;

use super::presence::PRIORITY;
use super::xml::{Element, Item, Markup, Stanzas};
use crate::security::CERTIFICATE_ADVICE;
use crate::{ConnectError, Secret};

/// How long a server may take over each step.
const STEP: Duration = Duration::from_secs(20);
const SETTLING: Duration = Duration::from_millis(100);
/// More logins at once would only make each wait for the others.
const LOGINS_AT_ONCE: usize = 8;
const SECRET_ADVICE: &str = "check the secret (FOLKMOOT_XMPP_SECRET or --xmpp-secret-file)";

pub(super) type Input<'a> = Box<dyn AsyncRead + Send + Unpin + 'a>;
pub(super) type Output<'a> = Box<dyn AsyncWrite + Send + Unpin + 'a>;

pub(super) struct Stream<'a> {
    pub input: Stanzas<Input<'a>>,
    pub output: Output<'a>,
}

/// All that it takes to log in.
pub(super) struct Server {
    pub host: String,
    pub port: u16,
    pub domain: String,
    secret: Secret,
    /// Nothing, for a component.
    tls: Option<TlsConnector>,
    registers: bool,
    logins: Semaphore,
}

impl Server {
    pub fn new(
        (host, port): (String, u16),
        domain: String,
        secret: Secret,
        tls: Option<ClientConfig>,
        registers: bool,
    ) -> Self {
        let tls = tls.map(|config| Arc::new(config).into());
        Self { host, port, domain, secret, tls, registers, logins: Semaphore::new(LOGINS_AT_ONCE) }
    }

    pub fn is_component(&self) -> bool {
        self.tls.is_none()
    }

    /// Opens the stream of the account `user`, or the component's.
    pub async fn open(&self, user: &str) -> Result<Stream<'static>, ConnectError> {
        let _turn = self.logins.acquire().await;
        let connect = async {
            let socket = TcpStream::connect((&*self.host, self.port)).await?;
            socket.set_nodelay(true).map(|()| socket)
        };
        let socket = within(connect)
            .await
            .map_err(self.failed("reach", "check the host and port, and that the server runs"))?;
        match &self.tls {
            Some(tls) => self.open_client(socket, tls, user).await,
            None => self.open_component(socket).await,
        }
    }

    fn failed(&self, step: &str, advice: &str) -> impl Fn(String) -> ConnectError {
        move |cause| {
            ConnectError::new(format!("{step} the XMPP server at {}:{}", self.host, self.port), cause, advice)
        }
    }

    async fn open_component(&self, socket: TcpStream) -> Result<Stream<'static>, ConnectError> {
        let (input, output) = socket.into_split();
        let mut stream = Stream::new(input, output);
        let step = format!("attach the component {} to", self.domain);
        let advice = "check that this is the server's port for components, and that it has one of this name";
        let header = stream
            .start("stream:stream xmlns='jabber:component:accept'", &self.domain)
            .await
            .map_err(self.failed(&step, advice))?;
        let proof =
            Sha1::hash([header.attribute("id").unwrap_or_default(), &self.secret.0].concat().as_bytes());
        let proof = proof
            .iter()
            .fold(String::new(), |mut hex, byte| write!(hex, "{byte:02x}").map(|()| hex).unwrap_or_default());
        let answer = stream
            .ask(Markup::default().element("handshake", &proof))
            .await
            .and_then(|answer| expect(answer, "handshake"));
        answer.map(|_| stream).map_err(|cause| match &cause {
            cause if cause.starts_with("not-authorized") => self.failed(&step, SECRET_ADVICE),
            cause if cause.starts_with("conflict") => self.failed(&step, "stop the other process that is this component"),
            _ => self.failed(&step, advice),
        }(cause))
    }

    async fn open_client(
        &self,
        mut socket: TcpStream,
        tls: &TlsConnector,
        user: &str,
    ) -> Result<Stream<'static>, ConnectError> {
        let advice = "check that this is the server's port for clients, and that it serves that domain (--xmpp-domain)";
        let step = format!("open a stream to {} on", self.domain);
        let not_opened = self.failed(&step, advice);
        let (input, output) = socket.split();
        let mut plain = Stream::new(input, output);
        let (header, features) = plain.start_client(&self.domain).await.map_err(&not_opened)?;
        let no_tls =
            self.failed("start TLS with", "give the server a certificate; no password is sent without TLS");
        features.child("starttls").ok_or_else(|| no_tls("it offers none".into()))?;
        let answer = plain.ask(Markup::tag("starttls xmlns='urn:ietf:params:xml:ns:xmpp-tls'/>")).await;
        answer.and_then(|answer| expect(answer, "proceed")).map_err(&no_tls)?;
        drop(plain);
        let name = ServerName::try_from(self.domain.clone()).map_err(|error| no_tls(error.to_string()))?;
        let secured =
            within(tls.connect(name, socket)).await.map_err(self.failed("verify", CERTIFICATE_ADVICE))?;
        // SPADE's embedded server, the one that leaves out `from`, drops what comes right after the handshake.
        if header.attribute("from").is_none() {
            let _ = timeout(SETTLING * 10, secured.get_ref().0.peek(&mut [0])).await;
            sleep(SETTLING).await;
        }
        let (input, output) = tokio::io::split(secured);
        let mut stream = Stream::new(input, output);
        let (_, features) = stream.start_client(&self.domain).await.map_err(&not_opened)?;

        // A server may well refuse to register, and yet have the account.
        let refusal = if self.registers { stream.register(user, &self.secret).await.err() } else { None };
        let account = format!("{user}@{}", self.domain);
        if let Err(cause) = stream.authenticate(&features, user, &self.secret).await {
            return Err(match refusal.filter(|refusal| !refusal.starts_with("conflict")) {
                Some(refusal) => self
                    .failed(&format!("register {account} on"), "create the account, or allow registration")(
                    refusal,
                ),
                None => {
                    let advice =
                        format!("{SECRET_ADVICE}, and that the account exists (--xmpp-register creates it)");
                    self.failed(&format!("log in as {account} on"), &advice)(cause)
                }
            });
        }
        stream.start_client(&self.domain).await.map_err(&not_opened)?;
        let bind =
            Markup::tag("iq type='set' id='bind'><bind xmlns='urn:ietf:params:xml:ns:xmpp-bind'/></iq>");
        let step = format!("start a session for {account} on");
        let no_session = self.failed(&step, "see the server's log");
        stream.query(bind).await.map_err(&no_session)?;
        // Ahead of the messages that wait, since only an available agent gets their replies.
        stream.send(Markup::tag("presence>").raw(PRIORITY).raw("</presence>")).await.map_err(no_session)?;
        Ok(stream)
    }
}

async fn within<T>(step: impl Future<Output = Result<T, impl Display>>) -> Result<T, String> {
    let outcome = timeout(STEP, step).await.map_err(|_| format!("no answer in {STEP:?}"))?;
    outcome.map_err(|error| error.to_string())
}

fn expect(element: Element, name: &str) -> Result<Element, String> {
    match &*element.name {
        found if found == name => Ok(element),
        "error" | "failure" => Err(element.condition()),
        found => Err(format!("it sent <{found}> where <{name}> was due")),
    }
}

impl<'a> Stream<'a> {
    fn new(input: impl AsyncRead + Send + Unpin + 'a, output: impl AsyncWrite + Send + Unpin + 'a) -> Self {
        Self { input: Stanzas::new(Box::new(input)), output: Box::new(output) }
    }

    async fn receive(&mut self) -> Result<Element, String> {
        match within(self.input.next()).await? {
            Item::Header(element) | Item::Stanza(element) => Ok(element),
            Item::Rejected(_, why) => Err(why),
        }
    }

    async fn send(&mut self, markup: Markup) -> Result<(), String> {
        // The error must not show a character of the secret.
        let xml = markup.finish(usize::MAX).map_err(|_| "the secret holds a control character")?;
        within(async { self.output.write_all(xml.as_bytes()).await.and(self.output.flush().await) }).await
    }

    async fn ask(&mut self, markup: Markup) -> Result<Element, String> {
        self.send(markup).await?;
        self.receive().await
    }

    async fn query(&mut self, iq: Markup) -> Result<(), String> {
        let answer = expect(self.ask(iq).await?, "iq")?;
        if answer.attribute("type") == Some("result") { Ok(()) } else { Err(answer.condition()) }
    }

    /// Returns the server's header.
    async fn start(&mut self, header: &'static str, domain: &str) -> Result<Element, String> {
        let header = Markup::tag(header)
            .raw(" xmlns:stream='http://etherx.jabber.org/streams'")
            .attribute("to", domain);
        expect(self.ask(header.raw(">")).await?, "stream")
    }

    /// Returns the server's header and features.
    async fn start_client(&mut self, domain: &str) -> Result<(Element, Element), String> {
        let header = self.start("stream:stream xmlns='jabber:client' version='1.0'", domain).await?;
        Ok((header, expect(self.receive().await?, "features")?))
    }

    async fn register(&mut self, user: &str, secret: &Secret) -> Result<(), String> {
        let query = Markup::tag("iq type='set' id='register'><query xmlns='jabber:iq:register'>");
        self.query(query.element("username", user).element("password", &secret.0).raw("</query></iq>")).await
    }

    async fn authenticate(&mut self, features: &Element, user: &str, secret: &Secret) -> Result<(), String> {
        let offered = Vec::from_iter(
            features.all("mechanisms").flat_map(|all| all.all("mechanism")).map(|one| one.text.trim()),
        );
        let credentials = |user: &str| Credentials::default().with_username(user).with_password(&*secret.0);
        let escaped = user.replace('=', "=3D").replace(',', "=2C");
        let mut mechanism = match () {
            () if offered.contains(&"SCRAM-SHA-256") => mechanism::<Scram<Sha256>>(credentials(&escaped)),
            () if offered.contains(&"SCRAM-SHA-1") => mechanism::<Scram<Sha1>>(credentials(&escaped)),
            () if offered.contains(&"PLAIN") => mechanism::<Plain>(credentials(user)),
            () => Err("it offers neither SCRAM nor PLAIN".into()),
        }?;
        let start = Markup::tag("auth xmlns='urn:ietf:params:xml:ns:xmpp-sasl'")
            .attribute("mechanism", mechanism.name());
        let mut answer =
            self.ask(start.raw(">").text(&BASE64.encode(mechanism.initial())).raw("</auth>")).await?;
        let data = |answer: &Element| BASE64.decode(answer.text.trim()).unwrap_or_default();
        if answer.name == "challenge" {
            let response =
                BASE64.encode(mechanism.response(&data(&answer)).map_err(|error| error.to_string())?);
            let start = Markup::tag("response xmlns='urn:ietf:params:xml:ns:xmpp-sasl'>");
            answer = self.ask(start.text(&response).raw("</response>")).await?;
        }
        mechanism.success(&data(&expect(answer, "success")?)).map_err(|error| error.to_string())
    }
}

fn mechanism<M: Mechanism + Send + 'static>(
    credentials: Credentials,
) -> Result<Box<dyn Mechanism + Send>, String> {
    Ok(Box::new(M::from_credentials(credentials).map_err(|error| error.to_string())?))
}
