//! Renaming: every mention changes, or none does and the user is told why.

use super::Request;
use crate::gwdk::fault::Quote;
use crate::gwdk::names::{Kind, Mention};
use crate::gwdk::project::{INCOMPLETE, Key, Summary, Topic};
use crate::gwdk::syntax::{is_exported, is_identifier, is_name};
use crate::gwdk::vocabulary::client::{Builtin, DECLARATIONS, OTHER_KEYWORDS, STATEMENTS};
use crate::lang::{Failure, FileEdits, Result};
use crate::limits::Size;
use crate::text::{Edit, EditError, Span, Uri, clip};

fn refuse<T>(reason: impl std::fmt::Display) -> Result<T> {
    Err(Failure::Declined(format!("Nothing is renamed. {reason}")))
}

/// Whether names of a kind stand in expressions, where they share one scope.
fn is_value(kind: Kind) -> bool {
    use Kind::*;
    matches!(
        kind,
        Prop | Function | Computed | Ref | Variable | SlotValue | Field | Parameter | State
    )
}

impl<'a> Request<'a> {
    fn renamable(&self, offset: usize) -> Result<Option<(&'a Mention, Key<'a>)>> {
        let Some((mention, key)) = self.subject(offset) else { return Ok(None) };
        let (name, kind) = (Quote(key.name), key.kind.name());
        match key.kind {
            Kind::Go | Kind::State | Kind::Field | Kind::Parameter | Kind::Guard => {
                refuse(format_args!("Go code can depend on the name of the {kind} {name}."))
            }
            Kind::SlotValue => refuse(format_args!("{name} is named by the component's slot.")),
            kind if is_value(kind) && kind != Kind::Variable && self.is_exported(key.name) => {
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
        let is_single = matches!(key.listed().kind, Kind::Component | Kind::Layout);
        let mut homes = self.project.members(Topic::Declares(key.listed())).filter(|_| is_single);
        if let (Some(one), Some(other)) = (homes.next(), homes.next()) {
            let declared = Quote(key.listed().name);
            return refuse(format_args!("Both {} and {} declare {declared}.", one.uri, other.uri));
        }
        if key.kind.is_shared() && self.declaration(key.renamed(name)).is_some() {
            return refuse(format_args!("The {} {} exists already.", key.kind.name(), Quote(name)));
        }
        let (mut changes, mut bytes, limit) = (Vec::new(), 0, self.cx.limits.max_reply_bytes);
        for file in self.users(key)? {
            self.cx.cancel.check()?;
            bytes = name.len().saturating_mul(file.mentions_of(key).count()).saturating_add(bytes);
            if bytes > limit {
                return Err(EditError::TooLarge { limit: Size::of(limit) }.into());
            }
            self.check_forwarding(file, key)?;
            changes.extend(self.file_edits(file, key, name)?);
        }
        Ok(changes)
    }

    fn file_edits(&self, file: &Summary, key: Key<'_>, name: &str) -> Result<Option<FileEdits>> {
        let file_name = clip(&file.uri.file_name(), 128);
        if self.project.is_stale(file) {
            return refuse(format_args!(
                "The server's copy of {file_name} is stale. Close it and open it again."
            ));
        }
        let mentions: Vec<&Mention> = file.mentions_of(key).collect();
        if mentions.is_empty() {
            return Ok(None);
        } else if !file.is_exact {
            return refuse(format_args!("{file_name} is not valid UTF-8."));
        }
        let is_in_scope = |mention: &Mention| {
            is_value(mention.kind) && (mention.kind != Kind::Prop || mention.via.is_empty())
        };
        let shares_scope = mentions.iter().any(|mention| is_in_scope(mention));
        // Two locals may lie apart, so those are compared by where they are seen.
        let collides = |other: &Mention| match (key.kind, other.kind) {
            (Kind::Variable, Kind::Variable) => false,
            (Kind::Alias, kind) => kind == Kind::Alias,
            _ => shares_scope && is_in_scope(other),
        };
        if file.mentions.iter().any(|other| file.name_of(other) == name && collides(other))
            || self.meets_local(key, name)
        {
            return refuse(format_args!("{} means something else in {file_name}.", Quote(name)));
        }
        let (implied, written): (Vec<&Mention>, _) =
            mentions.into_iter().partition(|mention| mention.at.is_empty());
        let edits = written
            .iter()
            .map(|mention| Edit { span: mention.at.span(), text: name.to_owned() })
            .collect();
        // A layout has the name of its file.
        let moves_to =
            file.uri.to_file_path().filter(|_| !implied.is_empty()).map(|path| {
                Uri::from_file_path(&path.with_file_name(format!("{name}.layout.gwdk")))
            });
        if !implied.is_empty() && moves_to.is_none() {
            return refuse("The layout has the name of its file, which is not on disk.");
        }
        Ok(Some(FileEdits { uri: file.uri.clone(), text: file.text(), edits, moves_to }))
    }

    /// Whether `key` is a local, and some place sees both it and a local called `name`.
    fn meets_local(&self, key: Key<'_>, name: &str) -> bool {
        let (locals, home) = (&self.analysis.locals, self.project.own.declaration(key));
        let own = locals.iter().find(|local| Some(local.name) == home).map(|local| local.seen_in);
        let mut others = locals
            .iter()
            .filter(|local| &self.source()[local.name] == name)
            .map(|local| local.seen_in);
        own.is_some_and(|own| others.any(|its| own.start() < its.end() && its.start() < own.end()))
    }

    /// `{...props}` joins two components' props by their names, which no edit can keep true.
    fn check_forwarding(&self, file: &Summary, key: Key<'_>) -> Result<()> {
        let forwards = file
            .mentions
            .iter()
            .filter(|mention| key.kind == Kind::Prop && mention.kind == Kind::Forward);
        for callee in forwards.filter_map(|mention| file.key(mention)).map(Key::listed) {
            let ends =
                [file.own_key(), callee].map(|component| component.member(Kind::Prop, key.name));
            if ends.contains(&key) && ends.iter().all(|&end| self.declaration(end).is_some()) {
                let (from, to) = (Quote(&file.name), Quote(callee.name));
                return refuse(format_args!(
                    "{from} forwards {} to {to} with `{{...props}}`.",
                    Quote(key.name)
                ));
            }
        }
        Ok(())
    }
}

fn check_spelling(kind: Kind, name: &str) -> Result<()> {
    let is_reserved =
        [DECLARATIONS, STATEMENTS, OTHER_KEYWORDS].iter().any(|words| words.has(name))
            || name == "event"
            || (kind == Kind::Function && Builtin::named(name).is_some());
    let (fits, shape) = match kind {
        Kind::Component | Kind::Endpoint => {
            (is_exported(name), "a capital, and then letters, digits or `_`")
        }
        Kind::Layout => (is_identifier(name) && !name.contains('.'), "letters, digits, `_` or `-`"),
        Kind::Page => (is_identifier(name), "letters, digits, `_`, `-` or `.`"),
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
