//! Who may use a file: its owner, group and mode, and its extended attributes, where Linux keeps ACLs.

use std::fs::{File, Permissions};
use std::io;

use super::error::WriteError;

/// Attributes by name.
type Attributes = std::collections::BTreeMap<Vec<u8>, Vec<u8>>;

/// All that a replacement must take over from the file that it replaces.
#[derive(PartialEq, Eq)]
pub struct Access {
    pub permissions: Permissions,
    #[cfg(unix)]
    owner: (u32, u32),
    attributes: Attributes,
}

fn is_acl(name: &[u8]) -> bool {
    name.starts_with(b"system.")
}

impl Access {
    pub fn of(file: &File) -> io::Result<Access> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let metadata = file.metadata()?;
        Ok(Access {
            permissions: metadata.permissions(),
            #[cfg(unix)]
            owner: (metadata.uid(), metadata.gid()),
            attributes: xattr::read(file)?,
        })
    }

    /// Applies this access to a new file, which so far only this user can open.
    ///
    /// The order matters. An ACL or a mode opens the file to others, so they come last: after its
    /// group is right, and after the ACL that it inherited from its folder is gone.
    pub fn apply(&self, new: &File) -> Result<(), WriteError> {
        let initial = Access::of(new)?;
        #[cfg(unix)]
        if initial.owner != self.owner {
            let (user, group) = self.owner;
            std::os::unix::fs::fchown(new, Some(user), Some(group))
                .map_err(|_| WriteError::Owner)?;
        }
        let inherited = initial.attributes.keys().filter(|it| !self.attributes.contains_key(*it));
        let mut changes = Vec::from_iter(inherited.filter(|it| is_acl(it)).map(|it| (it, None)));
        let missing =
            self.attributes.iter().filter(|it| initial.attributes.get(it.0) != Some(it.1));
        changes.extend(missing.map(|(name, value)| (name, Some(value.as_slice()))));
        changes.sort_by_key(|(name, _)| is_acl(name));
        for (name, value) in changes {
            xattr::write(new, name, value).map_err(|error| WriteError::Attribute {
                name: String::from_utf8_lossy(name).into_owned(),
                cause: error.kind(),
            })?;
        }
        // Some file systems have one mode for all files, and refuse to set even that.
        if new.metadata()?.permissions() != self.permissions {
            new.set_permissions(self.permissions.clone())?;
        }
        Ok(())
    }
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
mod xattr {
    use std::fs::File;
    use std::io;

    use rustix::fs::{
        XattrFlags, fgetxattr, fgetxattr_query, flistxattr, flistxattr_query, fremovexattr,
        fsetxattr,
    };
    use rustix::io::Errno;

    use super::Attributes;

    /// The kernel computes these from the content, so the old ones would be wrong.
    const CHECKSUMS: [&[u8]; 2] = [b"security.ima", b"security.evm"];

    /// The bytes that `get` writes, of which there are `size`.
    fn fetch(
        size: Result<usize, Errno>,
        get: impl Fn(&mut [u8]) -> Result<usize, Errno>,
    ) -> Result<Vec<u8>, Errno> {
        let mut bytes = vec![0; size?];
        if !bytes.is_empty() {
            let len = get(&mut bytes)?;
            bytes.truncate(len);
        }
        Ok(bytes)
    }

    pub fn read(file: &File) -> io::Result<Attributes> {
        let names = match fetch(flistxattr_query(file), |buffer| flistxattr(file, buffer)) {
            Err(Errno::NOTSUP | Errno::NOSYS) => Vec::new(),
            names => names?,
        };
        let names = names.split(|&byte| byte == 0);
        let kept = names.filter(|name| !name.is_empty() && !CHECKSUMS.contains(name));
        let value =
            |name| fetch(fgetxattr_query(file, name), |buffer| fgetxattr(file, name, buffer));
        kept.map(|name| Ok((name.into(), value(name)?))).collect()
    }

    /// Sets an attribute, or with `None` removes it.
    pub fn write(file: &File, name: &[u8], value: Option<&[u8]>) -> io::Result<()> {
        Ok(match value {
            Some(value) => fsetxattr(file, name, value, XattrFlags::empty()),
            None => fremovexattr(file, name),
        }?)
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
mod xattr {
    use std::fs::File;
    use std::io;

    pub fn read(_: &File) -> io::Result<super::Attributes> {
        Ok(super::Attributes::new())
    }

    pub fn write(_: &File, _: &[u8], _: Option<&[u8]>) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn another_users_file_stays_theirs_or_is_refused() {
        let new = tempfile::tempfile().unwrap();
        let own = Access::of(&new).unwrap();
        let is_root = own.owner.0 == 0;
        let theirs = Access { owner: (own.owner.0 + 1, own.owner.1 + 1), ..own };
        let result = theirs.apply(&new);
        if is_root {
            assert!(result.is_ok() && Access::of(&new).unwrap() == theirs);
        } else {
            assert!(matches!(result, Err(WriteError::Owner)));
        }
    }
}
