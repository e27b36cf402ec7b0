//! The crate's one HTTP client, and a `GET` that is bounded in time and size.

mod proxy;

use std::io::Read;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use ureq::config::ConfigBuilder;
use ureq::http::header::{self, HeaderName};
use ureq::http::{Response, StatusCode};
use ureq::tls::{Certificate, RootCerts, TlsConfig, TlsConfigBuilder};
use ureq::typestate::AgentScope;
use ureq::{Agent, Body};
use url::Url;

pub use self::proxy::ProxyError;

/// How long to wait after a 429 that names no time.
const DEFAULT_RETRY: Duration = Duration::from_secs(1);

/// How connections are made, beyond what the usual proxy variables say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ConnectionOptions {
    /// A proxy to use in place of the environment's.
    pub proxy: Option<String>,
    /// Whether any certificate will do, as behind a proxy that makes its own.
    pub accepts_any_certificate: bool,
}

/// The headers that identify a version of a resource, for conditional requests.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Validators {
    etag: Option<String>,
    last_modified: Option<String>,
}

/// A server's answer to [`get`].
#[derive(Debug)]
pub enum GetResponse {
    /// The resource.
    Content {
        /// Its bytes, decompressed.
        body: Vec<u8>,
        /// What to send to learn whether it has changed.
        validators: Validators,
        /// How long it may be used without asking again.
        fresh_for: Duration,
        /// Whether the server allows a copy to be kept on disk.
        may_store: bool,
    },
    /// The caller's copy is still good.
    Unchanged {
        /// Whether it may stay on disk.
        may_store: bool,
    },
    /// It is at this address, which may be relative. The caller decides whether to go there.
    Moved(String),
}

/// Why an HTTP request failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RequestError {
    /// The body is over the limit.
    #[error("the answer is too large")]
    TooLarge,
    /// The time ran out.
    #[error("the answer took too long")]
    TimedOut,
    /// The server refused.
    #[error("the server answered {0}")]
    Status(StatusCode),
    /// The server asked for a retry after this long.
    #[error("the server answered {0}")]
    Busy(StatusCode, Duration),
    /// A proxy is named and cannot be used.
    #[error(transparent)]
    Proxy(#[from] ProxyError),
    /// There was no answer. The text may quote the server, so it is not for logs.
    #[error("the connection failed ({0})")]
    Connection(String),
}

impl From<ureq::Error> for RequestError {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => RequestError::TimedOut,
            ureq::Error::Io(error) => RequestError::Connection(error.to_string()),
            error => RequestError::Connection(error.to_string()),
        }
    }
}

/// The settings for TLS, which trust the public certificate authorities and the system's.
pub fn tls() -> TlsConfigBuilder {
    #[allow(
        deprecated,
        reason = "it lacks post-quantum key exchange, but is small and builds anywhere"
    )]
    let provider = rustls::crypto::ring::default_provider();
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .root_certs(ROOTS.clone())
}

/// The system's authorities, which include any corporate proxy's, and the public ones, which a
/// minimal container may lack.
static ROOTS: LazyLock<RootCerts> = LazyLock::new(|| {
    let system = rustls_native_certs::load_native_certs().certs;
    let system = system.iter().map(|der| Certificate::from_der(der).to_owned());
    let public = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter();
    public.map(|der| Certificate::from_der(der)).chain(system).into()
});

/// The configuration of a client for `url`'s origin. It follows no redirects, since another origin
/// may need another proxy, and it treats no HTTP status as an error.
///
/// # Errors
/// The proxy's address is malformed.
pub fn config(
    options: &ConnectionOptions,
    url: &Url,
) -> Result<ConfigBuilder<AgentScope>, ProxyError> {
    let proxy = proxy::choose(url, options.proxy.as_deref())?;
    Ok(direct_config(options).proxy(proxy))
}

/// As [`config`], but for a client that uses no proxy.
pub fn direct_config(options: &ConnectionOptions) -> ConfigBuilder<AgentScope> {
    let tls = tls().disable_verification(options.accepts_any_certificate);
    Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(None)
}

