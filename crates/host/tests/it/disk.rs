use std::fs::{self, File, TryLockError};

use collie_host::disk::{self, Advisory, Positioned, Stamp};
use collie_host::{RealPath, create_private_dir, write_private};

#[test]
fn private_files_and_folders_keep_other_users_out_even_in_an_open_folder() {
    let folder = tempfile::tempdir().unwrap();
    let [made, written, opened] = ["a/b", "key", "log"].map(|name| folder.path().join(name));
    create_private_dir(&made).unwrap();
    fs::write(&written, "open to all").unwrap();
    write_private(&written, b"secret").unwrap();
    disk::open_private(&opened, File::options().append(true)).unwrap();
    for path in [made.parent().unwrap(), &made, &written, &opened] {
        assert!(disk::is_private(path).unwrap(), "{path:?}");
    }
    assert!(!disk::is_private(folder.path().ancestors().last().unwrap()).unwrap());
    assert_eq!(disk::create_private(&written).unwrap_err().kind(), std::io::ErrorKind::AlreadyExists);
}

#[test]
fn a_held_file_keeps_out_other_holders_but_not_readers() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let (first, second) = (File::create(&path).unwrap(), File::open(&path).unwrap());
    first.hold().unwrap();
    first.write_all_at(b"text", 0).unwrap();
    assert!(matches!(second.try_hold_shared(), Err(TryLockError::WouldBlock)));
    assert_eq!(fs::read(&path).unwrap(), b"text");
    first.hold_shared().unwrap();
    second.try_hold_shared().unwrap();
}

#[test]
fn a_stamp_follows_a_file_to_its_other_names() {
    let folder = tempfile::tempdir().unwrap();
    let [file, twin, other] = ["file", "twin", "other"].map(|name| folder.path().join(name));
    fs::write(&file, "abc").unwrap();
    fs::write(&other, "abc").unwrap();
    fs::hard_link(&file, &twin).unwrap();
    let [file, twin, other] = [file, twin, other].map(|path| Stamp::at(&path).unwrap());
    assert_eq!((file.inode, file.size, file.links), (twin.inode, 3, 2));
    assert_ne!(file.inode, other.inode);
    assert!(std::time::UNIX_EPOCH.elapsed().unwrap().as_secs().abs_diff(file.changed.0 as u64) < 3600);
}

#[test]
fn a_real_path_has_no_verbatim_prefix() {
    assert!(!std::env::temp_dir().real_path().unwrap().to_str().unwrap().starts_with(r"\\?"));
}
