//! The formatter. It changes only the whitespace between lines. It agrees with `gowdk fmt`, except
//! where that would change content or miscount the nesting.
//!
//! Each line that is not blank becomes a [`Row`]. The rows of each block get an indentation level,
//! from its braces or from its markup tree. The gaps between the rows are then rewritten.

use super::span::Span32;
use super::steps::step;
use super::syntax::{
    Block, Braces, Content, Dialect, File, FileKind, Form, Markup, NodeKind, first_word, string_end,
};
use super::vocabulary::html::{is_preformatted, is_void};
use super::vocabulary::outer::{Keyword, Role};
use crate::lang::{Failure, Result};
use crate::limits::{Limits, Size};
use crate::text::{Edits, Span};

/// A line that is not blank.
struct Row {
    /// Its text, without the blanks around it.
    at: Span32,
    level: usize,
    /// Whether the gap before it is a part of a string or of preformatted text.
    is_verbatim: bool,
    /// Whether it is outside markup and code. Only there is a word such as `title` a metadata
    /// keyword.
    is_declaration: bool,
}

/// Makes no edit if it is unclear where a block or preformatted text ends, or past the depth limit.
pub(super) fn format(
    file: &File,
    span: Option<Span>,
    limits: &Limits,
    out: &mut Edits<'_>,
) -> Result<()> {
    let source = &*file.source;
    let is_unclear = |markup: &Markup| {
        markup.is_partial
            || markup.tags().any(|(_, node)| {
                is_preformatted(&source[node.name])
                    && node.closing.is_empty()
                    && !source[node.opening].ends_with("/>")
            })
    };
    if file.blocks.iter().any(|block| block.close.is_none())
        || file.markups().any(|(_, markup)| is_unclear(markup))
    {
        return Ok(());
    }
    let text = source.strip_prefix('\u{FEFF}').unwrap_or(source);
    // If the blanks before this character were removed, it would become a byte-order mark.
    if text.trim_ascii_start().starts_with('\u{FEFF}') {
        return Ok(());
    }
    let lines =
        text.split('\n').inspect(|_| step()).map(str::trim_ascii).filter(|line| !line.is_empty());
    let row = |at| Row { at, level: 0, is_verbatim: false, is_declaration: true };
    let mut rows: Vec<Row> = lines.map(|line| row(Span32::of(source, line))).collect();
    if file.kind == FileKind::Asset {
        indent_code(source, &mut rows, Braces::new(Dialect::Go, 0), 0);
    }
    for block in &file.blocks {
        step();
        let [start, end] = [block.body.start(), block.body.end()]
            .map(|at| rows.partition_point(|row| row.at.start() < at));
        let rows = &mut rows[start..end];
        let declares = matches!(block.content, Content::Members(_));
        for row in rows.iter_mut() {
            step();
            (row.level, row.is_declaration) = (1, declares);
        }
        let dialect = Block::dialect(block.kind()).unwrap_or(Dialect::Go);
        match &block.content {
            Content::Markup(markup) => markup_rows(source, block, markup, rows),
            _ => indent_code(source, rows, Braces::new(dialect, 1), 1),
        }
    }
    if rows.iter().inspect(|_| step()).any(|row| row.level > limits.max_document_depth) {
        return Ok(());
    }
    // Deep nesting can make the result a thousand times the text, so refuse that before building it.
    let span = span.unwrap_or(0..source.len());
    let indented = rows.iter().filter(|row| !row.is_verbatim && span.contains(&row.at.start()));
    let bytes = indented.fold(0, |bytes: usize, row| bytes.saturating_add(2 * row.level));
    if bytes > limits.max_document_bytes {
        let limit = Size::of(limits.max_document_bytes);
        return Err(Failure::Declined(format!(
            "Indenting this file would take it over the {limit} limit for one document, so \
             nothing is changed. To raise the limit, start plimsoll with --max-document-bytes."
        )));
    }
    write(source, Span32::of(source, text), &rows, &span, out)
}

fn write(source: &str, text: Span32, rows: &[Row], span: &Span, out: &mut Edits<'_>) -> Result<()> {
    let ending_in = |text: &str| {
        text.find('\n').map(|at| if text[..at].ends_with('\r') { "\r\n" } else { "\n" })
    };
    let is_metadata = |row: &Row| {
        row.is_declaration && Keyword::find(first_word(&source[row.at]).0, Role::Metadata).is_some()
    };
    let mut before: Option<&Row> = None;
    let mut new = String::new();
    for row in rows.iter().map(Some).chain([None]) {
        let start = before.map_or(text.start(), |row| row.at.end());
        let gap = Span32::new(start, row.map_or(text.end(), |row| row.at.start()));
        let old = &source[gap];
        step();
        new.clear();
        if let Some(before) = before {
            let ending = ending_in(old).or_else(|| ending_in(source)).unwrap_or("\n");
            new += ending;
            if let Some(row) = row {
                if old.matches('\n').nth(1).is_some() && !(is_metadata(before) && is_metadata(row))
                {
                    new += ending;
                }
                new.extend(std::iter::repeat_n("  ", row.level));
            }
        }
        let is_asked = gap.start() <= span.end && span.start <= gap.end();
        if is_asked && old != new && !row.is_some_and(|row| row.is_verbatim) {
            out.replace(gap.span(), &new)?;
        }
        before = row;
    }
    Ok(())
}

