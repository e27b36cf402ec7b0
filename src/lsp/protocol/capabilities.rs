//! What the server tells the client that it can do.

use std::collections::BTreeSet;

use lsp_types::{
    CodeActionOptions, CodeActionProviderCapability, CompletionOptions, DiagnosticOptions,
    DiagnosticServerCapabilities, DocumentLinkOptions, ExecuteCommandOptions, OneOf, RenameOptions,
    SemanticTokensFullOptions, SemanticTokensLegend, SemanticTokensOptions, ServerCapabilities,
    TextDocumentSyncKind, TextDocumentSyncOptions, WorkspaceFoldersServerCapabilities,
    WorkspaceServerCapabilities,
};

use super::client::Client;

use crate::lang::{Feature, TokenKind};
use crate::store::sync::ENCODINGS;

/// The command that stands for a code action in a client that only supports commands. Its arguments
/// are a title and an edit.
pub const APPLY_EDIT: &str = "plimsoll.applyEdit";

/// The capabilities of a server whose languages have `features`.
pub fn capabilities(features: &[Feature], client: &Client, formats: bool) -> ServerCapabilities {
    let has = |feature| features.contains(&feature).then_some(true);
    let mut action_kinds = BTreeSet::new();
    let mut triggers: Option<BTreeSet<String>> = None;
    for feature in features {
        match *feature {
            Feature::Action(kind) => _ = action_kinds.insert(kind),
            Feature::Completion(characters) => {
                triggers.get_or_insert_default().extend(characters.chars().map(String::from));
            }
            _ => {}
        }
    }
    let has_commands = !action_kinds.is_empty() && client.needs_commands();
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(true.into()),
        ..Default::default()
    };
    ServerCapabilities {
        position_encoding: ENCODINGS.iter().find(|e| e.1 == client.encoding).map(|e| e.0.into()),
        text_document_sync: Some(sync.into()),
        // `inter_file_dependencies` stays off, because the server asks the client to pull again
        // when a change in another file matters.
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
        color_provider: has(Feature::Colors).map(Into::into),
        document_link_provider: has(Feature::Links).map(|_| DocumentLinkOptions {
            resolve_provider: None,
            work_done_progress_options: Default::default(),
        }),
        completion_provider: triggers.map(|triggers| CompletionOptions {
            trigger_characters: Some(Vec::from_iter(triggers)),
            ..Default::default()
        }),
        definition_provider: has(Feature::Definition).map(OneOf::Left),
        references_provider: has(Feature::References).map(OneOf::Left),
        workspace_symbol_provider: has(Feature::WorkspaceSymbols).map(OneOf::Left),
        rename_provider: has(Feature::Rename).map(|_| rename(client)),
        semantic_tokens_provider: has(Feature::Tokens).map(|_| tokens().into()),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                supported: Some(true),
                change_notifications: Some(OneOf::Left(true)),
            }),
            file_operations: None,
        }),
        code_action_provider: match client.takes_actions {
            true => (!action_kinds.is_empty()).then(|| actions(action_kinds)),
            false => has_commands.then(|| true.into()),
        },
        execute_command_provider: has_commands.then(|| ExecuteCommandOptions {
            commands: vec![APPLY_EDIT.into()],
            ..Default::default()
        }),
        ..Default::default()
    }
}

fn actions(kinds: BTreeSet<&'static str>) -> CodeActionProviderCapability {
    CodeActionProviderCapability::Options(CodeActionOptions {
        code_action_kinds: Some(kinds.into_iter().map(Into::into).collect()),
        resolve_provider: Some(true),
        ..Default::default()
    })
}

fn rename(client: &Client) -> OneOf<bool, RenameOptions> {
    let options = RenameOptions {
        prepare_provider: Some(true),
        work_done_progress_options: Default::default(),
    };
    if client.prepares_renames { OneOf::Right(options) } else { OneOf::Left(true) }
}

fn tokens() -> SemanticTokensOptions {
    let token_types = TokenKind::NAMES.iter().map(|&name| name.into()).collect();
    SemanticTokensOptions {
        legend: SemanticTokensLegend { token_types, token_modifiers: Vec::new() },
        range: Some(true),
        full: Some(SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    }
}
