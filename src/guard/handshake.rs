//! Repeating an MCP client's `initialize` with a new server or session, without the client knowing.

use std::collections::BTreeMap;

use serde_json::value::{RawValue, to_raw_value};

use super::inspect;

pub const INITIALIZE: &str = "initialize";
pub const INITIALIZED: &str = "notifications/initialized";

/// An object's members, each as it was written.
pub type RawObject = BTreeMap<String, Box<RawValue>>;

#[derive(Default)]
pub struct McpHandshake {
    /// The parameters of the client's `initialize`.
    pub params: Option<RawObject>,
    /// The protocol version that the client was told, which every later session must have too.
    pub version: Option<String>,
}

impl McpHandshake {
    /// The parameters to repeat. They ask for the agreed version, since a server that has learned the
    /// one that the client first asked for would choose that.
    pub fn params_to_repeat(&self) -> Option<RawObject> {
        let mut params = self.params.clone()?;
        let version = self.version.as_ref().and_then(|version| to_raw_value(version).ok());
        params.extend(version.map(|version| ("protocolVersion".into(), version)));
        Some(params)
    }

    /// Whether the client can go on with a server that chose `version`.
    pub fn accepts(&self, version: &str) -> bool {
        self.version.as_ref().is_none_or(|agreed| agreed == version)
    }
}

/// The protocol version in an answer to `initialize`.
pub fn chosen_version(answer: &[u8]) -> Option<String> {
    inspect::get(answer, &["result", "protocolVersion"])
}
