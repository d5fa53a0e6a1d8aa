//! A package against an outside signer.

use serde_json::json;

use super::COLLIE;
use super::library::{SKILL, amend, with_kit};
use crate::support::*;

/// Signs with a new key, by the steps in docs/library.md.
fn sign(project: &Project) {
    let signed = project.shell(&format!(
        "set -e
        openssl genpkey -algorithm ed25519 -out key.pem
        {COLLIE} library publisher-payload ../kit >payload
        openssl pkey -in key.pem -pubout -outform DER | openssl base64 -A; echo
        openssl pkeyutl -sign -rawin -inkey key.pem -in payload | openssl base64 -A"
    ));
    let (key, signature) = signed.stdout.split_once('\n').unwrap_or_else(|| panic!("{signed:?}"));
    let claim = json!({"algorithm": "ed25519", "key_id": "main", "public_key": key, "signature": signature});
    amend(project, |manifest| manifest["publisher_signature"] = claim);
}

#[test]
#[ignore = "needs openssl"]
fn a_package_signed_by_openssl_verifies_and_one_changed_byte_fails() {
    let project = with_kit();
    sign(&project);
    let trust = || project.ok("library validate ../kit")["trust"].clone();
    assert_eq!(trust(), "signature_verified_untrusted");
    project.ok("library install ../kit");
    project.refuses("library publisher-trust kit", "--yes");
    project.ok("library publisher-trust kit --yes");
    assert_eq!(trust(), "publisher_verified");
    assert_eq!(project.ok("library publishers")["publishers"][0]["key_id"], "main");
    project.refuses("library enable kit", "--yes");
    project.ok("library publisher-untrust local");
    assert_eq!(trust(), "signature_verified_untrusted");

    let skill = project.read(SKILL);
    project.write(SKILL, skill.replace("steps", "stepz"));
    project.refuses("library validate ../kit", "signature does not match");
    project.write(SKILL, skill);
    amend(&project, |manifest| manifest["version"] = "0.1.1".into());
    project.refuses("library install ../kit", "signature does not match");
    sign(&project);
    project.refuses("library install ../kit", "not signed by the same key");
}
