//! Where the toolchains that stay readable keep their settings, so that the credentials in them can be masked.

use std::path::{Path, PathBuf};

use super::lists;

/// The open files and folders in `home`, and in its folders of settings. `config_home` is `XDG_CONFIG_HOME`.
pub fn places_of_settings(home: &Path, config_home: Option<&Path>) -> Vec<PathBuf> {
    let usual = lists::APPLICATION_FOLDERS.iter().filter(|name| !name.to_lowercase().contains("cache"));
    let bases = usual.map(|name| home.join(name)).chain(config_home.map(Path::to_path_buf));
    let mut places: Vec<PathBuf> = lists::TOOLCHAINS.split_whitespace().map(|name| home.join(name)).collect();
    for base in bases.filter(|base| base.is_dir()) {
        places.extend(lists::APPLICATIONS.split_whitespace().map(|name| base.join(name)));
    }
    places
}
