//! The language server: a reader, one loop that owns the state, workers on snapshots, and a writer.

mod capabilities;
mod client;
mod convert;
mod diagnostics;
mod dispatch;
mod features;
mod jobs;
mod languages;
mod lifecycle;
mod main_loop;
mod outbox;
mod questions;
mod refusals;
mod settings;
mod snapshot;
mod state;
mod status;
mod sync;
mod workers;
mod workspace;

use std::io::{self, Read, Write};
use std::sync::Arc;

use crate::lang::Language;
use crate::limits::Limits;
use crate::rpc::{FrameError, Inbox};

/// A language server over any reader and writer. The [crate's docs](crate) have an example.
pub struct Server {
    limits: Limits,
    languages: Vec<Arc<dyn Language>>,
    system: System,
}

/// What the server needs of the operating system. By default it does without.
#[derive(Clone, Copy, Debug)]
pub struct System {
    /// Whether a process is running. The server ends when the editor's stops.
    pub is_running: fn(u32) -> bool,
    /// The editor's process, if it is known before `initialize` names it.
    pub editor_process: Option<u32>,
    /// Gives freed memory back. It is called once the server is idle after freeing a lot.
    pub release_memory: fn(),
}

impl Default for System {
    fn default() -> Self {
        System { is_running: |_| false, editor_process: None, release_memory: || {} }
    }
}

/// How a server that did not fail came to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// After `shutdown`, for which the protocol asks for exit code 0.
    Orderly,
    /// Without `shutdown`, for which it asks for 1.
    Abrupt,
}

/// What ended a server. Everything else that input can do is survived.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    /// The next frame's start is unknown.
    #[error("{code}: {0}", code = .0.code())]
    Frame(#[from] FrameError),
    /// The input or the output failed, or no thread could be started.
    #[error("lsp_io_error: {0}")]
    Io(#[from] io::Error),
}

impl Server {
    /// A server with no language yet.
    pub fn new(limits: Limits) -> Self {
        Server { limits, languages: Vec::new(), system: System::default() }
    }

    /// Adds a language. Earlier ones have the first claim on a document.
    #[must_use]
    pub fn language(mut self, language: impl Language + 'static) -> Self {
        self.languages.push(Arc::new(language));
        self
    }

    /// Connects the server to the operating system.
    #[must_use]
    pub fn system(self, system: System) -> Self {
        Server { system, ..self }
    }

    /// Serves until `exit`, the end of the input, or the editor's death.
    ///
    /// Unless the editor died, every request that was read has its reply written first. A thread
    /// that is blocked on `input` or `output` is left to end when that call returns.
    ///
    /// # Errors
    /// When the frames are broken, or the input or output fails.
    pub fn serve(
        self,
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> Result<Exit, ServeError> {
        let inbox = Inbox::spawn(input, &self.limits)?;
        let outbox = outbox::Outbox::spawn(output, &self.limits)?;
        main_loop::run(state::State::new(self, outbox), inbox)
    }
}