/// Makes one request, which ends within `time` and reads at most `max_bytes` of content.
///
/// # Errors
/// See [`RequestError`].
pub fn get(
    agent: &Agent,
    url: &str,
    cached: Option<&Validators>,
    time: Duration,
    max_bytes: usize,
) -> Result<GetResponse, RequestError> {
    let mut request = agent.get(url).config().timeout_global(Some(time)).build();
    if let Some(etag) = cached.and_then(|cached| cached.etag.as_ref()) {
        request = request.header(header::IF_NONE_MATCH, etag);
    }
    if let Some(date) = cached.and_then(|cached| cached.last_modified.as_ref()) {
        request = request.header(header::IF_MODIFIED_SINCE, date);
    }
    let response = request.call().map_err(|error| match error.into() {
        RequestError::Connection(reason) if agent.config().proxy().is_some() => {
            RequestError::Connection(format!("through the proxy: {reason}"))
        }
        error => error,
    })?;
    let (fresh_for, may_store) = cache_control(&response);
    match (response.status(), header_text(&response, header::LOCATION)) {
        (StatusCode::NOT_MODIFIED, _) if cached.is_some() => {
            Ok(GetResponse::Unchanged { may_store })
        }
        (status, Some(location)) if status.is_redirection() => Ok(GetResponse::Moved(location)),
        (status, _) if status.is_success() => {
            let validators = Validators {
                etag: header_text(&response, header::ETAG),
                last_modified: header_text(&response, header::LAST_MODIFIED),
            };
            let body = read(response.into_body(), max_bytes as u64)?;
            Ok(GetResponse::Content { body, validators, fresh_for, may_store })
        }
        (status, _) => Err(retry_after(&response)
            .map_or(RequestError::Status(status), |wait| RequestError::Busy(status, wait))),
    }
}

/// The limit is on the decompressed bytes, which ureq's own limit does not see.
fn read(body: Body, max_bytes: u64) -> Result<Vec<u8>, RequestError> {
    if body.content_length().is_some_and(|length| length > max_bytes) {
        return Err(RequestError::TooLarge);
    }
    let mut bytes = Vec::new();
    let mut reader = body.into_reader().take(max_bytes.saturating_add(1));
    reader.read_to_end(&mut bytes).map_err(ureq::Error::from)?;
    if bytes.len() as u64 > max_bytes { Err(RequestError::TooLarge) } else { Ok(bytes) }
}

/// A header's value, if it is there and is text.
pub fn header_text(response: &Response<Body>, name: HeaderName) -> Option<String> {
    Some(str::from_utf8(response.headers().get(name)?.as_bytes()).ok()?.to_owned())
}

/// How long a response may be used without asking again, and whether it may be stored.
fn cache_control(response: &Response<Body>) -> (Duration, bool) {
    let headers = response.headers().get_all(header::CACHE_CONTROL).iter();
    let headers = headers.map(|value| String::from_utf8_lossy(value.as_bytes()).to_lowercase());
    let control = Vec::from_iter(headers).join(",");
    let directives = control.split(',').map(str::trim);
    let has = |name| directives.clone().any(|it| it == name);
    let seconds = directives.clone().find_map(|it| it.strip_prefix("max-age=")?.parse().ok());
    let must_ask = has("no-cache") || has("no-store");
    (Duration::from_secs(seconds.filter(|_| !must_ask).unwrap_or(0)), !has("no-store"))
}

/// How long to wait before a retry, if the status is a temporary one.
fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let date = |name| httpdate::parse_http_date(&header_text(response, name)?).ok();
    let seconds = header_text(response, header::RETRY_AFTER).and_then(|it| it.trim().parse().ok());
    let asked = seconds.map(Duration::from_secs).or_else(|| {
        // The server's clock may differ from ours.
        let now = date(header::DATE).unwrap_or_else(SystemTime::now);
        Some(date(header::RETRY_AFTER)?.duration_since(now).unwrap_or_default())
    });
    match response.status() {
        StatusCode::TOO_MANY_REQUESTS => asked.or(Some(DEFAULT_RETRY)),
        StatusCode::SERVICE_UNAVAILABLE => asked,
        _ => None,
    }
}
