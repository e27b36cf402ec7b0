//! MCP over standard input and output, one message to a line, with a thread each to read and to write.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;
use std::thread;

use crossbeam_channel::{Receiver, Sender};
use rmcp::model::{ClientJsonRpcMessage as Incoming, ServerJsonRpcMessage as Outgoing};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};

use super::handler::{Handler, semaphore};
use super::message;
use super::transport::{self, ClientHandle};
use crate::limits::mcp::McpLimits;
use crate::limits::{Charge, Limits, Meter};
use crate::rpc::{CollectedBody, Gate, LineFramer, Protocol, Refusal};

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
    client: ClientHandle,
    outbox: Outbox,
    calls: Arc<Semaphore>,
    runtime: Handle,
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
            std::iter::from_fn(|| framer.feed(&mut bytes)).for_each(|line| self.on_line(line));
        }
        framer.finish().into_iter().for_each(|line| self.on_line(line));
        Ok(())
    }

    fn on_line(&self, CollectedBody { size, envelope, text, .. }: CollectedBody) {
        let text = text.map(|text| message::normalize(text, &envelope));
        // PowerShell starts a pipe with a byte order mark.
        let text = text.as_deref().map(|it| it.trim_start_matches('\u{FEFF}').trim_ascii());
        if text.is_ok_and(str::is_empty) {
            return;
        }
        let decoded = text.map_err(|&refusal| refusal).and_then(message::decode);
        match decoded.and_then(|message| message::check_envelope(&envelope).map(|()| message)) {
            Ok(message) => self.runtime.block_on(self.deliver(message)),
            Err(refusal) => {
                let code = Protocol::Mcp.code(refusal.code());
                log::warn!("{code}: a line of {size} bytes is dropped");
                // Broken text may have lost its id, so only what is surely no request goes unanswered.
                let needs_no_answer = envelope.is_response()
                    || (envelope.is_notification() && !envelope.is_truncated);
                if refusal == Refusal::NotJson || !needs_no_answer {
                    let id = message::request_id(&envelope);
                    self.outbox.send(&Outgoing::error(message::error_data(refusal), id));
                }
            }
        }
        self.outbox.meter.wait_for_room();
    }

    async fn deliver(&self, message: Incoming) {
        // Only a request waits, so that a cancellation can still make room.
        let permit = match message {
            Incoming::Request(_) => self.calls.clone().acquire_owned().await.ok(),
            _ => None,
        };
        let outbox = self.outbox.clone();
        let respond = move |answer| {
            outbox.send(&answer);
            drop(permit);
        };
        self.client.deliver(message, Box::new(respond)).await;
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
    handler: Handler,
    limits: &Limits,
    mcp_limits: &McpLimits,
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
) -> io::Result<()> {
    let (client, transport) = transport::channel();
    let (lines, queued) = crossbeam_channel::unbounded();
    let reader = Reader {
        client,
        outbox: Outbox { lines, meter: Meter::new(limits.max_queue_bytes) },
        calls: semaphore(mcp_limits.max_concurrent_calls.max(1)),
        runtime: Handle::current(),
    };
    let framer = LineFramer::new(limits.max_message_bytes, Gate::for_mcp(limits));
    let reading = detach("reader", move || reader.read(input, framer))?;
    let writing = detach("writer", move || write(&queued, output))?;
    // Once the input ends, the SDK gives the calls in progress five seconds.
    let serving = async {
        // `rmcp::serve_server` would let the first request fix the protocol version of all the others.
        let service = rmcp::service::serve_directly(handler, transport, None);
        service.waiting().await.map_err(io::Error::other)?;
        reading.await
    };
    match tokio::try_join!(serving, writing) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error),
        _ => Ok(()),
    }
}
