//! Anchors and tags.

use super::error::ErrorKind;
use super::events::{Properties, Sink, Tag, Token};
use super::parser::Parser;

const STANDARD_PREFIX: &str = "tag:yaml.org,2002:";

fn meaning(full_name: &str) -> Tag {
    match full_name.strip_prefix(STANDARD_PREFIX) {
        Some("str" | "binary" | "timestamp") => Tag::String,
        Some("int") => Tag::Integer,
        Some("float") => Tag::Float,
        Some("bool") => Tag::Boolean,
        Some("null") => Tag::Null,
        Some("merge") => Tag::Merge,
        Some("map" | "seq" | "set" | "omap" | "pairs") => Tag::Collection,
        _ => Tag::Custom,
    }
}

fn is_uri(text: &str) -> bool {
    let is_allowed =
        |byte: u8| byte.is_ascii_alphanumeric() || b"%-#;/?:@&=+$,_.!~*'()[]".contains(&byte);
    !text.is_empty() && text.bytes().all(is_allowed)
}

impl<S: Sink> Parser<'_, S> {
    /// Reads the anchor or the tag at `start`, and returns it with its end.
    pub(super) fn property(&mut self, start: usize, in_flow: bool) -> (Properties, usize) {
        let mut end = self.scan.name_end(start);
        let is_anchor = self.scan.byte(start) == b'&';
        if !is_anchor && self.scan.byte(start + 1) == b'<' {
            // A verbatim tag may hold commas and brackets.
            end = start;
            while !self.scan.is_blank(end) && self.scan.byte(end) != b'>' {
                end += 1;
            }
            end = self.scan.seen(end) + usize::from(self.scan.byte(end) == b'>');
        }
        let ends_node = in_flow && matches!(self.scan.byte(end), b',' | b']' | b'}');
        if !self.scan.is_blank(end) && !ends_node {
            let kind = if is_anchor { ErrorKind::ReservedStart } else { ErrorKind::BadTag };
            self.error(kind, start..end);
        }
        self.token(Token::Property, start..end);
        let mut property = Properties::NONE;
        if !is_anchor {
            property.tag_span = start..end;
            property.tag = self.resolve_tag(&self.scan.text[start..end]).unwrap_or_else(|kind| {
                self.error(kind, start..end);
                Tag::Custom
            });
        } else if end == start + 1 {
            self.error(ErrorKind::EmptyName, start..end);
        } else {
            property.anchor = start..end;
        }
        (property, end)
    }

    fn resolve_tag(&self, written: &str) -> Result<Tag, ErrorKind> {
        if written == "!" {
            return Ok(Tag::String);
        } else if let Some(verbatim) = written.strip_prefix("!<") {
            let name = verbatim.strip_suffix('>').filter(|name| is_uri(name));
            return name.map(meaning).ok_or(ErrorKind::BadTag);
        }
        let (handle, suffix) = written.split_at(written[1..].find('!').map_or(1, |at| at + 2));
        if !is_uri(suffix) || suffix.contains('!') {
            return Err(ErrorKind::BadTag);
        }
        let declared = self.state.handles.iter().find(|(name, _)| **name == *handle);
        let prefix = match (declared, handle) {
            (Some((_, prefix)), _) => prefix,
            (None, "!") => return Ok(Tag::Custom),
            (None, "!!") => STANDARD_PREFIX,
            (None, _) => return Err(ErrorKind::UnknownHandle),
        };
        let may_be_standard = prefix.len() <= 2 * STANDARD_PREFIX.len();
        Ok(if may_be_standard { meaning(&[prefix, suffix].concat()) } else { Tag::Custom })
    }

    /// Both sets of properties together, of which a node may have one of each kind.
    pub(super) fn join_properties(
        &mut self,
        mut first: Properties,
        second: Properties,
    ) -> Properties {
        if !second.anchor.is_empty() {
            if !first.anchor.is_empty() {
                self.error(ErrorKind::RepeatedProperty, second.anchor.clone());
            }
            first.anchor = second.anchor;
        }
        if !second.tag_span.is_empty() {
            if !first.tag_span.is_empty() {
                self.error(ErrorKind::RepeatedProperty, second.tag_span.clone());
            }
            (first.tag_span, first.tag) = (second.tag_span, second.tag);
        }
        first
    }

    /// Adds to the pending properties.
    #[inline(always)]
    pub(super) fn add_properties(&mut self, more: Properties) {
        if !more.is_empty() {
            let pending = std::mem::take(&mut self.properties);
            self.properties = self.join_properties(pending, more);
        }
    }
}