/// Indents by braces, to no less than `floor`.
fn indent_code(source: &str, rows: &mut [Row], braces: Braces, floor: usize) {
    let mut braces = braces.with_nested_templates();
    for row in rows {
        step();
        let closes = braces.in_code() && source[row.at].starts_with('}');
        row.level = braces.depth.saturating_sub(usize::from(closes)).max(floor);
        row.is_verbatim |= braces.in_string();
        braces.line(&source[row.at]);
    }
}

/// The rows that start after the offset `from` and not after `to`.
fn rows_in(rows: &[Row], from: usize, to: usize) -> std::ops::Range<usize> {
    step();
    let start = rows.partition_point(|row| row.at.start() <= from);
    // Most spans cover few rows, so the end is sought near the start first.
    let near = rows[start..].iter().take(4).take_while(|row| row.at.start() <= to).count();
    start..if near < 4 { start + near } else { rows.partition_point(|row| row.at.start() <= to) }
}

fn markup_rows(source: &str, block: &Block, markup: &Markup, rows: &mut [Row]) {
    // Only an expression's braces count, so that prose cannot move what follows it.
    for attribute in markup.attributes.iter().filter(|attribute| attribute.form == Form::Braced) {
        if let Some((first, _)) = source[attribute.value].split_once('\n') {
            let mut braces = Braces::new(Dialect::Script, 2);
            braces.line(first.trim_ascii_end());
            let inner = rows_in(rows, attribute.value.start(), attribute.value.end());
            indent_code(source, &mut rows[inner], braces, 1);
        }
    }
    let mut verbatim_end = 0;
    for (_, node) in markup.tags().filter(|(_, node)| is_preformatted(&source[node.name])) {
        let content =
            rows_in(rows, node.opening.end().max(verbatim_end), node.at.end().saturating_sub(1));
        rows[content].iter_mut().for_each(|row| row.is_verbatim = true);
        verbatim_end = verbatim_end.max(node.at.end());
    }
    if block.kind() == "view" {
        let depths = if markup.is_valid {
            tree_depths(source, markup, rows)
        } else {
            counted_depths(source, rows)
        };
        for (row, depth) in rows.iter_mut().zip(depths) {
            step();
            row.level += if source[row.at].starts_with('}') { 0 } else { depth };
        }
    }
}

/// Each row's depth in the tree. If several nodes touch a row, the first one decides.
fn tree_depths(source: &str, markup: &Markup, rows: &[Row]) -> Vec<usize> {
    let mut claims = vec![None::<u32>; rows.len()];
    let mut claim = |claimed: std::ops::Range<usize>, depth: u32| {
        claims[claimed].iter_mut().for_each(|claim| *claim = claim.or(Some(depth)));
    };
    let mut index = 0;
    while let Some(node) = markup.nodes.get(index) {
        step();
        index += 1;
        let own_row = |offset: usize| {
            let after = rows.partition_point(|row| row.at.start() <= offset);
            after.saturating_sub(1)..after
        };
        match node.kind {
            NodeKind::Await | NodeKind::Branch => index = node.next as usize,
            NodeKind::Text => {
                claim(own_row(node.at.start()), node.depth);
                claim(rows_in(rows, node.at.start(), node.at.end()), node.depth);
            }
            NodeKind::Element | NodeKind::Call => {
                claim(own_row(node.at.start()), node.depth);
                let counts = |key: &str| node.kind == NodeKind::Call || key != "class";
                let attributes = markup.attributes(node);
                if let Some(last) = attributes.iter().rfind(|it| counts(it.key(source))) {
                    claim(rows_in(rows, node.at.start(), last.at.end() - 1), node.depth + 1);
                }
                claim(own_row(node.at.end() - 1), node.depth);
            }
        }
    }
    claims.into_iter().inspect(|_| step()).map(|claim| claim.unwrap_or(0) as usize).collect()
}

/// Each row's depth, found by counting the tags before it. This is for markup with syntax errors.
fn counted_depths(source: &str, rows: &[Row]) -> Vec<usize> {
    let mut open = 0usize;
    let depth = |row: &Row| {
        step();
        let mut rest = &source[row.at];
        let mut depth = open;
        let mut is_leading = true;
        while let Some((_, tag)) = rest.split_once('<') {
            step();
            let end = match tag.as_bytes().first() {
                _ if tag.starts_with("!--") => tag.find("-->").map(|at| at + 2),
                Some(b'/' | b'a'..=b'z' | b'A'..=b'Z') => tag_end(tag.as_bytes()),
                _ => Some(0),
            };
            let Some((inside, after)) = end.map(|end| tag.split_at(end)) else { break };
            if inside.starts_with('/') {
                open = open.saturating_sub(1);
                depth = depth.saturating_sub(usize::from(is_leading));
            } else if inside.starts_with(char::is_alphabetic) {
                open += usize::from(!inside.ends_with('/') && !is_void(first_word(inside).0));
                is_leading = false;
            }
            rest = after;
        }
        depth
    };
    rows.iter().map(depth).collect()
}

/// The offset of the `>` that lies outside quotes and braces.
fn tag_end(tag: &[u8]) -> Option<usize> {
    let (mut at, mut braces) = (0, 0usize);
    loop {
        match tag.get(at)? {
            b'"' | b'\'' => at = string_end(tag, at).ok()? - 1,
            b'{' => braces += 1,
            b'}' => braces = braces.saturating_sub(1),
            b'>' if braces == 0 => return Some(at),
            _ => {}
        }
        at += 1;
    }
}
