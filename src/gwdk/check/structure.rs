//! Checks what each kind of file must contain, may contain, and may contain only once.

use crate::gwdk::name_map::NameMap;
use crate::gwdk::problem::{IGNORED, PARSE, Problems, Quote};
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;
use crate::gwdk::syntax::{
    Block, Content, Decl, File, FileKind, Line, NodeKind, Unique, is_name, qualified,
};
use crate::gwdk::vocabulary::outer::{GO_TARGETS, PERSIST_SCOPES, Role};

pub fn check(file: &File, problems: &mut Problems<'_>) {
    package(file, problems);
    file.lines.iter().for_each(|line| check_allowed(file, line, problems));
    blocks(file, problems);
    declarations(file, problems);
    let lacks =
        |word| file.lines_of(word).next().is_none() && file.blocks_of(word).next().is_none();
    match file.kind {
        FileKind::Page => {
            if lacks("route") {
                problems.error(PARSE, file.head(), "A page needs a route, such as `route \"/\"`.");
            }
            if lacks("view") {
                problems.error("missing_view_block", file.head(), "A page needs a `view` block.");
            }
        }
        FileKind::Component if lacks("component") => {
            problems.error(PARSE, file.head(), "A component needs a name: `component Name`.");
        }
        FileKind::Layout => slots(file, problems),
        _ => {}
    }
}

fn package(file: &File, problems: &mut Problems<'_>) {
    const CODE: &str = "package_must_be_first";
    let starts = [file.lines.first().map(|line| line.at), file.blocks.first().map(|b| b.header)];
    let first = starts.into_iter().flatten().min().unwrap_or_default();
    let mut packages = file.lines_of("package").map(|line| line.at);
    let Some(package) = packages.next() else {
        let message = "A file starts with its package: `package name`.";
        problems.error("missing_package_declaration", first, message);
        return;
    };
    if package != first {
        problems.error(CODE, first, "Nothing comes before the `package` line.").related(package);
    }
    for second in packages {
        problems.error(CODE, second, "A file has only one `package` line.").related(package);
    }
}

fn check_allowed(file: &File, line: &Line, problems: &mut Problems<'_>) {
    step();
    let keyword = line.keyword;
    let kind = file.kind;
    if keyword.is_allowed_in(kind)
        || keyword.role == Role::Block
        || matches!(line.decl, Decl::Broken(_))
    {
        return;
    }
    let code = match (kind, keyword.role, keyword.word) {
        (FileKind::Layout, Role::Metadata, _) => "unsupported_layout_metadata",
        (FileKind::Layout, _, "use") => "unsupported_gowdk_use_scope",
        _ => PARSE,
    };
    let message = format_args!("`{}` has no place in {} files.", keyword.word, kind.name());
    problems.error(code, line.word, message);
}

fn blocks(file: &File, problems: &mut Problems<'_>) {
    let kind = file.kind;
    let mut seen = NameMap::default();
    for block in &file.blocks {
        step();
        let Some(keyword) = block.keyword else { continue };
        let mut identity = (keyword.word, "");
        let is_single = match (kind, keyword.word) {
            (FileKind::Page, word @ ("props" | "emits" | "exports")) => {
                let message = format_args!("The compiler ignores `{word}` in a page.");
                problems.warning(IGNORED, block.word, message);
                false
            }
            (_, word) if !keyword.is_allowed_in(kind) => {
                let code =
                    if kind == FileKind::Audit { PARSE } else { "unsupported_top_level_block" };
                let message =
                    format_args!("A `{word}` block has no place in {} files.", kind.name());
                problems.error(code, block.word, message);
                false
            }
            (_, "go") => {
                identity.1 = go_target(file, block, problems);
                true
            }
            (FileKind::Component, word) => !matches!(word, "view" | "js"),
            (kind, word) => kind == FileKind::Layout && word == "style",
        };
        if is_single && let Some(first) = seen.insert(identity, block.header) {
            problems.error(PARSE, block.header, "A file has this block only once.").related(first);
        }
        if let ("exports", Content::Members(exports)) = (keyword.word, &block.content) {
            for export in exports.iter().filter(|export| &file.source[export.name] == "active") {
                let message = "The export name `active` is reserved.";
                problems.error("component_contract_error", export.name, message);
            }
        }
    }
}

