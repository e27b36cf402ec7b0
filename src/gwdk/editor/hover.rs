//! What to say about a name or a keyword.

use super::Request;
use crate::gwdk::at::At;
use crate::gwdk::names::Kind;
use crate::gwdk::project::{Key, Summary};
use crate::gwdk::syntax::{Content, is_name_char, trim};
use crate::gwdk::vocabulary::client::Builtin;
use crate::lang::{Hover, Markup};
use crate::text::clip;

/// The most lines of a comment, and the most props or events, that are shown.
const MAX_LINES: usize = 24;
const MAX_LINE_CHARS: usize = 200;

/// The line that declares a name, without the brace that opens its body.
pub fn signature(source: &str, name: At) -> String {
    // A generated line may be long and hold many names, so only the text near this one is read.
    let start = source.floor_char_boundary(name.start().saturating_sub(MAX_LINE_CHARS));
    let window = &source[start..source.floor_char_boundary(name.start() + 4 * MAX_LINE_CHARS)];
    let line = trim(&window[At::line(window, name.start() - start)]);
    clip(line.strip_suffix('{').map_or(line, trim), MAX_LINE_CHARS)
}

/// The comment lines right above a name's line, joined.
fn comment(source: &str, name: At) -> String {
    let above = source[At::new(0, At::line(source, name.start()).start())].lines().rev();
    let lines = above.map_while(|line| trim(line).strip_prefix("//")).take(MAX_LINES);
    let mut lines: Vec<String> = lines.map(|line| clip(trim(line), MAX_LINE_CHARS)).collect();
    lines.reverse();
    lines.join(" ")
}

impl Request<'_> {
    pub fn hover(&self, offset: usize) -> Option<Hover> {
        let (at, contents) = match self.subject(offset) {
            Some((mention, key)) => (mention.at, self.describe(key)?),
            None => {
                let (at, about) = self.keyword(offset)?;
                (
                    at,
                    Markup::default()
                        .code(&clip(&self.source()[at], MAX_LINE_CHARS))
                        .paragraph()
                        .text(about),
                )
            }
        };
        Some(Hover { span: at.span(), contents })
    }

    fn describe(&self, key: Key<'_>) -> Option<Markup> {
        let (name, kind) = (clip(key.name, MAX_LINE_CHARS), key.kind.name());
        let Some((file, at)) = self.declaration(key) else {
            let is_gos = matches!(key.kind, Kind::Go | Kind::State | Kind::Guard);
            return is_gos.then(|| Markup::default().code(&name).paragraph().text(kind));
        };
        let has_line =
            !at.is_empty() && !matches!(key.kind, Kind::Variable | Kind::SlotValue | Kind::Field);
        let mut markup =
            Markup::default().code(&if has_line { signature(&file.source, at) } else { name });
        markup = markup.paragraph().text(kind);
        if !key.owner.is_empty() {
            markup = markup.text(" of ").code(&clip(key.owner, MAX_LINE_CHARS));
        }
        if file.uri != self.project.own.uri {
            markup = markup.text(", in ").code(&clip(&file.uri.file_name(), MAX_LINE_CHARS));
        }
        if let Some(comment) =
            has_line.then(|| comment(&file.source, at)).filter(|comment| !comment.is_empty())
        {
            markup = markup.paragraph().text(&comment);
        }
        if key.kind == Kind::Component {
            markup =
                members(members(markup, file, Kind::Prop, "Props: "), file, Kind::Emit, "Events: ");
        }
        Some(markup)
    }

    /// The keyword, directive or built-in under the cursor, and what it is for.
    fn keyword(&self, offset: usize) -> Option<(At, &'static str)> {
        let (file, source) = (&self.analysis.file, self.source());
        let Some(block) = file.block_at(offset) else {
            let lines = file.lines.iter().map(|line| (line.word, Some(line.keyword)));
            let mut words =
                lines.chain(file.blocks.iter().map(|block| (block.word, block.keyword)));
            let (at, keyword) = words.find(|(at, _)| at.touches(offset))?;
            return keyword
                .filter(|keyword| keyword.word == &source[at])
                .map(|keyword| (at, keyword.about));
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
pub fn word_at(source: &str, offset: usize, fits: fn(char) -> bool) -> At {
    let (before, after) = source.split_at_checked(offset).unwrap_or((source, ""));
    At::new(
        before.trim_end_matches(fits).len(),
        source.len() - after.trim_start_matches(fits).len(),
    )
}

fn members(mut markup: Markup, file: &Summary, kind: Kind, heading: &str) -> Markup {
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
