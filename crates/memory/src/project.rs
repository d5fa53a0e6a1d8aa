//! Which project a folder is. A project is known by several marks, since each can change: a repository gets
//! its first commit, that commit is amended, the remote moves.

use rusqlite::{Connection, OptionalExtension, TransactionBehavior};

pub struct Project {
    /// Names this copy of the project, and costs nothing to find.
    pub here: String,
    /// Names the folder as it was before it became a repository.
    pub formerly: Option<String>,
    /// Finds the marks that other copies share, the surest first. It may have to run git.
    pub shared: Box<dyn FnOnce() -> Vec<String> + Send>,
}

impl Project {
    /// Its number. Unless `is_thorough`, a copy that is already tied to a shared mark is not looked into.
    pub(crate) fn identify(self, db: &mut Connection, is_thorough: bool) -> rusqlite::Result<i64> {
        if let Some(project) = marked(db, &self.here)?.filter(|_| !is_thorough) {
            let marks: i64 =
                db.query_row("SELECT count(*) FROM marks WHERE project = ?", [project], |row| row.get(0))?;
            if marks > 1 {
                return Ok(project);
            }
        }
        let marks = [vec![self.here], (self.shared)()].concat();
        let db = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let known = marks.iter().chain(&self.formerly).find_map(|mark| marked(&db, mark).transpose());
        let project = known.unwrap_or_else(|| {
            db.query_row("SELECT coalesce(max(project), 0) + 1 FROM marks", [], |row| row.get(0))
        })?;
        for mark in &marks {
            db.execute("INSERT OR IGNORE INTO marks VALUES (?, ?)", (mark, project))?;
        }
        // Another repository may come to stand in this folder.
        db.execute("DELETE FROM marks WHERE mark = ? AND project = ?", (&self.formerly, project))?;
        db.commit().map(|()| project)
    }
}

fn marked(db: &Connection, mark: &str) -> rusqlite::Result<Option<i64>> {
    db.query_row("SELECT project FROM marks WHERE mark = ?", [mark], |row| row.get(0)).optional()
}
