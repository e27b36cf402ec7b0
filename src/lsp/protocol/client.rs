//! What the client can do. The server never sends anything that needs a capability which it lacks.

use serde_json::Value;

use crate::lang::TokenKind;
use crate::store::sync::{ENCODINGS, line_ends};
use crate::text::{Encoding, LineEnds};

#[derive(Debug, Default)]
pub struct Client {
    pub encoding: Encoding,
    pub line_ends: LineEnds,
    /// Whether it pulls diagnostics and can be asked to pull again. A client that cannot be asked
    /// would keep outdated diagnostics after a schema or another file changed, so it gets pushes
    /// instead.
    pub pulls_diagnostics: bool,
    pub answers_configuration: bool,
    pub shows_related: bool,
    pub tags_deprecated: bool,
    pub nests_symbols: bool,
    pub hovers_markdown: bool,
    pub max_folds: Option<usize>,
    /// Whether it supports code action literals, and not only commands.
    pub takes_actions: bool,
    pub applies_edits: bool,
    pub resolves_edits: bool,
    pub versions_edits: bool,
    pub moves_files: bool,
    pub registers_saves: bool,
    pub watches_files: bool,
    pub prepares_renames: bool,
    pub takes_snippets: bool,
    pub completes_markdown: bool,
    pub knows_completion_kinds: bool,
    pub tags_completions: bool,
    pub deprecates_completions: bool,
    pub knows_symbol_kinds: bool,
    pub knows_workspace_symbol_kinds: bool,
    /// For each [`TokenKind`], whether the client's list of token types omits it.
    pub lacks_token: [bool; TokenKind::NAMES.len()],
}

impl Client {
    /// Reads each capability by its path, so that a malformed one does not affect the others.
    pub fn new(capabilities: &Value, name: Option<&str>) -> Self {
        let at = |path: &str| capabilities.pointer(path).unwrap_or(&Value::Null);
        let has = |path: &str| at(path) == true;
        let list = |path: &str| at(path).as_array().into_iter().flatten();
        // Formats are listed in the order that the client prefers them.
        let prefers_markdown = |path: &str| {
            list(path)
                .find(|f| *f == "markdown" || *f == "plaintext")
                .is_some_and(|f| f == "markdown")
        };
        let takes_actions = at("/textDocument/codeAction/codeActionLiteralSupport").is_object();
        let token_types = || list("/textDocument/semanticTokens/tokenTypes");
        Client {
            encoding: list("/general/positionEncodings")
                .find_map(|name| ENCODINGS.iter().find(|known| name == known.0))
                .map_or(Encoding::Utf16, |known| known.1),
            line_ends: line_ends(name),
            pulls_diagnostics: at("/textDocument/diagnostic").is_object()
                && (has("/workspace/diagnostics/refreshSupport")
                    || has("/workspace/diagnostic/refreshSupport")),
            answers_configuration: has("/workspace/configuration"),
            shows_related: has("/textDocument/publishDiagnostics/relatedInformation")
                || has("/textDocument/diagnostic/relatedInformation"),
            tags_deprecated: list("/textDocument/publishDiagnostics/tagSupport/valueSet")
                .chain(list("/textDocument/diagnostic/tagSupport/valueSet"))
                .any(|tag| tag == 2),
            nests_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            hovers_markdown: prefers_markdown("/textDocument/hover/contentFormat"),
            max_folds: at("/textDocument/foldingRange/rangeLimit")
                .as_u64()
                .and_then(|limit| limit.try_into().ok()),
            takes_actions,
            applies_edits: has("/workspace/applyEdit"),
            resolves_edits: takes_actions
                && has("/textDocument/codeAction/dataSupport")
                && list("/textDocument/codeAction/resolveSupport/properties").any(|p| p == "edit"),
            versions_edits: has("/workspace/workspaceEdit/documentChanges"),
            moves_files: list("/workspace/workspaceEdit/resourceOperations")
                .any(|op| op == "rename"),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            prepares_renames: has("/textDocument/rename/prepareSupport"),
            takes_snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            completes_markdown: prefers_markdown(
                "/textDocument/completion/completionItem/documentationFormat",
            ),
            knows_completion_kinds: at("/textDocument/completion/completionItemKind/valueSet")
                .is_array(),
            tags_completions: list("/textDocument/completion/completionItem/tagSupport/valueSet")
                .any(|tag| tag == 1),
            deprecates_completions: has(
                "/textDocument/completion/completionItem/deprecatedSupport",
            ),
            knows_symbol_kinds: at("/textDocument/documentSymbol/symbolKind/valueSet").is_array(),
            knows_workspace_symbol_kinds: at("/workspace/symbol/symbolKind/valueSet").is_array(),
            registers_saves: has("/textDocument/synchronization/dynamicRegistration"),
            lacks_token: std::array::from_fn(|kind| {
                token_types().next().is_some()
                    && token_types().all(|name| name != TokenKind::NAMES[kind])
            }),
        }
    }

    /// Whether code actions must be sent as commands. Running one asks the client to apply its
    /// edit.
    pub fn needs_commands(&self) -> bool {
        !self.takes_actions && self.applies_edits
    }
}
