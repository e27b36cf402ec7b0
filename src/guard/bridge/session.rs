//! The state of the server's session, in the protocol versions that start with `initialize`.

use ureq::http::{HeaderMap, HeaderName, HeaderValue};

use super::error::HttpError;
use super::message::{ClientMessage, VERSION};
use crate::guard::handshake::{McpHandshake, chosen_version};
use crate::guard::inspect;

pub const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");

#[derive(Default)]
pub struct Session {
    /// How many sessions have begun, which is the number of this one.
    number: u64,
    pub id: Option<HeaderValue>,
    /// The protocol version that the server chose for this session.
    pub version: Option<HeaderValue>,
    pub handshake: McpHandshake,
    /// Whether a new handshake is needed before the next request.
    pub has_ended: bool,
}

impl Session {
    /// The headers that name the session. It fails between the end of one and the start of the next.
    ///
    /// The first call sets `number`. Later calls with it fail once another session has begun.
    pub fn headers(&self, number: &mut Option<u64>) -> Result<HeaderMap, HttpError> {
        let is_past = *number.get_or_insert(self.number) != self.number;
        if is_past || (self.has_ended && self.id.is_none()) {
            return Err(HttpError::SessionEnded);
        }
        let both = [(SESSION_ID, &self.id), (VERSION, &self.version)];
        Ok(both.into_iter().filter_map(|(name, value)| Some((name, value.clone()?))).collect())
    }

    /// Starts a session from the headers of the reply to `initialize`, and gives its number.
    ///
    /// This cannot wait for the answer, since the server may send requests before it.
    pub fn begin(&mut self, initialize: &ClientMessage, id: Option<HeaderValue>) -> u64 {
        self.handshake.params = inspect::get(&initialize.body, &["params"]);
        (self.id, self.version) = (id, None);
        self.number += 1;
        self.number
    }

    /// Records the answer to `initialize`.
    pub fn on_answer(&mut self, answer: &[u8], is_renewal: bool) {
        let Some(version) = chosen_version(answer) else { return };
        self.version = HeaderValue::from_str(&version).ok();
        if !is_renewal || self.handshake.accepts(&version) {
            (self.handshake.version, self.has_ended) = (Some(version), false);
        }
    }

    /// Records that the server no longer knows the session `id`.
    pub fn expire(&mut self, id: &HeaderValue) {
        self.has_ended |= self.id.take_if(|held| held == id).is_some();
    }
}
