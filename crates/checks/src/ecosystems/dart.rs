//! Dart and Flutter. Their tests are not named one by one, so the check's exit status is all that counts.

use crate::ecosystem::{Ecosystem, Folder, Names};

pub(super) struct Dart;

impl Ecosystem for Dart {
    fn names(&self) -> Names {
        Names {
            code: &["dart"],
            test_folders: &["integration_test", "test_driver"],
            set_up: &["dart_test.yaml", "analysis_options.yaml"],
            manifests: &["pubspec.yaml"],
            set_up_words: &["dev_dependencies"],
            signs_of_test_runner: &["package:test", "package:flutter_test", "FLUTTER_TEST"],
            ..Names::default()
        }
    }

    fn detect(&self, folder: &Folder) -> Option<String> {
        let program = if folder.text("pubspec.yaml")?.contains("sdk: flutter") { "flutter" } else { "dart" };
        let has_tests = folder.files_below("test", 3).iter().any(|path| path.ends_with("_test.dart"));
        has_tests.then(|| format!("{program} test"))
    }
}
