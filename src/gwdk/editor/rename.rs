//! Renaming: every mention changes, or none does and the user is told why.

use super::Query;
use crate::gwdk::names::{Mention, NameKind};
use crate::gwdk::problem::Quote;
use crate::gwdk::project::{INCOMPLETE, NameKey, Summary, Topic};
use crate::gwdk::span::Span32;
use crate::gwdk::syntax::{is_exported, is_identifier, is_name};
use crate::gwdk::vocabulary::client::{Builtin, DECLARATIONS, OTHER_KEYWORDS, STATEMENTS};
use crate::lang::{Failure, FileEdits, Result};
use crate::limits::Size;
use crate::text::{Edit, EditError, Span, Uri, clip};

fn refuse<T>(reason: impl std::fmt::Display) -> Result<T> {
    Err(Failure::Declined(format!("Nothing is renamed. {reason}")))
}

/// Whether names of this kind appear in expressions, where they all share one scope.
fn is_value(kind: NameKind) -> bool {
    use NameKind::*;
    matches!(
        kind,
        Prop | Function | Computed | Ref | Variable | SlotValue | Field | Parameter | State
    )
}

impl<'a> Query<'a> {
    fn renamable(&self, offset: usize) -> Result<Option<(&'a Mention, NameKey<'a>)>> {
        let Some((mention, key)) = self.subject(offset) else { return Ok(None) };
        let (name, kind) = (Quote(key.name), key.kind.name());
        match key.kind {
            NameKind::Go
            | NameKind::State
            | NameKind::Field
            | NameKind::Parameter
            | NameKind::Guard => {
                refuse(format_args!("Go code can depend on the name of the {kind} {name}."))
            }
            NameKind::SlotValue => refuse(format_args!("{name} is named by the component's slot.")),
            kind if is_value(kind) && kind != NameKind::Variable && self.is_exported(key.name) => {
                refuse(format_args!("{name} is exported, so callers and scripts can depend on it."))
            }
            _ if self.project.own.is_partial
                || (key.kind.is_shared() && !self.project.is_complete) =>
            {
                refuse(INCOMPLETE)
            }
            _ if self.declaration(key).is_none() => {
                refuse(format_args!("No .gwdk file declares the {kind} {name}."))
            }
            _ => Ok(Some((mention, key))),
        }
    }

    fn is_exported(&self, name: &str) -> bool {
        let file = &self.analysis.file;
        file.members("exports").any(|export| file.source[export.name] == *name)
    }

    pub fn rename_span(&self, offset: usize) -> Result<Option<Span>> {
        Ok(self.renamable(offset)?.map(|(mention, _)| mention.at.span()))
    }

    pub fn rename(&self, offset: usize, name: &str) -> Result<Vec<FileEdits>> {
        let Some((_, key)) = self.renamable(offset)? else {
            return refuse("There is no name here.");
        };
        if name == key.name {
            return Ok(Vec::new());
        }
        check_spelling(key.kind, name)?;
        let is_single = matches!(key.listed().kind, NameKind::Component | NameKind::Layout);
        let mut declaring_files =
            self.project.members(Topic::Declares(key.listed())).filter(|_| is_single);
        if let (Some(one), Some(other)) = (declaring_files.next(), declaring_files.next()) {
            let declared = Quote(key.listed().name);
            return refuse(format_args!("Both {} and {} declare {declared}.", one.uri, other.uri));
        }
        if key.kind.is_shared() && self.declaration(key.renamed(name)).is_some() {
            return refuse(format_args!("The {} {} exists already.", key.kind.name(), Quote(name)));
        }
        let limit = self.cx.limits.max_reply_bytes;
        let mut room = limit;
        let mut changes = Vec::new();
        for file in self.users(key) {
            let mentions: Vec<&Mention> = file.mentions_of(key).collect();
            let left = room.checked_sub(name.len().saturating_mul(mentions.len()));
            room = left.ok_or(EditError::TooLarge { limit: Size::of(limit) })?;
            self.check_forwarding(file, key)?;
            changes.extend(self.file_edits(file, &mentions, key, name)?);
        }
        Ok(changes)
    }

