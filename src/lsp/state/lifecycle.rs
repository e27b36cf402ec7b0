//! How far the session has come, and the editor's process that it belongs to.

use lsp_types::error_codes::SERVER_NOT_INITIALIZED;

use crate::rpc::{Id, ResponseError};

/// What the server needs from the operating system. The default does nothing.
#[derive(Clone, Copy, Debug)]
pub struct System {
    /// Whether a process is running. The server ends when the editor's process does.
    pub is_running: fn(u32) -> bool,
    /// The editor's process, if it is known before `initialize` names it.
    pub editor_process: Option<u32>,
    /// Returns freed memory to the system. It is called when the server is idle after freeing a lot.
    pub release_memory: fn(),
}

impl Default for System {
    fn default() -> Self {
        System { is_running: |_| false, editor_process: None, release_memory: || {} }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    New,
    Running,
    ShutDown,
}

#[derive(Debug, Default)]
pub struct Lifecycle {
    pub phase: Phase,
    /// The `shutdown` request, until every request before it has been answered.
    pub shutdown: Option<Id>,
    /// Whether the `initialized` notification has arrived.
    pub is_initialized: bool,
    pub has_exited: bool,
    pub editor_process: Option<u32>,
}

impl Lifecycle {
    /// Starts to watch the editor's process, unless one is watched already. A process that is not
    /// visible now is assumed to be in another container, and is ignored.
    pub fn watch(&mut self, process: Option<u32>, system: &System) {
        self.editor_process = self.editor_process.or(process.filter(|id| (system.is_running)(*id)));
    }

    /// Checks that the protocol allows this request in the current phase.
    pub fn check_allowed(&self, method: &str) -> Result<(), ResponseError> {
        let invalid = ResponseError::INVALID_REQUEST;
        let (code, message) = match (self.phase, method == "initialize") {
            (Phase::New, true) | (Phase::Running, false) => return Ok(()),
            (Phase::New, false) => {
                (SERVER_NOT_INITIALIZED, "The first request must be initialize.")
            }
            (Phase::Running, true) => (invalid, "The server is already initialized."),
            (Phase::ShutDown, _) => (invalid, "The server has shut down."),
        };
        Err(ResponseError::new(code, message))
    }
}
