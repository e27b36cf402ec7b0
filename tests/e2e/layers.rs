//! The import rule of `docs/architecture.md`.

use std::fs;

use crate::support::{files_under, project};

const ROWS: [&[&str]; 7] =
    [&["limits"], &["text", "rpc"], &["lang"], &["store"], &["workspace"], &["lsp"], &["cli"]];

#[test]
fn a_module_imports_only_from_the_rows_above_its_own() {
    for (row, modules) in ROWS.iter().enumerate() {
        let below = ROWS[row + 1..].concat().into_iter().map(|module| format!("crate::{module}"));
        let mut forbidden = Vec::from_iter(below);
        if *modules == ["lang"] {
            forbidden.extend(["lsp_types", "std::fs", "crate::rpc"].map(String::from));
        }
        for path in
            modules.iter().flat_map(|module| files_under(&project("src").join(module), "rs"))
        {
            let code = fs::read_to_string(&path).unwrap();
            let found = forbidden.iter().find(|name| code.contains(*name));
            assert_eq!(found, None, "{}", path.display());
        }
    }
}
