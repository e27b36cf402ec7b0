//! The checks that need only one parsed file. Names and types are checked in `names`.

mod accessibility;
mod attributes;
mod directives;
mod lanes;
mod metadata;
mod routes;
mod structure;
mod view;

pub(super) use routes::routes;

use view::View;

use super::problem::Problems;
use super::syntax::{File, FileKind};
use crate::limits::Limits;

/// Runs every check except [`routes`] and [`accessibility`], which the caller runs separately.
pub(super) fn file(file: &File, limits: &Limits, problems: &mut Problems<'_>) {
    if file.kind == FileKind::Asset {
        return;
    }
    structure::check(file, problems);
    metadata::check(file, problems);
    let server = lanes::ServerData::of(file, limits);
    server.check(file, problems);
    let mut contracts = directives::Contracts::of(file);
    for (block, markup) in file.markups() {
        let view = View { file, source: &file.source, block, markup };
        attributes::check(view, problems);
        directives::check(view, &mut contracts, problems);
        lanes::check(view, &server, problems);
    }
    contracts.finish(problems);
}

pub(super) fn accessibility(file: &File, problems: &mut Problems<'_>) {
    for (block, markup) in file.markups().filter(|(block, _)| block.kind() == "view") {
        accessibility::check(View { file, source: &file.source, block, markup }, problems);
    }
}
