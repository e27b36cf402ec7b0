//! The import rule of `docs/architecture.md`.

use std::fs;

use crate::support::{files_under, project};

const ROWS: [&[&str]; 7] = [
    &["limits"],
    &["text", "rpc"],
    &["lang"],
    &["store"],
    &["workspace"],
    &["lsp", "mcp", "guard"],
    &["cli"],
];

#[test]
fn a_module_imports_only_from_the_rows_above_its_own() {
    for (row, module) in
        ROWS.iter().enumerate().flat_map(|(row, modules)| modules.iter().map(move |m| (row, m)))
    {
        // The front ends share a row, and never import one another.
        let from = if ROWS[row].contains(&"lsp") { row } else { row + 1 };
        let others = ROWS[from..].concat().into_iter().filter(|other| other != module);
        let mut forbidden = Vec::from_iter(others.map(|other| format!("crate::{other}")));
        if *module == "lang" {
            forbidden.extend(["lsp_types", "std::fs", "crate::rpc"].map(String::from));
        }
        if *module != "mcp" {
            forbidden.extend(["tokio", "rmcp", "hyper::"].map(String::from));
        }
        for path in files_under(&project("src").join(module), "rs") {
            let code = fs::read_to_string(&path).unwrap();
            let found = forbidden.iter().find(|name| code.contains(*name));
            assert_eq!(found, None, "{}", path.display());
        }
    }
}
