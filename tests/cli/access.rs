//! `fmt` leaves a file open to exactly those who could use it before.

#![cfg(target_os = "linux")]

use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{XattrFlags, getxattr, setxattr};

use support::Workspace;

use crate::run::run;

const ACL: &str = "system.posix_acl_access";

/// `u::rw,u:1234:rw,g::---,m::rw,o::---`, as Linux stores it: a version, then tags, rights and ids.
fn acl() -> Vec<u8> {
    let entries = [(1u16, 6u16, !0u32), (2, 6, 1234), (4, 0, !0), (16, 6, !0), (32, 0, !0)];
    let entries = entries.map(|(tag, rights, id)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    });
    [2u32.to_le_bytes().into(), entries.concat()].concat()
}

fn set(path: &Path, name: &str, value: &[u8]) {
    setxattr(path, name, value, XattrFlags::empty())
        .expect("the temporary folder's file system has ACLs and extended attributes");
}

fn get(path: &Path, name: &str) -> Option<Vec<u8>> {
    let mut value = [0; 256];
    getxattr(path, name, &mut value[..]).ok().map(|len| value[..len].into())
}

#[test]
fn acls_and_attributes_are_kept_and_none_is_inherited() {
    let lines = "[ 1 ]\n".repeat(999);
    let folder =
        Workspace::new(&[("a.json", "[1]"), ("streamed.jsonl", &lines), ("plain.json", "[1]")]);
    let marked = ["a.json", "streamed.jsonl"].map(|name| folder.path(name));
    for path in &marked {
        set(path, ACL, &acl());
        set(path, "user.note", b"kept");
    }
    let plain = folder.path("plain.json");
    set_permissions(&plain, Permissions::from_mode(0o640)).unwrap();
    set(&folder.path(""), "system.posix_acl_default", &acl());

    let ran = run(&folder, "fmt --max-document-bytes 1KiB").exits(0);
    assert!(ran.err.starts_with("3 files formatted"), "{ran:?}");
    for path in &marked {
        assert_eq!([get(path, ACL), get(path, "user.note")], [Some(acl()), Some(b"kept".into())]);
    }
    assert_eq!((get(&plain, ACL), plain.metadata().unwrap().mode() & 0o777), (None, 0o640));
}
