//! Yarn's Plug'n'Play map names the archives in Yarn's global cache by paths from the project. A link would not
//! do for those, as Yarn resolves it and then no longer knows the file. So a copy's map is rewritten.

use std::path::{Component, Path, PathBuf};
use std::{fs, io, iter};

use collie_host::disk::normalize;
use collie_host::disk::slashed;

const FIELD: &str = "\"packageLocation\": \"";
/// `FOLDER/__virtual__/NAME/DEPTH/REST` stands for `REST` in the folder `DEPTH` levels above `FOLDER`.
const VIRTUAL: &str = "/__virtual__/";

pub(super) fn is_map(path: &Path) -> bool {
    [".pnp.cjs", ".pnp.js", ".pnp.data.json"].iter().any(|name| path.ends_with(name))
}

/// If `original` is such a map, points the locations outside the project in its fresh `copy` at the same places
/// again.
pub fn repoint_package_map(original: &Path, copy: &Path, project: &Path) -> io::Result<()> {
    if !is_map(original) {
        return Ok(());
    }
    let (Some(from), Some(to), Ok(text)) = (original.parent(), copy.parent(), fs::read_to_string(copy))
    else {
        return Ok(());
    };
    let mut parts = text.split(FIELD);
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (location, rest) = part.split_at(part.find('"').unwrap_or(0));
        let moved = moved(location, from, to, project);
        result.extend([FIELD, moved.as_deref().unwrap_or(location), rest]);
    }
    fs::write(copy, result)
}

/// `None` for a location inside the project, which is right as it is.
fn moved(location: &str, from: &Path, to: &Path, project: &Path) -> Option<String> {
    let outside = |path: PathBuf| Some(normalize(&path)).filter(|path| !path.starts_with(project));
    let Some((folder, rest)) = location.split_once(VIRTUAL) else {
        let (depth, rest) = way(to, &outside(from.join(location))?);
        return Some(format!("{}{rest}/", "../".repeat(depth)));
    };
    let (name, rest) = rest.split_once('/')?;
    let (depth, rest) = rest.split_once('/')?;
    let above: PathBuf = iter::repeat_n(Component::ParentDir, depth.parse::<u8>().ok()?.into()).collect();
    let (depth, rest) =
        way(&normalize(&to.join(folder)), &outside(from.join(folder).join(above).join(rest))?);
    Some(format!("{folder}{VIRTUAL}{name}/{depth}/{rest}/"))
}

/// How many levels to go up from `start`, and where to go from there, to reach `target`.
fn way(start: &Path, target: &Path) -> (usize, String) {
    let shared = start.components().zip(target.components()).take_while(|(a, b)| a == b).count();
    (start.components().count() - shared, slashed(&target.components().skip(shared).collect::<PathBuf>()))
}
