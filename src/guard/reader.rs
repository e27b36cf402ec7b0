//! The thread that reads the server's output, and that of each server that takes its place.
//!
//! Everything that a server's end means for the client is written from this thread, after that server's
//! last message. So a request is never answered twice, and no old diagnostic follows the one that clears it.

use std::sync::Arc;
use std::thread;

use crossbeam_channel::Receiver;

use super::error::{Error, Side};
use super::pipe::Pipe;
use super::relay::{Event, Relay};
use super::{replay, timeouts};

/// What the supervisor tells the reader. It disconnects when the connection has ended.
pub enum ServerChange {
    Failed(Error),
    /// The next server is running, and this is its output.
    Started(Pipe),
}

pub fn run(relay: &Arc<Relay>, output: Pipe, changes: &Receiver<ServerChange>, on_idle: fn()) {
    let timer = timeouts::spawn(relay);
    let read = |output| {
        let end = relay.pump(Side::Server, output, on_idle);
        relay.suspend();
        relay.report(Event::OutputEnded(end));
    };
    read(output);
    while let Some(restart) = &relay.filter.restart
        && let Ok(change) = changes.recv()
    {
        match change {
            ServerChange::Failed(cause) => {
                replay::clean_up(relay, restart, &cause);
                relay.report(Event::CleanedUp);
            }
            ServerChange::Started(output) => thread::scope(|scope| {
                let replayer = thread::Builder::new().name("replay".into());
                match replayer.spawn_scoped(scope, || replay::run(relay, restart)) {
                    Ok(_) => read(output),
                    Err(error) => relay.report(Event::Fail(error.into())),
                }
            }),
        }
    }
    relay.wait_for_error();
    timeouts::join(timer);
    relay.finish();
}
