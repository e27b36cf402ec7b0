//! Completion.

use lsp_types::{Command, InsertTextFormat, MarkupContent, TextEdit};
use serde::{Deserialize, Serialize};

use crate::lang::{Completion, Feature};
use crate::lsp::protocol::{client::Client, convert::markup};
use crate::lsp::request::{HandlerResult, Snapshot};
use crate::text::Position;

/// The last kind that a client knows unless it says otherwise.
const LAST_BASIC_KIND: u8 = 18;
const DEPRECATED_TAG: u8 = 1;
/// The editor's own command for opening the list of completions.
const SUGGEST_COMMAND: &str = "editor.action.triggerSuggest";

#[derive(Deserialize)]
pub struct CompletionParams {
    position: Position,
    context: Option<Trigger>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trigger {
    trigger_character: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CompletionList {
    is_incomplete: bool,
    items: Vec<CompletionItem>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CompletionItem {
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    documentation: Option<Documentation>,
    text_edit: TextEdit,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    additional_text_edits: Vec<TextEdit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    insert_text_format: Option<InsertTextFormat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sort_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    filter_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tags: Option<[u8; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deprecated: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<Command>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Documentation {
    Plain(String),
    Markdown(MarkupContent),
}

pub fn completions(snapshot: &Snapshot, params: CompletionParams) -> HandlerResult<CompletionList> {
    let Snapshot { language, doc, cx, client, .. } = snapshot;
    // The client knows one set of trigger characters, for all languages together.
    let typed = params.context.and_then(|context| context.trigger_character).unwrap_or_default();
    let is_wanted =
        |feature: &Feature| matches!(feature, Feature::Completion(own) if own.contains(&typed));
    let mut ranges = snapshot.ranges();
    let offset = ranges.offset_to_edit(params.position).ok();
    let Some(offset) = offset.filter(|_| language.features().iter().any(is_wanted)) else {
        return Ok(CompletionList { is_incomplete: false, items: Vec::new() });
    };
    let found = snapshot.list("completions", |out| language.completions(doc, offset, cx, out))?;
    let is_incomplete = found.is_cut();
    // Nearly all items replace the same span, so the last span's range is reused.
    let mut last = None;
    let items = found.into_vec().into_iter().filter_map(|mut found| {
        if last.as_ref().is_none_or(|(span, _)| *span != found.span) {
            let is_exact = doc.text.first_replaced(found.span.clone()).is_none()
                && doc.text.is_editable_to(found.span.end);
            last = Some((found.span.clone(), is_exact.then(|| ranges.range(&found.span))));
        }
        let also = ranges.exact_edits(Vec::from_iter(found.also.take()))?;
        Some(item(found, last.as_ref()?.1?, also, client))
    });
    Ok(CompletionList { is_incomplete, items: items.collect() })
}

fn item(
    found: Completion,
    range: lsp_types::Range,
    also: Vec<TextEdit>,
    client: &Client,
) -> CompletionItem {
    let snippet = found.snippet.filter(|_| client.takes_snippets);
    // Without a snippet the cursor ends up after any comma, where no value belongs.

    let is_cursor_placed =
        snippet.is_some() || found.text.as_ref().is_some_and(|it| !it.ends_with(','));
    CompletionItem {
        command: (found.suggests_next && is_cursor_placed)
            .then(|| Command::new("Suggest".into(), SUGGEST_COMMAND.into(), None)),
        kind: Some(found.kind as u8)
            .filter(|&kind| kind <= LAST_BASIC_KIND || client.knows_completion_kinds),
        detail: found.detail,
        documentation: found.documentation.map(|text| match client.completes_markdown {
            true => Documentation::Markdown(markup(&text, true)),
            false => Documentation::Plain(text.plain().to_owned()),
        }),
        insert_text_format: snippet.is_some().then_some(InsertTextFormat::SNIPPET),
        text_edit: TextEdit::new(
            range,
            snippet.or(found.text).unwrap_or_else(|| found.label.clone()),
        ),
        additional_text_edits: also,
        sort_text: found.sort_text,
        filter_text: found.filter_text,
        tags: (found.deprecated && client.tags_completions).then_some([DEPRECATED_TAG]),
        deprecated: (found.deprecated && client.deprecates_completions).then_some(true),
        label: found.label,
    }
}
