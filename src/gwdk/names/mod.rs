//! Name resolution. One pass over a file finds what each name stands for, and reports name and type
//! errors on the way. Navigation, renaming and the checks across files all use the resulting
//! [`Mention`]s, so they agree on what a name means.

mod binder;
mod client;
mod mention;
mod outer;
mod types;
mod view;

use binder::{Binder, Incomplete};

pub(super) use mention::{Local, Mention, NameKind, Names};

use super::problem::{LIMIT, Problems};
use super::span::Span32;
use super::steps;
use super::syntax::File;
use crate::limits::Size;

/// The longest name. A name is hashed or copied again for each mention that it qualifies.
pub(super) const MAX_NAME_BYTES: usize = 1024;

/// Resolves a file's names. If any is over [`MAX_NAME_BYTES`], it reports that and resolves none.
pub(super) fn bind(file: &File, max_depth: usize, problems: &mut Problems<'_>) -> Names {
    let mut binder = Binder {
        file,
        source: &file.source,
        problems,
        max_depth,
        names: Names::default(),
        scope: Default::default(),
        shadowed: Vec::new(),
        aliases: Default::default(),
        emits: Default::default(),
        stores: Default::default(),
        endpoints: Default::default(),
        incomplete: Incomplete::default(),
        code: None,
    };
    binder.outer();
    binder.client();
    binder.exports();
    binder.check_as(view::FIELD);
    file.markups().for_each(|(_, markup)| binder.markup(markup));
    let mut names = binder.names;
    steps::sort_by_key(&mut names.mentions, |mention| mention.at);
    let mentioned = names.mentions.iter().flat_map(|mention| [mention.at, mention.via]);
    let mut all = names.aliases.values().copied().chain([names.package]).chain(mentioned);
    let is_too_long = |at: &Span32| at.span().len() > MAX_NAME_BYTES;
    let Some(at) = all.find(is_too_long) else { return names };
    let limit = Size::of(MAX_NAME_BYTES);
    let message = format_args!("A name is over {limit}, so this file's names are not resolved.");
    problems.warning(LIMIT, at, message);
    let package = if is_too_long(&names.package) { Span32::default() } else { names.package };
    Names { package, ..Names::default() }
}
