//! Real Neovim, configured for vscode-json-language-server or yaml-language-server but for its command.

use std::process::Command;

use serde_json::json;
use support::site::Site;
use support::{program, project};

use crate::scene::{Scene, needs};

fn run(script: &str) {
    let (site, scene) = (Site::new(), Scene::new(&[("schema.json", &needs("first"))]));
    for name in ["doc.json", "package.json", ".git/HEAD"] {
        scene.files.write(name, "{}");
    }
    let server = scene.command(&[]);
    let words = [server.get_program()].into_iter().chain(server.get_args());
    let mut neovim = Command::new(program("nvim"));
    for (name, value) in server.get_envs() {
        match value {
            Some(value) => neovim.env(name, value),
            None => neovim.env_remove(name),
        };
    }
    let output = neovim
        .args(["--clean", "--headless", "-n", "-l"])
        .arg(project(script))
        .arg(json!(Vec::from_iter(words.map(|word| word.to_str()))).to_string())
        .arg(site.json("package", needs("downloaded")))
        .envs(["XDG_STATE_HOME", "XDG_CACHE_HOME"].map(|name| (name, scene.cache.path())))
        .current_dir(scene.files.path(""))
        .output()
        .unwrap();
    let shown = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !shown.contains("stack traceback"), "{shown}");
}

#[test]
#[ignore = "needs Neovim 0.12 on PATH"]
fn the_usual_jsonls_settings_work_and_schemas_reload() {
    run("tests/loading/jsonls.lua");
}

#[test]
#[ignore = "needs Neovim 0.12 on PATH"]
fn the_usual_yamlls_settings_work() {
    run("tests/loading/yamlls.lua");
}
