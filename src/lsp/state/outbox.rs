//! Sending messages from the loop. Sending never blocks; the loop stops taking input while too much
//! output is queued.
//!
//! Short messages are collected in one buffer, which goes to the writer thread when it is full or
//! the loop has nothing else to do.

use std::io::{self, BufWriter, Write};

use lsp_types::MessageType;
use serde::Serialize;
use serde_json::json;

use crate::limits::{Charge, Limits, Meter};
use crate::rpc::{Id, Outgoing, ResponseError, Writer};

/// The loop's own messages have a small size that input cannot grow, so no reply limit applies.
const NO_LIMIT: usize = usize::MAX;
/// The size of the buffer for short messages. A message that does not fit is not copied into it.
const SHORT_BYTES: usize = 16 * 1024;

/// Frames for the writer thread. If `body` is set, `frames` ends with the header of that message.
pub struct OutputBatch {
    frames: Vec<u8>,
    body: Option<Outgoing>,
    _charge: Charge,
}

pub struct Outbox {
    pub writer: Writer<OutputBatch>,
    meter: Meter,
    frames: Vec<u8>,
    next_id: u64,
}

impl Outbox {
    pub fn spawn(output: impl Write + Send + 'static, limits: &Limits) -> io::Result<Self> {
        let mut output = BufWriter::with_capacity(64 * 1024, output);
        let writer =
            Writer::spawn(move |OutputBatch { frames, body, .. }: &OutputBatch, is_last| {
                output.write_all(frames)?;
                body.iter().try_for_each(|body| body.write_to(&mut output))?;
                if is_last { output.flush() } else { Ok(()) }
            })?;
        let meter = Meter::new(limits.max_queue_bytes);
        Ok(Outbox { writer, meter, frames: Vec::new(), next_id: 1 })
    }

    pub fn meter(&self) -> &Meter {
        &self.meter
    }

    pub fn send(&mut self, message: Outgoing) {
        let _ = write!(self.frames, "Content-Length: {}\r\n\r\n", message.size());
        if self.frames.len() + message.size() > SHORT_BYTES {
            self.send_batch(Some(message));
        } else {
            let _ = message.write_to(&mut self.frames);
        }
    }

    /// Passes the buffered messages to the writer thread.
    pub fn flush(&mut self) {
        if !self.frames.is_empty() {
            self.send_batch(None);
        }
    }

    fn send_batch(&mut self, body: Option<Outgoing>) {
        let charge = self.meter.charge(self.frames.len() + body.as_ref().map_or(0, Outgoing::size));
        self.writer.send(OutputBatch { frames: self.frames.clone(), body, _charge: charge });
        self.frames.clear();
    }

    pub fn result(&mut self, id: &Id, result: impl Serialize) {
        Outgoing::result(id, result, NO_LIMIT).into_iter().for_each(|it| self.send(it));
    }

    pub fn error(&mut self, id: Option<&Id>, error: &ResponseError) {
        log::debug!("error reply {}", error.code);
        self.send(Outgoing::error(id, error));
    }

    fn call(&mut self, id: Option<&Id>, method: &str, params: Option<impl Serialize>) {
        Outgoing::call(id, method, params, NO_LIMIT).into_iter().for_each(|it| self.send(it));
    }

    pub fn notify(&mut self, method: &str, params: impl Serialize) {
        self.call(None, method, Some(params));
    }

    /// Sends a request and returns its id. The caller keeps track of the response.
    pub fn request(&mut self, method: &str, params: Option<impl Serialize>) -> Id {
        let id = Id::from(self.next_id);
        self.next_id += 1;
        self.call(Some(&id), method, params);
        id
    }

    /// Registers a capability dynamically, under an `id` that can unregister it.
    pub fn register(&mut self, id: &str, method: &str, options: serde_json::Value) {
        let registration = json!({ "id": id, "method": method, "registerOptions": options });
        self.request("client/registerCapability", Some(json!({ "registrations": [registration] })));
    }

    /// Whether this is the id of a request that has been made.
    pub fn has_issued(&self, id: &Id) -> bool {
        matches!(id, Id::Number(id) if id.as_u64().is_some_and(|id| (1..self.next_id).contains(&id)))
    }

    pub fn warn(&mut self, message: &str) {
        let params = json!({ "type": MessageType::WARNING, "message": message });
        self.notify("window/showMessage", params);
    }

    pub fn log(&mut self, message: &str) {
        self.notify("window/logMessage", json!({ "type": MessageType::INFO, "message": message }));
    }
}
