use crate::*;

#[test]
fn a_protected_path_is_protected_however_it_is_spelt() {
    let world = World::new();
    for path in
        [r"HOME\.SSH\id", r"proj\..\home/.ssh\id", r"home\.ssh.\id", r"home\.ssh::$INDEX_ALLOCATION\id"]
    {
        assert_eq!(world.read(path), Is::Denied, "{path}");
    }
    assert_eq!(
        [r"PROJ\Src\a", r"proj\.GIT\config", r"proj-2\a"].map(|path| world.write(path)),
        [Is::Allowed, Is::Asked, Is::Asked]
    );
}

#[test]
fn devices_streams_and_other_names_for_the_disk_are_refused() {
    let world = World::new();
    let verbatim = format!(r"\\?\{}\proj\a", world.base.display());
    for path in [r"proj\nul", r"proj\COM1.txt", r"proj\a.txt:hidden", r"proj\.git.\config", "C:a", &verbatim]
    {
        assert_eq!(world.write(path), Is::Denied, "{path}");
    }
}

#[test]
fn git_bash_commands_are_read_with_windows_paths_and_programs() {
    let mut world = World::new();
    world.policy.confined = false;
    let base = format!("/{}", world.base.display().to_string().replace(':', "").replace('\\', "/"));
    world.commands_are(
        Is::Allowed,
        &[&format!("rm '{base}/proj/src/a'"), "rm -f src/*.o", "echo a >/tmp/a 2>/dev/null"],
    );
    world.commands_are(Is::Denied, &[&format!("RM.exe -r '{base}/proj-2'"), "rm -rf /c"]);
    world.commands_are(Is::Asked, &["cmd //c dir", "powershell.exe -c ls", "taskkill //im node.exe"]);
}

#[test]
#[ignore = "needs NTFS"]
fn a_junction_leads_out_of_the_workspace_and_not_round_the_rules() {
    let world = World::new();
    for (link, target) in [("out", "proj-2"), ("keys", r"home\.ssh")] {
        let mut mklink = std::process::Command::new("cmd");
        mklink.args(["/c", "mklink", "/j"]).arg(world.policy.root.join(link)).arg(world.base.join(target));
        assert!(mklink.status().unwrap().success());
    }
    assert_eq!((world.write(r"proj\out\a"), world.read(r"proj\keys\id")), (Is::Asked, Is::Denied));
}
