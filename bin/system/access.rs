//! Gives a new file the access of the one that it replaces, on Unix.

use std::{
    fs::{File, Permissions},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt, fchown},
    path::Path,
};

/// Copies the owner, group, access list and mode. Says what this user could not keep, if anything.
pub fn copy_access(old: &File, (new, _): (&File, &Path), _: &Path) -> io::Result<Option<String>> {
    let (wanted, actual) = (old.metadata()?, new.metadata()?);
    // Apart, since any member may set the group, but only root the owner.
    let set = |is_right, user, group| if is_right { Ok(()) } else { fchown(new, user, group) };
    let group = set(actual.gid() == wanted.gid(), None, Some(wanted.gid()));
    let owner = set(actual.uid() == wanted.uid(), Some(wanted.uid()), None);
    copy_access_list(old, new)?;
    // Another group gets no more than everyone had. Last, as a change of owner clears some bits.
    let mode = wanted.mode() & if group.is_ok() { !0 } else { !0o070 | wanted.mode() << 3 };
    new.set_permissions(Permissions::from_mode(mode))?;
    Ok(group.and(owner).err().map(|cause| format!("cannot keep its owner or group: {cause}")))
}

/// With a list, a mode's group bits are the most that any entry gets, and without it they would all
/// go to the group. A list that the new file took from its folder goes too.
#[cfg(not(target_os = "macos"))]
fn copy_access_list(old: &File, new: &File) -> io::Result<()> {
    use rustix::{
        fs::{XattrFlags, fgetxattr, fremovexattr, fsetxattr},
        io::Errno,
    };

    // Linux's limit on an attribute.
    let mut list = vec![0; 64 << 10];
    for name in ["system.posix_acl_access", "system.nfs4_acl"] {
        match fgetxattr(old, name, &mut list[..]) {
            Ok(length) => fsetxattr(new, name, &list[..length], XattrFlags::empty())?,
            Err(Errno::NODATA) => match fremovexattr(new, name) {
                Err(Errno::NODATA) => {}
                removed => removed?,
            },
            Err(Errno::NOTSUP) => {}
            Err(cause) => return Err(cause.into()),
        }
    }
    Ok(())
}

#[cfg(target_os = "macos")]
fn copy_access_list(old: &File, new: &File) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    let (old, new) = (old.as_raw_fd(), new.as_raw_fd());
    // SAFETY: both descriptors are open, and the state may be null.
    match unsafe { libc::fcopyfile(old, new, std::ptr::null_mut(), libc::COPYFILE_ACL) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
