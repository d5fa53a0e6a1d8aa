//! A package's files, on disk and in memory.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use collie_host::disk;
use ring::digest::{Digest, SHA256, digest};

const MAX_FILES: usize = 512;
const MAX_FILE_BYTES: usize = 32 << 20;
const MAX_TOTAL_BYTES: usize = 128 << 20;

pub(super) struct File {
    pub bytes: Vec<u8>,
    pub hash: Digest,
    is_executable: bool,
}

impl File {
    pub fn new(bytes: Vec<u8>, is_executable: bool) -> Self {
        Self { hash: digest(&SHA256, &bytes), bytes, is_executable }
    }
}

/// By path from the top of the package, with `/` between names.
pub(super) type Files = BTreeMap<String, File>;

pub(super) fn read(top: &Path) -> Result<Files, String> {
    let (mut files, mut total, mut folders) = (Files::new(), 0, vec![String::new()]);
    while let Some(folder) = folders.pop() {
        let entries = fs::read_dir(top.join(&folder)).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        for entry in entries.map_err(|error| format!("cannot list `{folder}` ({error})"))? {
            let name =
                entry.file_name().into_string().map_err(|name| format!("the name {name:?} is not UTF-8"))?;
            let path = format!("{folder}{name}");
            let unreadable = |error: io::Error| format!("cannot read `{path}` ({error})");
            match entry.file_type().map_err(unreadable)? {
                // A package is often a checkout. Its history is neither read nor installed.
                _ if path == ".git" => {}
                kind if kind.is_symlink() => {
                    return Err(format!("`{path}` is a symlink. Put the file itself there"));
                }
                kind if kind.is_dir() => folders.push(format!("{path}/")),
                kind if !kind.is_file() => return Err(format!("`{path}` is not an ordinary file")),
                _ => {
                    let file = read_file(&entry.path()).map_err(unreadable)?;
                    total += file.bytes.len();
                    if file.bytes.len() > MAX_FILE_BYTES
                        || total > MAX_TOTAL_BYTES
                        || files.len() == MAX_FILES
                    {
                        return Err(format!(
                            "`{path}` takes it over a limit: {MAX_FILES} files, 32 MiB each and 128 MiB in all"
                        ));
                    }
                    files.insert(path, file);
                }
            }
        }
    }
    Ok(files)
}

fn read_file(path: &Path) -> io::Result<File> {
    let (file, mut bytes) = (fs::File::open(path)?, Vec::new());
    let is_executable = disk::is_executable(&file.metadata()?);
    file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(File::new(bytes, is_executable))
}

pub(super) fn write(files: &Files, top: &Path) -> io::Result<()> {
    for (path, file) in files {
        let path = top.join(path);
        path.parent().map_or(Ok(()), collie_host::create_private_dir)?;
        let mut copy = disk::create_private(&path)?;
        if file.is_executable {
            disk::make_executable(&path)?;
        }
        copy.write_all(&file.bytes)?;
        copy.sync_all()?;
    }
    Ok(())
}
