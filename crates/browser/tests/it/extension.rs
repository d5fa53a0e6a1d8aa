use std::fs;
use std::io::Read;

use collie_browser::{Token, extension};
use collie_testkit::Home;
use serde_json::Value;

use crate::bridge::paths;

#[test]
fn the_zip_is_the_version_that_the_bridge_expects_and_holds_no_token() {
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(extension::zip().unwrap())).unwrap();
    assert!(archive.by_name("bridge.json").is_err());
    let mut manifest = String::new();
    archive.by_name("manifest.json").unwrap().read_to_string(&mut manifest).unwrap();
    let manifest: Value = serde_json::from_str(&manifest).unwrap();
    assert_eq!(manifest["version"], extension::VERSION);
    assert!(archive.by_name(manifest["background"]["service_worker"].as_str().unwrap()).is_ok());
}

#[test]
fn the_token_is_made_once_and_only_its_owner_can_read_it() {
    let home = Home::new();
    let paths = paths(&home);
    let token = Token::saved_or_new(&paths).unwrap();
    assert_eq!(Token::saved_or_new(&paths).unwrap().reveal(), token.reveal());
    let folder = extension::usual_folder(&paths);
    extension::write_connected(&folder, 1, &token).unwrap();
    for file in [paths.state.join("bridge-token"), folder.join("bridge.json")] {
        assert!(collie_host::disk::is_private(&file).unwrap());
    }
}

#[test]
fn an_empty_token_file_opens_nothing() {
    let home = Home::new();
    home.write(home.home().join(".collie/bridge-token"), "\n");
    assert!(Token::saved_or_new(&paths(&home)).is_err());
}

#[test]
fn the_extension_is_not_written_over_other_files() {
    let home = Home::new();
    home.write("manifest.json", "{}");
    assert!(extension::write_folder(&home.project()).is_err());
    assert_eq!(home.read("manifest.json"), "{}");
    let folder = home.project().join("new");
    extension::write_folder(&folder).unwrap();
    extension::write_folder(&folder).unwrap();
    assert!(fs::exists(folder.join("ui/popup.html")).unwrap());
}
