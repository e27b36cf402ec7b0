//! The import rules of `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};

use fancy_regex::Regex;

use support::{files_under, project};

/// A module imports only from the rows above its own.
const ROWS: &[&str] = &[
    "limits",
    "text",
    "rpc lang http",
    "values store",
    "schema",
    "assist",
    "json gwdk",
    "yaml toml",
    "workspace",
    "service",
    "lsp mcp guard",
    "cli",
];

/// Modules, and what they must not mention although it may be above them.
const FORBIDDEN: &[(&str, &str)] = &[
    // Languages do no I/O and never see the protocol.
    (
        "lang values schema assist json yaml toml gwdk",
        "lsp_types std::fs crate::rpc crate::store crate::http",
    ),
    // The front ends go through the service, and name no language.
    (
        "lsp mcp cli",
        "crate::json crate::yaml crate::toml crate::gwdk crate::schema crate::assist \"json/",
    ),
    ("lsp guard cli service workspace rpc", "tokio rmcp hyper::"),
];

type Module = Vec<String>;

/// Each module's code, without comments and tests.
fn sources() -> BTreeMap<Module, String> {
    let root = project("src");
    let comment = Regex::new(r"(?m)^\s*//.*").unwrap();
    let source = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().with_extension("");
        let parts = name.iter().map(|part| part.to_str().unwrap().to_owned());
        let module = Module::from_iter(parts.filter(|part| part != "mod" && part != "lib"));
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        (!module.contains(&"tests".into())).then(|| (module, comment.replace_all(code, "").into()))
    };
    files_under(&root, "rs").into_iter().filter_map(source).collect()
}

/// The paths in a file's `use` statements that start with `visibility`.
fn used_paths(code: &str, visibility: &str) -> Vec<Module> {
    let statement = Regex::new(&format!(r"(?m)^\s*{visibility}use ([^;]*);")).unwrap();
    let group = Regex::new(r"([\w:]*)\{([^{}]*)\}").unwrap();
    let mut paths = Vec::new();
    for found in statement.captures_iter(code) {
        let mut list: String = found.unwrap()[1].split_whitespace().collect();
        while let Some(inner) = group.captures(list.as_str()).unwrap() {
            let items = inner[2].split_terminator(',').map(|item| format!("{}{item}", &inner[1]));
            list = list.replacen(&inner[0], &Vec::from_iter(items).join(","), 1);
        }
        paths.extend(list.split(',').map(|path| path.split("::").map(String::from).collect()));
    }
    paths
}

/// The file that defines what a path names, through any re-exports, if it is in this crate.
fn resolve(sources: &BTreeMap<Module, String>, from: &Module, path: &[String]) -> Option<Module> {
    let mut module = from.clone();
    for (at, step) in path.iter().enumerate() {
        let child = [&module[..], &path[at..=at]].concat();
        match &**step {
            "crate" => module.clear(),
            "super" => _ = module.pop(),
            "self" => {}
            _ if sources.contains_key(&child) => module = child,
            // Another crate, or a module whose file depends on the platform.
            _ if at == 0 || sources[&module].contains(&format!("mod {step};")) => return None,
            _ => {
                let exports = used_paths(&sources[&module], r"pub\S* ");
                let export = exports.iter().find(|export| export.last() == Some(step));
                return export.map_or(Some(module.clone()), |it| resolve(sources, &module, it));
            }
        }
    }
    Some(module)
}

#[test]
fn a_module_imports_only_from_the_rows_above_its_own() {
    for (module, code) in
        sources().iter().filter(|(module, _)| !module.is_empty() && module[0] != "main")
    {
        let is_among = |names: &str| names.split(' ').any(|name| name == module[0]);
        let row = ROWS.iter().position(|row| is_among(row)).expect("every module has a row");
        let below =
            ROWS[row..].iter().flat_map(|row| row.split(' ')).filter(|name| *name != module[0]);
        let barred =
            FORBIDDEN.iter().filter(|rule| is_among(rule.0)).flat_map(|rule| rule.1.split(' '));
        let mut forbidden =
            below.map(|name| format!("crate::{name}")).chain(barred.map(String::from));
        assert_eq!(forbidden.find(|name| code.contains(name)), None, "in {module:?}");
    }
}

#[test]
fn no_files_import_one_another_in_a_circle() {
    let sources = sources();
    let imports = |(module, code): (&Module, &String)| {
        let targets =
            used_paths(code, "").into_iter().filter_map(|path| resolve(&sources, module, &path));
        (module.clone(), targets.filter(|target| target != module).collect())
    };
    let mut graph: BTreeMap<Module, BTreeSet<Module>> = sources.iter().map(imports).collect();
    // Only a circle, and what imports from it, outlasts the removal of files that import nothing left.
    while let Some(leaf) =
        graph.iter().find(|(_, targets)| targets.iter().all(|it| !graph.contains_key(it)))
    {
        graph.remove(&leaf.0.clone());
    }
    assert!(
        graph.is_empty(),
        "there is a circle among {:?}",
        Vec::from_iter(graph.keys().map(|it| it.join("/")))
    );
}
