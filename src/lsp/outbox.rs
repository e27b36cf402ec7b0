//! Sending from the loop. It never blocks: the loop stops taking input while too much waits.

use lsp_types::MessageType;
use serde::Serialize;
use serde_json::json;

use crate::limits::{Limits, Meter};
use crate::rpc::{Id, Outgoing, Queued, ResponseError, Writer};

/// The loop's own messages have a small size that input cannot grow, so no reply limit applies.
const NO_LIMIT: usize = usize::MAX;

pub struct Outbox {
    pub writer: Writer,
    meter: Meter,
    next_id: u64,
}

impl Outbox {
    pub fn new(writer: Writer, limits: &Limits) -> Self {
        Outbox { writer, meter: Meter::new(limits.max_queue_bytes), next_id: 1 }
    }

    pub fn meter(&self) -> &Meter {
        &self.meter
    }

    fn send(&self, message: Result<Outgoing, ResponseError>) {
        if let Ok(message) = message {
            self.writer.send(Queued::new(message, &self.meter));
        }
    }

    pub fn result(&self, id: &Id, result: impl Serialize) {
        self.send(Outgoing::result(id, result, NO_LIMIT));
    }

    pub fn error(&self, id: Option<&Id>, error: &ResponseError) {
        log::debug!("error reply {}", error.code);
        self.send(Ok(Outgoing::error(id, error)));
    }

    pub fn notify(&self, method: &str, params: impl Serialize) {
        self.send(Outgoing::call(None, method, Some(params), NO_LIMIT));
    }

    /// Makes a request, and gives its id. Nothing is kept for it here.
    pub fn request(&mut self, method: &str, params: Option<impl Serialize>) -> Id {
        let id = Id::from(self.next_id);
        self.next_id += 1;
        self.send(Outgoing::call(Some(&id), method, params, NO_LIMIT));
        id
    }

    pub fn warn(&self, message: &str) {
        self.notify(
            "window/showMessage",
            json!({ "type": MessageType::WARNING, "message": message }),
        );
    }

    pub fn log(&self, message: &str) {
        self.notify("window/logMessage", json!({ "type": MessageType::INFO, "message": message }));
    }
}
