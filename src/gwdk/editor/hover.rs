//! What to say about a name or a keyword.

use super::Query;
use crate::gwdk::names::NameKind;
use crate::gwdk::project::{NameKey, Summary};
use crate::gwdk::span::Span32;
use crate::gwdk::syntax::{Content, is_name_char, trim};
use crate::gwdk::vocabulary::client::Builtin;
use crate::lang::{Hover, Markup};
use crate::text::clip;

/// The most lines of a comment, and the most props or events, that are shown.
const MAX_LINES: usize = 24;
const MAX_LINE_CHARS: usize = 200;

/// The line that declares a name, without the brace that opens its body.
pub fn signature(source: &str, name: Span32) -> String {
    // A generated line may be long and hold many names, so only the text near this one is read.
    let start = source.floor_char_boundary(name.start().saturating_sub(MAX_LINE_CHARS));
    let window = &source[start..source.floor_char_boundary(name.start() + 4 * MAX_LINE_CHARS)];
    let line = trim(&window[Span32::line(window, name.start() - start)]);
    clip(line.strip_suffix('{').map_or(line, trim), MAX_LINE_CHARS)
}

/// The comment lines right above a name's line, joined.
fn comment(source: &str, name: Span32) -> String {
    let above = source[Span32::new(0, Span32::line(source, name.start()).start())].lines().rev();
    let lines = above.map_while(|line| trim(line).strip_prefix("//")).take(MAX_LINES);
    let mut lines: Vec<String> = lines.map(|line| clip(trim(line), MAX_LINE_CHARS)).collect();
    lines.reverse();
    lines.join(" ")
}

impl Query<'_> {
    pub fn hover(&self, offset: usize) -> Option<Hover> {
        let (at, contents) = match self.subject(offset) {
            Some((mention, key)) => (mention.at, self.describe(key)?),
            None => {
                let (at, about) = self.keyword(offset)?;
                let word = clip(&self.source()[at], MAX_LINE_CHARS);
                (at, Markup::default().code(&word).paragraph().text(about))
            }
        };
        Some(Hover { span: at.span(), contents })
    }

    fn describe(&self, key: NameKey<'_>) -> Option<Markup> {
        let (name, kind) = (clip(key.name, MAX_LINE_CHARS), key.kind.name());
        let Some((file, at)) = self.declaration(key) else {
            let is_from_go = matches!(key.kind, NameKind::Go | NameKind::State | NameKind::Guard);
            return is_from_go.then(|| Markup::default().code(&name).paragraph().text(kind));
        };
        let has_line = !at.is_empty()
            && !matches!(key.kind, NameKind::Variable | NameKind::SlotValue | NameKind::Field);
        let mut markup =
            Markup::default().code(&if has_line { signature(&file.source, at) } else { name });
        markup = markup.paragraph().text(kind);
        if !key.owner.is_empty() {
            markup = markup.text(" of ").code(&clip(key.owner, MAX_LINE_CHARS));
        }
        if file.uri != self.project.own.uri {
            markup = markup.text(", in ").code(&clip(&file.uri.file_name(), MAX_LINE_CHARS));
        }
        if has_line {
            markup = markup.then(Markup::default().text(&comment(&file.source, at)));
        }
        if key.kind == NameKind::Component {
            markup = members(markup, file, NameKind::Prop, "Props: ");
            markup = members(markup, file, NameKind::Emit, "Events: ");
        }
        Some(markup)
    }

    /// The keyword, directive or built-in under the cursor, and what it is for.
    fn keyword(&self, offset: usize) -> Option<(Span32, &'static str)> {
        let (file, source) = (&self.analysis.file, self.source());
        let Some(block) = file.block_at(offset) else {
            let lines = file.lines.iter().map(|line| (line.word, Some(line.keyword)));
            let mut words =
                lines.chain(file.blocks.iter().map(|block| (block.word, block.keyword)));
            let (at, keyword) = words.find(|(at, _)| at.touches(offset))?;
            return Some((at, keyword.filter(|keyword| keyword.word == &source[at])?.about));
        };
        match &block.content {
            Content::Markup(markup) => {
                let mut attributes = markup.attributes(markup.before(offset).last()?).iter();
                let attribute = attributes.find(|attribute| attribute.at.touches(offset))?;
                if attribute.name.touches(offset) {
                    return Some((attribute.name, attribute.directive?.about()));
                }
            }
            Content::Client(_) => {}
            _ => return None,
        }
        let at = word_at(source, offset, is_name_char);
        let builtin =
            Builtin::named(&source[at]).filter(|_| source[at.end()..].starts_with('('))?;
        Some((at, builtin.about))
    }
}

/// The run of characters that `fits` around a cursor.
pub fn word_at(source: &str, offset: usize, fits: fn(char) -> bool) -> Span32 {
    let (before, after) = source.split_at_checked(offset).unwrap_or((source, ""));
    let start = before.trim_end_matches(fits).len();
    Span32::new(start, source.len() - after.trim_start_matches(fits).len())
}

fn members(mut markup: Markup, file: &Summary, kind: NameKind, heading: &str) -> Markup {
    for (index, member) in file.declarations(kind).take(MAX_LINES + 1).enumerate() {
        markup = match index {
            0 => markup.paragraph().text(heading),
            MAX_LINES => return markup.text(", …"),
            _ => markup.text(", "),
        };
        markup = markup.code(&signature(&file.source, member.at));
    }
    markup
}
