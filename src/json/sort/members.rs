//! Assigns an object's text to its members, and puts the members in order.
//!
//! Comments before a key belong to that key's member, except those on the line where the previous
//! member ends, which belong to the previous member. Sorting moves each member with its comments.
//! Commas and the whitespace between members stay where they are.

use super::order;
use crate::json::syntax::string_content;
use crate::text::Span;
use crate::values::Role;

/// A member, as offsets in the copied text. Sorting moves the text from `start` to `value_end`, and
/// also the text from there to `end`, apart from the comma.
struct Member {
    /// The start of its first leading comment, or of its key if it has none.
    start: usize,
    key: Span,
    value_end: usize,
    comma: Option<usize>,
    /// The end of its comma, or of the last comment that trails it.
    end: usize,
    ends_in_line_comment: bool,
}

/// An object whose tokens are being copied.
pub struct Object {
    /// The end of its opening bracket.
    pub start: usize,
    members: Vec<Member>,
    /// The end of the last token.
    end: usize,
    /// The start of the first comment that has not been assigned to a member yet.
    unassigned_comment: Option<usize>,
    /// The end of the last unassigned comment on the line where the last member ends, and whether
    /// it is a line comment.
    trailing: Option<(usize, bool)>,
    has_left_line: bool,
    is_in_member: bool,
}

/// Buffers that are reused from one object to the next.
#[derive(Default)]
pub struct Scratch {
    lists: Vec<Vec<Member>>,
    /// Each member's [`order::prefix`], and its original index.
    order: Vec<(u64, usize)>,
    text: String,
}

fn has_break(space: &str) -> bool {
    space.bytes().any(|byte| matches!(byte, b'\n' | b'\r'))
}

impl Object {
    /// An object whose opening bracket ends at `end`.
    pub fn new(end: usize, scratch: &mut Scratch) -> Self {
        Object {
            start: end,
            members: scratch.lists.pop().unwrap_or_default(),
            end,
            unassigned_comment: None,
            trailing: None,
            has_left_line: false,
            is_in_member: false,
        }
    }

    /// Whether [`Object::push`] will read the text in front of a token with this role. It only does
    /// so around comments.
    pub fn reads_gap(&self, role: Role) -> bool {
        !self.is_in_member && (role.is_comment() || self.unassigned_comment.is_some())
    }

    /// Takes one of the object's own tokens, or a bracket of one of its values.
    pub fn push(&mut self, role: Role, span: Span, copy: &str) {
        if self.reads_gap(role) && !self.has_left_line && has_break(&copy[self.end..span.start]) {
            self.leave_line();
        }
        self.end = span.end;
        match (role, self.members.last_mut()) {
            (Role::Key, _) => {
                let (start, end) = (self.unassigned_comment.take().unwrap_or(span.start), span.end);
                self.members.push(Member {
                    start,
                    key: span,
                    value_end: end,
                    comma: None,
                    end,
                    ends_in_line_comment: false,
                });
                (self.trailing, self.is_in_member) = (None, true);
            }
            (Role::LineComment | Role::BlockComment, _) if !self.is_in_member => {
                self.unassigned_comment.get_or_insert(span.start);
                if !self.has_left_line {
                    self.trailing = Some((span.end, role == Role::LineComment));
                }
            }
            (Role::Comma, Some(member)) => {
                // Comments in front of a comma trail the value, whatever their line.
                member.ends_in_line_comment |=
                    self.unassigned_comment.is_some() && has_break(&copy[member.end..span.start]);
                (member.comma, member.end) = (Some(span.start), span.end);
                (self.unassigned_comment, self.trailing, self.has_left_line) = (None, None, false);
            }
            (Role::Value(_) | Role::Close, Some(member)) if !role.opens() => {
                (member.value_end, member.end) = (span.end, span.end);
                (self.is_in_member, self.has_left_line) = (false, false);
            }
            _ => {}
        }
    }

    /// Handles the end of a line. The comments on it belong to the last member, or to the opening
    /// bracket if there is no member yet.
    fn leave_line(&mut self) {
        if let (Some((end, is_line_comment)), Some(member)) =
            (self.trailing.take(), self.members.last_mut())
        {
            member.end = end;
            member.ends_in_line_comment |= is_line_comment;
        }
        (self.unassigned_comment, self.has_left_line) = (None, true);
    }

    pub fn has_any_key(&self, keys: &[&str], copy: &str) -> bool {
        self.members
            .iter()
            .any(|member| keys.contains(&&*string_content(&copy[member.key.clone()])))
    }

    /// Rearranges the members at the end of `copy`. Returns whether they were out of order.
    pub fn sort(mut self, copy: &mut String, line_ending: &str, scratch: &mut Scratch) -> bool {
        self.leave_line();
        let key = |at: usize| string_content(&copy[self.members[at].key.clone()]);
        let order = &mut scratch.order;
        order.clear();
        order.extend((0..self.members.len()).map(|at| (order::prefix(&key(at)), at)));
        // Ties are ordered by original index, so of two equal keys the same one stays last and
        // wins.
        order.sort_unstable();
        for alike in order.chunk_by_mut(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
            let mut keys: Vec<_> = alike.iter().map(|&entry| (key(entry.1), entry)).collect();
            keys.sort_by(|a, b| order::compare(&a.0, &b.0));
            alike.iter_mut().zip(keys).for_each(|(entry, (_, sorted))| *entry = sorted);
        }
        let moves = !order.is_sorted_by_key(|&(_, at)| at);
        if moves {
            self.rearrange(copy, line_ending, scratch);
        }
        self.members.clear();
        scratch.lists.push(self.members);
        moves
    }

    fn rearrange(
        &self,
        copy: &mut String,
        line_ending: &str,
        Scratch { order, text, .. }: &mut Scratch,
    ) {
        let sorted = order.iter().map(|&(_, at)| &self.members[at]);
        text.clear();
        let ends = self.members.iter().skip(1).map(|next| next.start).chain([copy.len()]);
        for ((place, until), member) in self.members.iter().zip(ends).zip(sorted) {
            text.push_str(&copy[member.start..member.value_end]);
            if member.has_bare_end() && place.has_bare_end() {
                text.push_str(&copy[place.value_end..until]);
                continue;
            }
            let (before, after) = member.tail(copy);
            if place.comma.is_some() {
                let space = place.tail(copy).0;
                text.extend([if space.trim_ascii().is_empty() { space } else { "" }, ","]);
            }
            text.extend([
                before.trim_ascii_end(),
                if has_break(before) && !after.is_empty() { line_ending } else { "" },
                after,
            ]);
            let mut space = &copy[place.end..until];
            if member.ends_in_line_comment {
                // Otherwise these spaces would become part of the comment.
                space = space.trim_start_matches([' ', '\t']);
            }
            let leading = &space[..space.len() - space.trim_ascii_start().len()];
            text.extend([
                if member.ends_in_line_comment && !has_break(leading) { line_ending } else { "" },
                space,
            ]);
        }
        copy.truncate(self.members[0].start);
        copy.push_str(text);
    }
}

impl Member {
    /// Whether nothing trails its value but a comma.
    fn has_bare_end(&self) -> bool {
        self.end == self.value_end + usize::from(self.comma.is_some())
    }

    /// What follows its value: the text in front of its comma, and the rest.
    fn tail<'a>(&self, copy: &'a str) -> (&'a str, &'a str) {
        match self.comma {
            Some(comma) => (&copy[self.value_end..comma], &copy[comma + 1..self.end]),
            None => ("", &copy[self.value_end..self.end]),
        }
    }
}
