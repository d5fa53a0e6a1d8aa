//! Swift packages. Their tests are not named one by one, so the check's exit status is all that counts.

use crate::ecosystem::{Ecosystem, Folder, Names};

pub(super) struct Swift;

impl Ecosystem for Swift {
    fn names(&self) -> Names {
        Names {
            code: &["swift"],
            set_up: &["*.xctestplan", ".swiftlint.yml"],
            manifests: &["Package.swift"],
            set_up_words: &["test"],
            signs_of_test_runner: &["XCTest", "XCTestCase", "XCTestConfigurationFilePath"],
            ..Names::default()
        }
    }

    fn detect(&self, folder: &Folder) -> Option<String> {
        folder.mentions("Package.swift", ".testTarget").then(|| "swift test".into())
    }
}
