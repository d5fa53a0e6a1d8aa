//! Menus and drop-downs, and which controls need real input.

use atspi::{Role, State};

use super::actions::CLICKS;
use super::bus::{Bus, Node, Toolkit};
use crate::backend::{MAX_DEPTH, Route};
use crate::fault::{Fault, Result, optional};
use crate::model::Control;
use crate::select;

impl Bus {
    pub fn menu_item(&self, frame: &Node, path: &[String]) -> Result<Control> {
        let bar = self.walk(frame, false)?.into_iter().find(|control| control.is_a("menubar"));
        let bar = bar
            .ok_or_else(|| Fault::failed("the window has no menu bar. desktop_inspect shows what it has."))?;
        let mut node = Node::from_key(&bar.key);
        for wanted in path {
            let mut items = self.children(&node)?;
            // Qt puts a nameless menu between an item and the items under it.
            if let [only] = &items[..]
                && matches!(self.role(only)?, Role::PopupMenu | Role::Menu)
                && select::bare(&self.name(only)?) != select::bare(wanted)
            {
                items = self.children(only)?;
            }
            let named: Result<Vec<(String, Node)>> =
                items.into_iter().map(|item| Ok((self.name(&item)?, item))).collect();
            node = select::item(named?, wanted).map_err(|fault| {
                Fault::Failed(format!("{fault} desktop_inspect with `find` searches the menus."))
            })?;
            if self.describe(&node)?.is_disabled {
                return Err(Fault::Failed(format!("{wanted:?} is disabled.")));
            }
        }
        self.describe(&node)
    }

    /// The menus and lists around an item, the nearest first, and last whatever holds those.
    fn holders(&self, item: &Node) -> Result<Vec<(Node, Role)>> {
        let mut holders: Vec<(Node, Role)> = Vec::new();
        while holders.len() < MAX_DEPTH
            && holders.last().is_none_or(|(_, role)| matches!(role, Role::Menu | Role::List))
        {
            let parent = self.parent(holders.last().map_or(item, |(node, _)| node))?;
            let role = self.role(&parent)?;
            holders.push((parent, role));
        }
        Ok(holders)
    }

    pub fn route(&self, node: &Node) -> Result<Route> {
        let holder =
            || Ok::<_, Fault>(optional(self.holders(node))?.and_then(|mut all| all.pop()).map(|it| it.1));
        Ok(match (self.toolkit(node)?, self.role(node)?) {
            // GTK 3 answers nothing more while a modal dialog that an action opened is up.
            (Toolkit::Gtk3, Role::MenuItem) => match holder()? {
                Some(Role::ComboBox) => Route::Layers,
                Some(Role::MenuBar) => Route::Keys,
                _ => Route::Mouse,
            },
            (Toolkit::Gtk3, Role::Button) if self.actions(node)?.iter().any(|it| it == "click") => {
                Route::Mouse
            }
            // Qt's action does not open a button's menu.
            (Toolkit::Qt, Role::Button) if self.actions(node)?.iter().any(|it| it == "ShowMenu") => {
                Route::Mouse
            }
            // Qt's action marks an item, and does not choose it.
            (Toolkit::Qt, Role::ListItem) if holder()? == Some(Role::ComboBox) => Route::Keys,
            (Toolkit::Qt | Toolkit::Gtk4, Role::ListItem | Role::TableCell | Role::TreeItem) => Route::Mouse,
            _ => Route::Layers,
        })
    }

    pub fn reveal(&self, item: &Node) -> Result<()> {
        let holders = self.holders(item)?;
        let shows = |node: &Node, state: State| Ok(self.states(node)?.contains(state));
        for (at, (holder, role)) in holders.iter().enumerate().rev() {
            let inner = at.checked_sub(1).map_or(item, |at| &holders[at].0);
            let is_open = || match role {
                Role::Menu => shows(inner, State::Showing),
                Role::ComboBox => shows(holder, State::Expanded),
                _ => Ok(true),
            };
            if !is_open()? {
                self.do_action(holder, CLICKS)?;
                self.limit.comes_true(self.limit.patience / 10, is_open)?;
            }
        }
        if let Some((menu, Role::Menu)) = holders.first() {
            let index: i32 = self.ask(item, "Accessible.GetIndexInParent", &())?;
            self.order(menu, "Selection.SelectChild", &index)?;
        }
        Ok(())
    }
}
