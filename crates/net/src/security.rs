//! Secrets, certificates, and when a connection may go without encryption.

use std::fmt;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::ConnectError;

pub(crate) const CERTIFICATE_ADVICE: &str = "check the name and dates of its certificate; for a private CA or a self-signed server, give that certificate (--ca FILE)";

/// A password or a token. It never prints.
#[derive(Clone)]
pub struct Secret(pub(crate) String);

impl Secret {
    pub fn new(secret: impl Into<String>) -> Self {
        Self(secret.into())
    }

    /// The value of an environment variable, if it is set and not empty.
    pub fn from_env(variable: &str) -> Option<Self> {
        std::env::var(variable).ok().filter(|secret| !secret.is_empty()).map(Self)
    }

    /// The first line of a file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, ConnectError> {
        let failed = |cause: &dyn fmt::Display| {
            let step = format!("read the secret in {}", path.as_ref().display());
            ConnectError::new(step, cause, "it must be the first line of a UTF-8 file")
        };
        let text = std::fs::read_to_string(&path).map_err(|error| failed(&error))?;
        let line =
            text.trim_start_matches('\u{feff}').split(['\r', '\n']).next().filter(|line| !line.is_empty());
        line.map(Self::new).ok_or_else(|| failed(&"that line is empty"))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Secret(..)")
    }
}

/// How a server is verified. By default: by the system's certificates, and only this machine may go without TLS.
#[derive(Clone, Debug, Default)]
pub struct Security {
    /// A PEM file of certificates to trust in place of the system's: a private CA's, or a server's own.
    pub ca: Option<PathBuf>,
    /// Whether a connection to another machine may go without TLS, where the protocol allows that.
    pub allow_plaintext: bool,
}

impl Security {
    pub(crate) fn allows_plaintext_to(&self, host: &str) -> bool {
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        self.allow_plaintext
            || host.eq_ignore_ascii_case("localhost")
            || address.is_ok_and(|ip| ip.is_loopback())
    }

    pub(crate) fn tls(&self) -> Result<ClientConfig, ConnectError> {
        let given = self.ca.as_deref().map(read_certificates).transpose()?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(
            given.clone().unwrap_or_else(|| rustls_native_certs::load_native_certs().certs),
        );
        #[allow(
            deprecated,
            reason = "the provider that has post-quantum key exchange takes minutes to build"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
            .with_safe_default_protocol_versions()
            .map_err(|error| ConnectError::new("set up TLS", error, ""))?;
        // A machine with no certificates can still reach a server that needs none.
        let Ok(chains) = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider).build()
        else {
            return Ok(builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth());
        };
        let verifier = Verifier { chains, given: given.unwrap_or_default() };
        Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth())
    }
}

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, ConnectError> {
    let failed = |cause: &dyn fmt::Display| {
        let step = format!("read the certificates in {}", path.display());
        ConnectError::new(step, cause, "give a PEM file, with a line -----BEGIN CERTIFICATE-----")
    };
    let certificates: Vec<_> =
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(|error| failed(&error))?;
    if certificates.is_empty() { Err(failed(&"there are none")) } else { Ok(certificates) }
}

/// Goes by the alternative names or, if there are none, by the common name, which is all that `openssl req` writes.
fn check_name(certificate: &CertificateDer, name: &ServerName) -> Result<(), rustls::Error> {
    /// In DER it is followed by the type of a string, its length and its bytes.
    const COMMON_NAME: &[u8] = b"\x06\x03\x55\x04\x03";
    let verdict = verify_server_name(&certificate.try_into()?, name);
    let Err(rustls::Error::InvalidCertificate(CertificateError::NotValidForNameContext {
        presented, ..
    })) = &verdict
    else {
        return verdict;
    };
    let (mut parsed, name) = (RootCertStore::empty(), name.to_str());
    parsed.add(certificate.clone())?;
    let is_named = |field: &[u8]| {
        matches!(field.strip_prefix(COMMON_NAME), Some([_, length, text @ ..])
            if usize::from(*length) == name.len() && text.eq_ignore_ascii_case(name.as_bytes()))
    };
    let mut fields =
        parsed.roots.iter().flat_map(|root| root.subject.windows(COMMON_NAME.len() + 2 + name.len()));
    if presented.is_empty() && fields.any(is_named) { Ok(()) } else { verdict }
}

/// The usual checks, except that the very certificate that the user gave needs no issuer. Self-signed
/// certificates, as most SPADE set-ups have, pass no other way, since they call themselves CAs.
#[derive(Debug)]
struct Verifier {
    chains: Arc<WebPkiServerVerifier>,
    given: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        use CertificateError::{Expired, ExpiredContext, NotValidYet, NotValidYetContext};
        match self.chains.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // The dates are checked before all else, so any other error means that they are right.
            Err(rustls::Error::InvalidCertificate(error))
                if self.given.contains(certificate)
                    && !matches!(
                        error,
                        Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. }
                    ) =>
            {
                check_name(certificate, name).map(|()| ServerCertVerified::assertion())
            }
            // That is all that the library says of a self-signed certificate that nobody gave.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(error)))
                if error.to_string().contains("CaUsedAsEndEntity") =>
            {
                Err(CertificateError::UnknownIssuer.into())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_may_go_without_tls() {
        let security = Security::default();
        for host in ["localhost", "LocalHost", "127.0.0.1", "127.8.9.1", "::1", "[::1]"] {
            assert!(security.allows_plaintext_to(host), "{host}");
        }
        for host in ["localhost.example.org", "127.0.0.1.example.org", "192.0.2.1", ""] {
            assert!(!security.allows_plaintext_to(host), "{host}");
        }
    }

    #[test]
    fn a_secret_is_a_first_line_however_it_was_saved() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for text in ["s3 cret", "s3 cret\n", "\u{feff}s3 cret\r\n\r\n"] {
            std::fs::write(&file, text).unwrap();
            let secret = Secret::from_file(&file).unwrap();
            assert_eq!((&*secret.0, &*format!("{secret:?}")), ("s3 cret", "Secret(..)"));
        }
        std::fs::write(&file, "\n").unwrap();
        assert_eq!(Secret::from_file(&file).unwrap_err().cause, "that line is empty");
    }
}
