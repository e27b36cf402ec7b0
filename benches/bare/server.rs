//! A server on async-lsp that does no work, to show what the protocol alone costs there.

use std::ops::ControlFlow;

use async_lsp::lsp_types::InitializeResult;
use async_lsp::lsp_types::request::{HoverRequest, Initialize};
use async_lsp::router::Router;
use async_lsp::stdio::{PipeStdin, PipeStdout};

#[tokio::main(flavor = "current_thread")]
async fn main() -> async_lsp::Result<()> {
    let (server, _client) = async_lsp::MainLoop::new_server(|_| {
        let mut router = Router::new(());
        router
            .request::<Initialize, _>(|_, _| async { Ok(InitializeResult::default()) })
            .request::<HoverRequest, _>(|_, _| async { Ok(None) })
            .unhandled_notification(|_, _| ControlFlow::Continue(()));
        router
    });
    server.run_buffered(PipeStdin::lock_tokio()?, PipeStdout::lock_tokio()?).await
}