fn go_target<'a>(file: &'a File, block: &Block, problems: &mut Problems<'_>) -> &'a str {
    let target = &file.source[block.label];
    let is_addon = target.strip_prefix("addon.").is_some_and(|name| !name.is_empty());
    match target {
        "" => return "build",
        "ssr" => {
            let message = "The target `ssr` has been renamed.";
            problems.error("go_ssr_renamed_to_server", target, message).suggest("server");
        }
        "client" if file.kind != FileKind::Page => {
            let message = "Only a page has a `go client` block.";
            problems.error("go_client_requires_page", target, message);
        }
        _ if is_addon || GO_TARGETS.has(target) => {}
        _ => {
            let message = "A Go block's target is build, server, client or addon.NAME.";
            problems.error("unknown_go_block_target", target, message).suggest_from(GO_TARGETS);
        }
    }
    target
}

fn declarations(file: &File, problems: &mut Problems<'_>) {
    let source = &*file.source;
    let [mut uses, mut imports, mut stores] = std::array::from_fn(|_| Unique::default());
    let mut aliases = NameMap::default();
    // Only Go knows the name of a package that is imported without an alias.
    let mut knows_aliases = !file.has_broken("import");
    for line in &file.lines {
        step();
        match line.decl {
            Decl::Use { alias, .. } => {
                uses.add(&source[alias], "duplicate_gowdk_use_alias", "alias", problems);
            }
            Decl::Import { alias, path } => {
                knows_aliases &= !alias.is_empty();
                aliases.add(&source[alias]);
                if file.kind != FileKind::Component {
                    continue;
                }
                if source[path].starts_with(['.', '/']) {
                    let message = "A Go import path starts with its module, not with `.` or `/`.";
                    problems.error("invalid_go_import", path, message);
                }
                if is_name(&source[alias]) && &source[alias] != "_" {
                    imports.add(&source[alias], "duplicate_go_import_alias", "alias", problems);
                }
            }
            _ => {}
        }
    }
    for line in file.lines_of("store") {
        let Decl::Store { name, ty, scope, .. } = line.decl else { continue };
        stores.add(&source[name], "duplicate_page_store", "store", problems);
        let alias = qualified(&source[ty]).0;
        if knows_aliases && !aliases.contains_key(alias) {
            let message = format_args!("No Go package is imported as {}.", Quote(alias));
            let problem = problems.error("page_store_error", alias, message);
            problem.suggest_from(aliases.keys().copied());
        }
        if let Some(scope) = scope.filter(|&scope| !PERSIST_SCOPES.has(&source[scope])) {
            let message = format_args!("The scope must be {PERSIST_SCOPES}.");
            let at = scope.or(line.at);
            let problem = problems.error("page_store_persist_scope_invalid", at, message);
            problem.suggest_from(PERSIST_SCOPES);
        }
    }
}

fn slots(file: &File, problems: &mut Problems<'_>) {
    const CODE: &str = "layout_slot_count";
    let mut first: Option<Span32> = None;
    let mut innermost = None;
    let mut is_valid = !file.has_broken("view");
    for (_, markup) in file.markups() {
        is_valid &= !markup.is_partial;
        for (index, node) in markup.tags().filter(|(_, node)| node.kind == NodeKind::Element) {
            innermost = innermost.max(Some((node.depth, node.name)));
            if &file.source[node.name] != "slot" {
                continue;
            }
            if let Some(first) = first {
                problems.error(CODE, node.name, "A layout has only one slot.").related(first);
            } else if !markup.attributes(node).is_empty() || node.next as usize > index + 1 {
                let message = "A layout's slot has no attributes and no content.";
                problems.error(CODE, node.name, message);
            }
            first = first.or(Some(node.name));
        }
    }
    if first.is_none() && is_valid {
        // The page's content most likely belongs where the markup is deepest.
        let at = innermost.map_or(file.head(), |(_, name)| name);
        problems.error(CODE, at, "A layout needs a `<slot />` to hold the page that it wraps.");
    }
}
