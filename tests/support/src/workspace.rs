//! A temporary folder of files, which a server can be started in.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::buffer::Buffer;
use super::client::Client;
use super::editing::pulling;

/// A folder that is deleted when this is dropped.
pub struct Workspace(TempDir);

impl Workspace {
    /// A folder with these files, each a relative path and a text.
    pub fn new(files: &[(&str, &str)]) -> Workspace {
        let workspace = Workspace(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| workspace.write(name, text));
        workspace
    }

    /// A copy of the files at any depth in `folder`.
    pub fn copy_of(folder: &Path) -> Workspace {
        let (workspace, mut paths) = (Workspace::new(&[]), vec![folder.to_owned()]);
        while let Some(path) = paths.pop() {
            match path.read_dir() {
                Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => {
                    let name = path.strip_prefix(folder).unwrap().to_str().unwrap();
                    workspace.write(name, fs::read(&path).unwrap());
                }
            }
        }
        workspace
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.path(name).display())
    }

    /// The relative path of a URI in the folder.
    pub fn name<'a>(&self, uri: &'a Value) -> &'a str {
        uri.as_str().unwrap().strip_prefix(&self.uri("")).unwrap()
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// The `initialize` parameters of a [`pulling`] editor that has this folder open.
    pub fn pulling(&self) -> Value {
        let mut params = pulling();
        params["workspaceFolders"] = json!([{"uri": self.uri(""), "name": "workspace"}]);
        params
    }

    /// Starts plimsoll with `flags`, for such an editor.
    pub fn start(&self, flags: &[&str]) -> Client {
        Client::start_as(flags, self.pulling())
    }

    /// Opens a file as it is on disk.
    pub fn open(&self, client: &Client, name: &str) -> Buffer {
        client.open(&self.uri(name), self.read(name))
    }
}
