//! The ignored folders that tools fill and can fill again. Saving every file that a build or an install
//! replaces there would slow each of them, so this is asked only of folders that prove what they are.

use std::collections::{BTreeSet, HashMap};

use crate::ignored::{self, Maker};
use crate::{Tree, Workspace, name};

/// A patch or one small package in `node_modules` is recorded. A whole install is not.
const MOST_INSTALLED_FILES: usize = 300;

#[derive(Default)]
pub(super) struct Generated {
    makers: HashMap<String, Option<Maker>>,
    /// How many paths have been announced in each folder of installed packages.
    counts: HashMap<String, usize>,
    touched: BTreeSet<String>,
}

pub(super) enum Treatment {
    Record,
    Skip,
    /// Skip it, and forget what was recorded in this folder, as half of an install must not be put back.
    GiveUp(String),
}

impl Generated {
    /// The outermost generated folder that `path` is or is in. One with files of `tree` in it is source.
    pub fn around<'p>(
        &mut self,
        workspace: &Workspace,
        tree: &Tree,
        path: &'p str,
    ) -> Option<(&'p str, Maker)> {
        name::parents(path).chain([path]).filter(|folder| !folder.is_empty()).find_map(|folder| {
            let find = || (!tree.holds(folder)).then(|| Maker::of(&workspace.path_of(folder))).flatten();
            let maker = match self.makers.get(folder) {
                Some(known) => *known,
                // The last name may be about to become a folder, or stop being one.
                None if folder == path => find(),
                None => *self.makers.entry(folder.into()).or_insert(find()),
            };
            Some((folder, maker?))
        })
    }

    pub fn treatment(&mut self, workspace: &Workspace, tree: &Tree, path: &str) -> Treatment {
        let (parent, file) = name::split(path);
        let found = self.around(workspace, tree, path);
        if ignored::shows_its_maker(file) && found.is_none() {
            self.makers.remove(parent);
        }
        let Some((folder, maker)) = found else { return Treatment::Record };
        self.touched.insert(folder.into());
        if maker == Maker::Build
            || name::parents(path).chain([path]).any(|it| ignored::is_cache(name::split(it).1))
        {
            return Treatment::Skip;
        }
        let count = self.counts.entry(folder.into()).or_default();
        *count += 1;
        match (*count).checked_sub(MOST_INSTALLED_FILES) {
            None => Treatment::Record,
            Some(0) => Treatment::GiveUp(folder.into()),
            Some(_) => Treatment::Skip,
        }
    }

    /// Notes that the generated folder `from` is about to be at `to`.
    pub fn will_move(&mut self, from: &str, to: &str) {
        self.makers.remove(to);
        self.touched.extend([from.into(), to.into()]);
    }

    /// Whether something was written in a generated folder that is, holds or is inside `path`.
    pub fn was_touched(&self, path: &str) -> bool {
        self.touched.iter().any(|folder| name::is_within(folder, path) || name::is_within(path, folder))
    }

    /// Whether `path` is in a generated folder that was written to.
    pub fn covers(&self, path: &str) -> bool {
        name::parents(path).chain([path]).any(|folder| self.touched.contains(folder))
    }
}