    fn file_edits(
        &self,
        file: &Summary,
        mentions: &[&Mention],
        key: NameKey<'_>,
        name: &str,
    ) -> Result<Option<FileEdits>> {
        let file_name = clip(&file.uri.file_name(), 128);
        if self.project.is_stale(file) {
            return refuse(format_args!(
                "The server's copy of {file_name} is stale. Close it and open it again."
            ));
        }
        if mentions.is_empty() {
            return Ok(None);
        } else if !file.is_exact {
            return refuse(format_args!("{file_name} is not valid UTF-8."));
        }
        let is_in_scope = |mention: &Mention| {
            is_value(mention.kind) && (mention.kind != NameKind::Prop || mention.via.is_empty())
        };
        let shares_scope = mentions.iter().any(|mention| is_in_scope(mention));
        // Two locals only collide if their scopes overlap, which `shadows_local` checks.
        let collides = |other: &Mention| match (key.kind, other.kind) {
            (NameKind::Variable, NameKind::Variable) => false,
            (NameKind::Alias, kind) => kind == NameKind::Alias,
            _ => shares_scope && is_in_scope(other),
        };
        if file.mentions.iter().any(|other| file.name_of(other) == name && collides(other))
            || self.shadows_local(key, name)
        {
            return refuse(format_args!("{} means something else in {file_name}.", Quote(name)));
        }
        let written = mentions.iter().filter(|mention| !mention.at.is_empty());
        let edits =
            Vec::from_iter(written.map(|it| Edit { span: it.at.span(), text: name.into() }));
        // A mention with no text is a layout's declaration, which is the name of its file.
        let mut moves_to = None;
        if edits.len() < mentions.len() {
            let Some(path) = file.uri.to_file_path() else {
                return refuse("The layout has the name of its file, which is not on disk.");
            };
            moves_to =
                Some(Uri::from_file_path(&path.with_file_name(name.to_owned() + ".layout.gwdk")));
        }
        Ok(Some(FileEdits { uri: file.uri.clone(), text: file.text(), edits, moves_to }))
    }

    /// Whether `key` is a local whose scope overlaps that of a local called `name`.
    fn shadows_local(&self, key: NameKey<'_>, name: &str) -> bool {
        let declared_at = self.project.own.declaration(key);
        let locals = &self.analysis.locals;
        let Some(own) = locals.iter().find(|it| Some(it.name) == declared_at) else { return false };
        let overlaps =
            |other: Span32| own.seen_in.start() < other.end() && other.start() < own.seen_in.end();
        locals.iter().any(|other| &self.source()[other.name] == name && overlaps(other.seen_in))
    }

    /// Refuses to rename a forwarded prop. `{...props}` matches two components' props by name, so
    /// renaming one would break the link.
    fn check_forwarding(&self, file: &Summary, key: NameKey<'_>) -> Result<()> {
        let forwards = file
            .mentions
            .iter()
            .filter(|it| key.kind == NameKind::Prop && it.kind == NameKind::Forward);
        for callee in forwards.filter_map(|mention| file.key(mention)).map(NameKey::listed) {
            let ends = [file.own_key(), callee]
                .map(|component| component.member(NameKind::Prop, key.name));
            if ends.contains(&key) && ends.iter().all(|&end| self.declaration(end).is_some()) {
                let [from, prop, to] = [&file.name, key.name, callee.name].map(Quote);
                return refuse(format_args!("{from} forwards {prop} to {to} with `{{...props}}`."));
            }
        }
        Ok(())
    }
}

fn check_spelling(kind: NameKind, name: &str) -> Result<()> {
    let is_reserved =
        [DECLARATIONS, STATEMENTS, OTHER_KEYWORDS].iter().any(|words| words.has(name))
            || name == "event"
            || (kind == NameKind::Function && Builtin::named(name).is_some());
    let (fits, shape) = match kind {
        NameKind::Component | NameKind::Endpoint => {
            (is_exported(name), "a capital, and then letters, digits or `_`")
        }
        NameKind::Layout => {
            (is_identifier(name) && !name.contains('.'), "letters, digits, `_` or `-`")
        }
        NameKind::Page => (is_identifier(name), "letters, digits, `_`, `-` or `.`"),
        _ => (
            is_name(name) && !(is_value(kind) && is_reserved),
            "letters, digits or `_`, and is no keyword",
        ),
    };
    if fits {
        Ok(())
    } else {
        refuse(format_args!("The name of this {} has {shape}.", kind.name()))
    }
}
