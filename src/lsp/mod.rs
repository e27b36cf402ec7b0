//! The language server: a reader, one loop that owns the state, workers on snapshots, and a writer.
//!
//! Each module imports only from those before it in this list:
//!
//! 1. `protocol` has the capabilities of both sides, and converts values to the protocol's types.
//! 2. `state` is everything that the loop owns, such as the documents, the jobs and the output.
//! 3. `request` runs a handler, either on the loop or on a worker with a snapshot.
//! 4. `features` has the handlers that run on a snapshot, such as hover and formatting.
//! 5. `session` has the handlers that run on the loop and may change the state.
//! 6. `dispatch` maps each method to its handler.
//! 7. `main_loop` waits for events and applies them.

mod dispatch;
mod features;
mod main_loop;
mod protocol;
mod request;
mod session;
mod state;

use std::io::{Read, Write};
use std::sync::Arc;

pub use main_loop::{Exit, ServeError};
pub use state::lifecycle::System;
use state::{State, outbox::Outbox};

use crate::lang::Language;
use crate::limits::Limits;
use crate::rpc::Inbox;

/// A language server over any reader and writer. The [crate's docs](crate) have an example.
pub struct Server {
    limits: Limits,
    languages: Vec<Arc<dyn Language>>,
    system: System,
}

impl Server {
    /// A server with no language yet.
    pub fn new(limits: Limits) -> Self {
        Server { limits, languages: Vec::new(), system: System::default() }
    }

    /// Adds a language. If several claim a document, the one that was added first serves it.
    #[must_use]
    pub fn language(mut self, language: impl Language + 'static) -> Self {
        self.languages.push(Arc::new(language));
        self
    }

    /// Adds several languages, in order.
    #[must_use]
    pub fn languages(mut self, languages: impl IntoIterator<Item = Arc<dyn Language>>) -> Self {
        self.languages.extend(languages);
        self
    }

    /// Connects the server to the operating system.
    #[must_use]
    pub fn system(self, system: System) -> Self {
        Server { system, ..self }
    }

    /// Serves until the client sends `exit`, the input ends, or the editor's process ends.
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
        let outbox = Outbox::spawn(output, &self.limits)?;
        main_loop::run(State::new(self.limits, self.languages, self.system, outbox), inbox)
    }
}
