//! The two protocols that are built on JSON-RPC here.

/// What a server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// The Language Server Protocol: each message follows a `Content-Length` header.
    Lsp,
    /// The Model Context Protocol: one message a line.
    Mcp,
}

impl Protocol {
    /// Gives a stable error code this protocol's prefix, `lsp_` or `mcp_`.
    pub(crate) fn code(self, code: &str) -> String {
        match self {
            Protocol::Lsp => code.replacen("mcp_", "lsp_", 1),
            Protocol::Mcp => code.replacen("lsp_", "mcp_", 1),
        }
    }
}
