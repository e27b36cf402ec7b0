//! What the client has told the server that a new one must be told too, apart from its documents.

use serde_json::value::{RawValue, to_raw_value};

use crate::guard::documents::chosen_encoding;
use crate::guard::handshake::{INITIALIZE, INITIALIZED, McpHandshake, RawObject, chosen_version};
use crate::guard::inspect;
use crate::rpc::{Envelope, Id, Protocol};
use crate::text::Uri;

/// The notifications of which the latest is repeated, in this order.
const REPEATED: [&str; 4] =
    ["initialized", INITIALIZED, "workspace/didChangeConfiguration", "$/setTrace"];

pub struct ClientState {
    protocol: Protocol,
    pub initialize: Option<Initialize>,
    /// The latest body of each of [`REPEATED`].
    pub notifications: [Option<Vec<u8>>; REPEATED.len()],
    /// The workspace folders as they are now, once they have changed.
    folders: Option<Vec<Box<RawValue>>>,
    max_folder_bytes: usize,
    /// Whether the client has asked the server to end, so that its exit is no failure.
    pub is_shutting_down: bool,
}

#[derive(Clone)]
pub struct Initialize {
    pub id: Id,
    pub request: Vec<u8>,
    /// The answer that the client got.
    pub answer: Option<Vec<u8>>,
}

impl ClientState {
    pub fn new(protocol: Protocol, max_folder_bytes: usize) -> Self {
        let (initialize, notifications, folders, is_shutting_down) = Default::default();
        ClientState {
            protocol,
            initialize,
            notifications,
            folders,
            max_folder_bytes,
            is_shutting_down,
        }
    }

    pub fn on_client_message(&mut self, envelope: &Envelope, body: &[u8]) {
        match (envelope.method.as_deref().unwrap_or_default(), &envelope.id) {
            // A language server refuses a second `initialize`, while in MCP that starts afresh.
            (INITIALIZE, Some(id))
                if self.initialize.is_none() || self.protocol == Protocol::Mcp =>
            {
                let id = id.canonical().into_owned();
                self.initialize = Some(Initialize { id, request: body.into(), answer: None });
            }
            ("shutdown" | "exit", _) => self.is_shutting_down = self.protocol == Protocol::Lsp,
            ("workspace/didChangeWorkspaceFolders", None) => self.change_folders(body),
            (method, None) => {
                if let Some(at) = REPEATED.iter().position(|repeated| *repeated == method) {
                    self.notifications[at] = Some(body.into());
                }
            }
            _ => {}
        }
    }

    /// Records a response. Returns whether it answers the client's `initialize`.
    pub fn on_answer(&mut self, id: &Id, body: &[u8]) -> bool {
        let asked = self.initialize.take_if(|it| it.answer.is_none() && it.id == *id.canonical());
        let Some(asked) = asked else { return false };
        // After an error there is nothing to repeat.
        self.initialize =
            is_success(body).then(|| Initialize { answer: Some(body.into()), ..asked });
        true
    }

    fn change_folders(&mut self, body: &[u8]) {
        let list = |json, path: &[&str]| {
            inspect::get::<Vec<Box<RawValue>>>(json, path).unwrap_or_default()
        };
        let uri = |folder: &RawValue| inspect::get::<Uri>(folder.get().as_bytes(), &["uri"]);
        let Some(initialize) = &self.initialize else { return };
        let first = || list(&initialize.request, &["params", "workspaceFolders"]);
        let folders = self.folders.get_or_insert_with(first);
        let [removed, added] =
            ["removed", "added"].map(|key| list(body, &["params", "event", key]));
        let changed = std::collections::HashSet::<_>::from_iter(
            removed.iter().chain(&added).map(|it| uri(it)),
        );
        folders.retain(|folder| !changed.contains(&uri(folder)));
        let mut bytes: usize = folders.iter().map(|folder| folder.get().len()).sum();
        folders.extend(added.into_iter().take_while(|folder| {
            bytes += folder.get().len();
            bytes <= self.max_folder_bytes
        }));
    }

    fn mcp_handshake(&self) -> Option<McpHandshake> {
        let Initialize { request, answer, .. } = self.initialize.as_ref()?;
        let version = answer.as_deref().and_then(chosen_version);
        Some(McpHandshake { params: inspect::get(request, &["params"]), version })
    }

    /// The parameters of `initialize` for a new server.
    pub fn initialize_params(&self) -> Option<RawObject> {
        if self.protocol == Protocol::Mcp {
            return self.mcp_handshake()?.params_to_repeat();
        }
        let mut params: RawObject = inspect::get(&self.initialize.as_ref()?.request, &["params"])?;
        // The editor has finished with that token.
        params.remove("workDoneToken");
        let folders = self.folders.as_ref().and_then(|folders| to_raw_value(folders).ok());
        params.extend(folders.map(|folders| ("workspaceFolders".into(), folders)));
        Some(params)
    }

    /// Checks that the client can go on with a server that gave this answer to `initialize`.
    pub fn check_answer(&self, new: &[u8]) -> Result<(), &'static str> {
        let Some(Initialize { answer: Some(old), .. }) = &self.initialize else { return Ok(()) };
        if !is_success(new) {
            Err("refused `initialize`")
        } else if self.protocol == Protocol::Mcp {
            let version = chosen_version(new).unwrap_or_default();
            let is_accepted = self.mcp_handshake().is_some_and(|it| it.accepts(&version));
            if is_accepted { Ok(()) } else { Err("chose another protocol version") }
        } else if chosen_encoding(new) != chosen_encoding(old) {
            Err("chose another position encoding")
        } else if sync_kind(new) != sync_kind(old) {
            Err("chose another kind of text synchronisation")
        } else {
            Ok(())
        }
    }
}

fn is_success(answer: &[u8]) -> bool {
    inspect::get::<&RawValue>(answer, &["result"]).is_some()
}

/// Whether a language server wants no changes (0), whole text (1) or ranges (2).
fn sync_kind(answer: &[u8]) -> u64 {
    let path = ["result", "capabilities", "textDocumentSync", "change"];
    inspect::get(answer, &path).or_else(|| inspect::get(answer, &path[..3])).unwrap_or(0)
}
