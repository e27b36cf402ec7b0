//! Why a schema did not load, in words that name the remedy.

use std::io;
use std::time::Duration;

use url::{Position, Url};

use super::{address, site};
use crate::http;
use crate::limits::Size;
use crate::schema::{FailureKind, LoadFailure};
use crate::text::{Uri, break_links, clip};
use crate::workspace::source::ReadError;

/// Why a schema, or the catalog, did not load.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    #[error("There is no such file.")]
    Missing,
    #[error("It is not a regular file.")]
    NotAFile,
    #[error("The file cannot be read ({0}).")]
    Unreadable(io::ErrorKind),
    #[error(transparent)]
    NotText(ReadError),
    #[error("It is outside the folder that may be read.")]
    OutsideRoot,
    #[error("A file: URL that names a host is never read.")]
    FileOnHost,
    #[error("A downloaded schema cannot refer to anything on this machine.")]
    LocalFromWeb,
    #[error("It is not a URL or a path.")]
    BadAddress,
    #[error("Only an editor can supply a schema with such a URL.")]
    NoEditor,
    #[error("The editor did not supply it ({0}).")]
    Editor(String),
    #[error("What the server sent is not a JSON object.")]
    NotJson,
    #[error("It is not a JSON object with a list of schemas.")]
    NoCatalog,
    #[error("It redirects to something other than a web address.")]
    BadRedirect,
    #[error(
        "It is over the {0} limit for one schema. \
         To raise the limit, start plimsoll with --max-schema-bytes."
    )]
    TooLarge(Size),
    #[error(
        "With the schemas loaded before it, it is over the {0} limit for all of them. \
         To raise the limit, start plimsoll with --max-loaded-schema-bytes."
    )]
    OverBudget(Size),
    #[error("A document's schemas can take in at most {0} files.")]
    TooMany(usize),
    #[error(
        "{0} is not a trusted host. To download from it, start plimsoll with --trust-host {0}, \
         or add it to plimsoll.trustedHosts in the editor's own settings."
    )]
    Untrusted(String),
    #[error("{0} is blocked by a false entry in json.schemaDownload.trustedDomains.")]
    Blocked(String),
    #[error("It redirects to another host. {0}")]
    Redirected(Box<LoadError>),
    #[error("It is not in the cache, and plimsoll is offline. Besides, {0}")]
    OfflineAnd(Box<LoadError>),
    #[error("It redirects more than {0} times.")]
    TooManyRedirects(usize),
    #[error(
        "It is not in the cache, and plimsoll is offline \
         (--offline, PLIMSOLL_OFFLINE or json.schemaDownload.enable)."
    )]
    Offline,
    #[error(
        "Its copy in the cache is damaged, and plimsoll is offline \
         (--offline, PLIMSOLL_OFFLINE or json.schemaDownload.enable)."
    )]
    OfflineAndDamaged,
    #[error(
        "The download timed out after {} s. \
         To raise the limit, start plimsoll with --schema-timeout.",
        .0.as_secs_f64()
    )]
    TimedOut(Duration),
    #[error("It could not be downloaded: the server answered 404 Not Found.")]
    NotFound,
    #[error("It could not be downloaded: {0}.")]
    Download(String),
    #[error(
        "It could not be downloaded: the server answered {status}, and asked for a wait of {} s.",
        .wait.as_secs()
    )]
    Busy { status: String, wait: Duration },
}

/// Shortens and escapes text from a server or an editor, for use in a message.
pub fn quoted(text: &str) -> String {
    break_links(&clip(text, 300))
}

impl LoadError {
    fn kind(&self) -> FailureKind {
        use LoadError::*;
        match self {
            Missing | NotAFile | Unreadable(_) | BadAddress | NoEditor | Editor(_) => {
                FailureKind::Unreadable
            }
            OutsideRoot | FileOnHost | LocalFromWeb | Untrusted(_) | Redirected(_) | Blocked(_)
            | BadRedirect => FailureKind::Untrusted,
            TooLarge(_) | OverBudget(_) | TooMany(_) => FailureKind::TooLarge,
            OfflineAnd(other) => other.kind(),
            Offline | OfflineAndDamaged => FailureKind::Offline,
            TooManyRedirects(_) | TimedOut(_) | NotFound | Download(_) | Busy { .. } => {
                FailureKind::Download
            }
            NotText(_) | NotJson | NoCatalog => FailureKind::Malformed,
        }
    }

    fn of(&self, what: &str, uri: &Uri) -> LoadFailure {
        let url = address::absolute(uri.as_str()).filter(|url| url.password().is_some());
        let name = match (uri.to_file_path(), url) {
            (Some(path), _) => path.to_string_lossy().into_owned(),
            (None, Some(url)) => address::without_password(&url),
            (None, None) => uri.as_str().into(),
        };
        let message = format!("The {what} {} could not be loaded. {self}", quoted(&name));
        LoadFailure::new(self.kind(), message)
    }

    pub fn of_schema(&self, uri: &Uri) -> LoadFailure {
        self.of("schema", uri)
    }

    pub fn of_catalog(&self, uri: &Uri) -> LoadFailure {
        self.of("schema catalog", uri)
    }

    pub fn too_large(max_bytes: usize) -> Self {
        LoadError::TooLarge(Size::of(max_bytes))
    }

    pub fn untrusted(url: &Url) -> Self {
        let host = &url[Position::BeforeHost..Position::AfterPort];
        LoadError::Untrusted(quoted(&format!("{host}{}", site::owner_path(url))))
    }

    pub fn blocked(url: &Url) -> Self {
        LoadError::Blocked(quoted(&url[Position::BeforeHost..Position::AfterPort]))
    }

    pub fn of_download(error: http::RequestError, max_bytes: usize, time: Duration) -> Self {
        match error {
            http::RequestError::TooLarge => LoadError::too_large(max_bytes),
            http::RequestError::TimedOut => LoadError::TimedOut(time),
            http::RequestError::Busy(status, wait) => {
                LoadError::Busy { status: status.to_string(), wait }
            }
            http::RequestError::Status(status) if status == 404 => LoadError::NotFound,
            error => LoadError::Download(quoted(&error.to_string())),
        }
    }
}
