//! What the server tells the client that it can do.

use lsp_types::{
    CodeActionOptions, CodeActionProviderCapability, DiagnosticOptions,
    DiagnosticServerCapabilities, OneOf, ServerCapabilities, TextDocumentSyncKind,
    TextDocumentSyncOptions,
};

use super::client::{Client, ENCODINGS};
use super::languages::Languages;
use crate::lang::Feature;

pub fn capabilities(languages: &Languages, client: &Client, formats: bool) -> ServerCapabilities {
    let has = |feature| languages.features().any(|offered| offered == feature).then_some(true);
    let mut action_kinds: Vec<_> = languages
        .features()
        .filter_map(|feature| if let Feature::Action(kind) = feature { Some(kind) } else { None })
        .collect();
    action_kinds.sort_unstable();
    action_kinds.dedup();
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(true.into()),
        ..Default::default()
    };
    ServerCapabilities {
        position_encoding: ENCODINGS.iter().find(|e| e.1 == client.encoding).map(|e| e.0.into()),
        text_document_sync: Some(sync.into()),
        diagnostic_provider: client
            .pulls_diagnostics
            .then(|| DiagnosticServerCapabilities::Options(DiagnosticOptions::default())),
        document_symbol_provider: has(Feature::Symbols).map(OneOf::Left),
        folding_range_provider: has(Feature::Folds).map(Into::into),
        selection_range_provider: has(Feature::Selections).map(Into::into),
        hover_provider: has(Feature::Hover).map(Into::into),
        document_formatting_provider: has(Feature::Format).filter(|_| formats).map(OneOf::Left),
        document_range_formatting_provider: has(Feature::FormatSpan)
            .filter(|_| formats)
            .map(OneOf::Left),
        code_action_provider: (!action_kinds.is_empty()).then(|| {
            CodeActionProviderCapability::Options(CodeActionOptions {
                code_action_kinds: Some(action_kinds.into_iter().map(Into::into).collect()),
                resolve_provider: Some(true),
                ..Default::default()
            })
        }),
        ..Default::default()
    }
}
