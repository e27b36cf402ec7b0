//! A message to a line: a thread that reads through the framer and the gate, and one that writes.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;
use std::thread;

use crossbeam_channel::{Receiver, Sender};
use rmcp::model::{ClientJsonRpcMessage as Incoming, ServerJsonRpcMessage as Outgoing};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};

use super::link::{self, Link};
use super::{Server, semaphore};
use crate::limits::{Charge, Meter};
use crate::rpc::{Gate, Gathered, LineFramer, Protocol, Refusal};

const READ_BYTES: usize = 64 * 1024;

/// The lines that wait to be written. Reading pauses while they are over their limit.
#[derive(Clone)]
struct Outbox {
    lines: Sender<(Vec<u8>, Charge)>,
    meter: Meter,
}

impl Outbox {
    fn send(&self, message: &Outgoing) {
        let mut line = serde_json::to_vec(message).unwrap_or_default();
        line.push(b'\n');
        let charge = self.meter.charge(line.len());
        // The writer ends only with the server.
        let _ = self.lines.send((line, charge));
    }
}

fn write(lines: &Receiver<(Vec<u8>, Charge)>, mut output: impl Write) -> io::Result<()> {
    lines
        .iter()
        .try_for_each(|(line, _charge)| output.write_all(&line).and_then(|()| output.flush()))
}

struct Reader {
    link: Link,
    outbox: Outbox,
    calls: Arc<Semaphore>,
    runtime: Handle,
}

/// PowerShell starts a pipe with a byte-order mark.
fn without_marks(mut line: &[u8]) -> &[u8] {
    while let Some(rest) = line.strip_prefix("\u{FEFF}".as_bytes()) {
        line = rest;
    }
    line
}

impl Reader {
    fn read(self, mut input: impl Read, mut framer: LineFramer) -> io::Result<()> {
        let mut buffer = vec![0; READ_BYTES];
        loop {
            let mut bytes = match input.read(&mut buffer) {
                Ok(0) => break,
                Ok(len) => &buffer[..len],
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            };
            std::iter::from_fn(|| framer.feed(&mut bytes)).for_each(|line| self.take(line));
        }
        framer.finish().into_iter().for_each(|line| self.take(line));
        Ok(())
    }

    fn take(&self, Gathered { size, envelope, text, .. }: Gathered) {
        let text = text.map(|text| link::normalize(text, &envelope));
        let text = text.as_deref().map(|it| without_marks(it.as_bytes()).trim_ascii());
        if text.is_ok_and(<[u8]>::is_empty) {
            return;
        }
        let decoded = text.map_err(|&refusal| refusal).and_then(link::decode);
        match decoded.and_then(|message| link::check_envelope(&envelope).map(|()| message)) {
            Ok(message) => self.runtime.block_on(self.deliver(message)),
            Err(refusal) => {
                log::warn!(
                    "{}: a line of {size} bytes is dropped",
                    Protocol::Mcp.code(refusal.code())
                );
                // Broken text may have lost its id, so only what is surely no request goes unanswered.
                let is_unasked =
                    envelope.is_response() || (envelope.is_notification() && !envelope.is_cut);
                if refusal == Refusal::NotJson || !is_unasked {
                    let id = link::request_id(&envelope);
                    self.outbox.send(&Outgoing::error(link::error_data(refusal), id));
                }
            }
        }
        self.outbox.meter.wait_for_room();
    }

    async fn deliver(&self, message: Incoming) {
        // Only a request waits, so that a cancellation can still make room.
        let place = match message {
            Incoming::Request(_) => self.calls.clone().acquire_owned().await.ok(),
            _ => None,
        };
        let outbox = self.outbox.clone();
        let answerer = move |answer| {
            outbox.send(&answer);
            drop(place);
        };
        self.link.deliver(message, Box::new(answerer)).await;
    }
}

/// Runs `work` on a thread that nobody joins, since a blocked read or write cannot be stopped.
fn detach(
    name: &str,
    work: impl FnOnce() -> io::Result<()> + Send + 'static,
) -> io::Result<impl Future<Output = io::Result<()>>> {
    let (done, outcome) = oneshot::channel();
    thread::Builder::new().name(name.into()).spawn(move || done.send(work()))?;
    Ok(async { outcome.await.map_err(io::Error::other)? })
}

pub async fn serve(
    Server { handler, limits, own_limits }: Server,
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
) -> io::Result<()> {
    let ((link, far), (lines, queued)) = (link::new(), crossbeam_channel::unbounded());
    let reader = Reader {
        link,
        outbox: Outbox { lines, meter: Meter::new(limits.max_queue_bytes) },
        calls: semaphore(own_limits.max_concurrent_calls.max(1)),
        runtime: Handle::current(),
    };
    let framer = LineFramer::new(limits.max_message_bytes, Gate::for_mcp(&limits));
    let reading = detach("reader", move || reader.read(input, framer))?;
    let writing = detach("writer", move || write(&queued, output))?;
    // Once the input ends, the SDK gives the calls in progress five seconds.
    let serving = async {
        // The SDK's own opening would let the first request choose the era of all the others.
        let service = rmcp::service::serve_directly(handler, far, None);
        service.waiting().await.map_err(io::Error::other)?;
        reading.await
    };
    match tokio::try_join!(serving, writing) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error),
        _ => Ok(()),
    }
}
