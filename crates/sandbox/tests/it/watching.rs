//! A watcher hears of each change before it is made.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use collie_protocol::{CommandWatcher, FileChange, Watcher};

use crate::{PathBuf, World, fs};

/// Sends a line for each change in the project, with what the file held, and a last one when the command has gone.
#[derive(Debug, Clone)]
struct Lines {
    root: PathBuf,
    lines: Sender<String>,
}

struct OneCommand(Lines);

impl Watcher for Lines {
    fn watch_command(&self) -> Box<dyn CommandWatcher> {
        Box::new(OneCommand(self.clone()))
    }
}

impl CommandWatcher for OneCommand {
    fn before(&mut self, change: &FileChange) -> io::Result<()> {
        let name = |path: &PathBuf| Some(path.strip_prefix(&self.0.root).ok()?.display().to_string());
        let line = match change {
            FileChange::Write(path) if path.ends_with("refused") => {
                return Err(io::Error::from_raw_os_error(28));
            }
            FileChange::Write(path) => name(path)
                .map(|name| format!("write {name}:{}", fs::read_to_string(path).unwrap_or_default())),
            FileChange::Mode(path) => name(path).map(|name| format!("mode {name}")),
            FileChange::Remove(path) => name(path).map(|name| format!("remove {name}")),
            FileChange::Move { from, to } => {
                name(from).zip(name(to)).map(|(from, to)| format!("move {from} {to}"))
            }
            FileChange::Link { to, .. } => name(to).map(|name| format!("link {name}")),
            FileChange::Unknown => Some("unknown".into()),
        };
        self.0.lines.send(line.unwrap_or_default()).unwrap();
        Ok(())
    }

    fn paused(&mut self) -> bool {
        false
    }
}

impl Drop for OneCommand {
    fn drop(&mut self) {
        let _ = self.0.lines.send("end".into());
    }
}

fn watched() -> (World, Receiver<String>) {
    assert!(collie_sandbox::can_watch(), "these tests need a kernel that lets a process watch its children");
    let (mut world, (lines, heard)) = (World::new(), channel());
    world.reach.watcher = Some(Arc::new(Lines { root: world.reach.root.clone(), lines }));
    (world, heard)
}

fn until_the_end(heard: &Receiver<String>) -> Vec<String> {
    let mut lines: Vec<String> = heard.iter().take_while(|line| line != "end").collect();
    lines.retain(|line| !line.is_empty());
    lines.dedup();
    lines
}

#[test]
fn each_kind_of_change_is_heard_before_it_happens_and_a_read_is_not() {
    let (world, heard) = watched();
    world.confine().allows("cat file; echo new > file; mkdir d; mv file d/moved; chmod 600 d/moved; rm -r d");
    assert_eq!(
        until_the_end(&heard),
        ["write file:plain", "write d:", "move file d/moved", "mode d/moved", "remove d/moved", "remove d"]
    );
}

#[test]
fn a_file_is_named_by_where_it_really_is() {
    let (world, heard) = watched();
    world.set_up("mkdir project/sub; ln -s ../project/file tmp/link; ln -s ../project/sub tmp/folder");
    world.confine().allows(
        "cd sub; echo -n 1 >> ../file; echo -n 2 >> $TMPDIR/link; echo > $TMPDIR/folder/new
         exec 7< ../file; echo -n 3 >> /dev/fd/7; rm $TMPDIR/link; echo > /dev/stderr",
    );
    let lines = ["write file:plain", "write file:plain1", "write sub/new:", "write file:plain12"];
    assert_eq!(until_the_end(&heard), lines);
}

#[test]
fn a_process_that_outlives_its_command_is_still_heard() {
    let (world, heard) = watched();
    world.confine().allows("(sleep 0.2; echo > late) > /dev/null 2>&1 &");
    assert_eq!(until_the_end(&heard), ["write late:"]);
}

#[test]
fn a_change_that_the_watcher_refuses_is_not_made() {
    let (world, _heard) = watched();
    let output = world.confine().run("echo > refused");
    assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"), "{output:?}");
    assert!(!world.reach.root.join("refused").exists());
}
