//! `plimsoll lsp`, which is also what runs when no command is given.

use std::process::ExitCode;

use super::global_flags::GlobalArgs;
use super::system;
use crate::lsp::{Exit, Server, System};
use crate::service::Service;

const FATAL: u8 = 3;

pub fn main(global: &GlobalArgs) -> ExitCode {
    system::tune();
    let server = Server::new(global.limits.for_documents())
        .languages(Service::new(global.schemas.options()).languages())
        .system(System {
            is_running: system::is_running,
            editor_process: global.client_process_id,
            release_memory: system::release_memory,
        });
    let output = system::unbuffered_stdout().map_err(Into::into);
    match output.and_then(|output| server.serve(std::io::stdin(), output)) {
        Ok(Exit::Orderly) => ExitCode::SUCCESS,
        Ok(Exit::Abrupt) => ExitCode::FAILURE,
        Err(error) => {
            log::error!("{error}");
            ExitCode::from(FATAL)
        }
    }
}
