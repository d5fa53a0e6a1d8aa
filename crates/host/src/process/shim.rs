//! The `.cmd` files that npm installs in place of programs on Windows. `cmd.exe` reads their arguments as
//! commands and cannot carry a line break, so what one would start is started directly.

#[derive(Debug, PartialEq)]
pub(super) struct Shim<'a> {
    /// From the shim's own folder.
    pub target: &'a str,
    pub needs_node: bool,
}

/// None for any other batch file.
pub(super) fn read(text: &str) -> Option<Shim<'_>> {
    let last = text.lines().rfind(|line| !line.trim().is_empty())?;
    let (before, target) = last.trim_end().strip_suffix("%*")?.trim_end().rsplit_once("\"%dp0%\\")?;
    let target = target.strip_suffix('"').filter(|target| !target.contains(['"', '%']))?;
    let needs_node = before.trim_end().ends_with("\"%_prog%\"") && text.contains("SET \"_prog=node\"");
    (needs_node || (before.is_empty() && target.ends_with(".exe"))).then_some(Shim { target, needs_node })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shim_gives_its_script_or_its_program_and_other_batch_files_give_nothing() {
        let script = "SET \"_prog=node\"\r\n\r\ntitle %COMSPEC% & \"%_prog%\"  \"%dp0%\\a b\\c.js\" %*\r\n";
        assert_eq!(read(script), Some(Shim { target: "a b\\c.js", needs_node: true }));
        assert_eq!(read("\"%dp0%\\c.exe\"   %*\r\n"), Some(Shim { target: "c.exe", needs_node: false }));
        let with_flags = script.replace("%\"  ", "%\" --harmony ");
        for other in [&script.replace("=node", "=sh"), &with_flags, "echo %*", ""] {
            assert_eq!(read(other), None, "{other}");
        }
    }
}
