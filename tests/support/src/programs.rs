//! Finding the programs and the data that tests run. Whatever is missing is a panic, never a skip.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Where a conda environment's `code-server` keeps VS Code's JSON server.
const PEER_SCRIPT: &str = "share/code-server/lib/vscode/extensions/json-language-features/\
                           server/dist/node/jsonServerMain.js";

/// The `plimsoll` program that Cargo built along with the running test or benchmark.
///
/// Cargo gives its path to the package's own targets when they compile, but not to a dependency
/// such as this crate. Recent versions also give it at run time. Otherwise it is found from the
/// running program, which is in the `deps` folder beside it in every profile.
pub(crate) fn binary() -> PathBuf {
    let path = env::var_os("CARGO_BIN_EXE_plimsoll").map(PathBuf::from).unwrap_or_else(|| {
        let running = env::current_exe().expect("the running program has a path");
        let deps = running.parent().expect("the running program is in a folder");
        deps.with_file_name(format!("plimsoll{}", env::consts::EXE_SUFFIX))
    });
    assert!(path.is_file(), "{} is missing: run this through Cargo", path.display());
    path
}

/// The environment that keeps our program off the network, and out of the user's cache. Its cache
/// is the target directory's `tmp` folder.
pub fn isolated() -> [(&'static str, OsString); 2] {
    let cache = binary().parent().expect("the program is in a folder").with_file_name("tmp");
    [("PLIMSOLL_OFFLINE", "1".into()), ("PLIMSOLL_CACHE_DIR", cache.into())]
}

/// The command that starts our server with `flags`.
pub fn plimsoll(flags: &[&str]) -> Command {
    let mut command = Command::new(binary());
    command.arg("--stdio").args(flags).envs(isolated());
    command
}

/// The same program, started by a shell that runs `script` first, such as a `ulimit`.
pub fn after_shell(script: &str, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("{script} && exec \"$0\" \"$@\""));
    shell.arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    shell
}

/// The command that starts VS Code's JSON server.
///
/// `PLIMSOLL_PEER` names its `jsonServerMain.js`, to be run by the `node` on `PATH`. Without it, the
/// server is the one inside the conda-forge `code-server` on `PATH`.
pub fn peer() -> Command {
    let (node, script) = match env::var_os("PLIMSOLL_PEER") {
        Some(script) => (program("node"), script.into()),
        None => {
            let bin = program("code-server").with_file_name("");
            (bin.join("node"), bin.join("..").join(PEER_SCRIPT))
        }
    };
    assert!(script.is_file(), "{} is missing: set PLIMSOLL_PEER", script.display());
    let mut command = Command::new(node);
    command.arg(script).arg("--stdio");
    command
}

/// The real path of a program on `PATH`.
pub fn program(name: &str) -> PathBuf {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .find_map(|folder| folder.join(name).canonicalize().ok())
        .unwrap_or_else(|| panic!("{name} is not on PATH: .ci/run shows how to install it"))
}

/// A path in the checkout.
pub fn project(path: &str) -> PathBuf {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    checkout.expect("this crate is in tests/support").join(path)
}

/// A path in the folder of public test data, `../shared`.
pub fn shared(path: &str) -> PathBuf {
    let path = project("../shared").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// The files with `extension` at any depth in a folder, sorted. There must be some.
pub fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|it| it == extension) {
                files.push(path);
            }
        }
    }
    assert!(!files.is_empty(), "{} holds no .{extension} file", folder.display());
    files.sort();
    files
}
