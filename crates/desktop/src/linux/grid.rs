//! Tables too large to walk. A spreadsheet has billions of cells, and makes an object for one only when asked.

use super::bus::{Bus, Node, Reference};
use super::tree::{MAX_CHILDREN, SCREEN_COORDINATES};
use crate::fault::{Result, optional};
use crate::model::Control;

/// More than a large screen shows.
const MAX_ROWS: i32 = 100;
const MAX_COLUMNS: i32 = 40;

/// The row and column of an address such as B7, both from 0.
fn place(address: &str) -> Option<(i32, i32)> {
    let address = address.trim().to_ascii_uppercase();
    let (letters, digits) = address.split_at(address.find(|it: char| !it.is_ascii_uppercase())?);
    let row = digits.parse::<i32>().ok().filter(|row| *row > 0 && (1..=3).contains(&letters.len()))?;
    Some((row - 1, letters.bytes().fold(0, |column, it| column * 26 + i32::from(it - b'A') + 1) - 1))
}

fn cell_key(table: &Node, (row, column): (i32, i32)) -> String {
    format!("{}#{row},{column}", table.key())
}

impl Bus {
    /// A sheet's cell is known by its place, since its object does not last.
    pub fn node(&self, key: &str) -> Result<Node> {
        let cell = key.split_once('#').and_then(|(table, place)| {
            let (row, column) = place.split_once(',')?;
            Some((table, (row.parse().ok()?, column.parse().ok()?)))
        });
        cell.map_or(Ok(Node::from_key(key)), |(table, place)| self.cell_at(&Node::from_key(table), place))
    }

    pub fn control(&self, key: &str) -> Result<Control> {
        Ok(Control { key: key.into(), ..self.describe(&self.node(key)?)? })
    }

    pub fn cell_at(&self, table: &Node, place: (i32, i32)) -> Result<Node> {
        Ok(self.ask::<(Reference,)>(table, "Table.GetAccessibleAt", &place)?.0.into())
    }

    pub fn cell(&self, sheet: &Node, address: &str) -> Result<Option<Control>> {
        place(address).map_or(Ok(None), |place| optional(self.control(&cell_key(sheet, place))))
    }

    /// Of a sheet, only those that are filled. Its value then says which cells are in view.
    pub fn cells_in_view(&self, table: &Node, control: &mut Control) -> Result<Vec<Control>> {
        let (rows, columns): (i32, i32) =
            (self.get(table, "Table.NRows")?, self.get(table, "Table.NColumns")?);
        let (rect, is_sheet) = (self.extents(table)?, control.is_grid());
        let at_point = |x: i32, y: i32| -> Result<(i32, i32)> {
            let (cell,): (Reference,) =
                self.ask(table, "Component.GetAccessibleAtPoint", &(x, y, SCREEN_COORDINATES))?;
            let cell = cell.into();
            // A sheet has more cells than an index can count.
            if let Some(place) = place(&self.name(&cell)?).filter(|_| is_sheet) {
                return Ok(place);
            }
            let index: i32 = self.ask(&cell, "Accessible.GetIndexInParent", &())?;
            Ok((
                self.ask(table, "Table.GetRowAtIndex", &index)?,
                self.ask(table, "Table.GetColumnAtIndex", &index)?,
            ))
        };
        // Headers and scroll bars may lie over the corners.
        let corner = |x: i32, y: i32, inwards: i32| -> Result<Option<(i32, i32)>> {
            for margin in [2, 20, 40].map(|margin| margin * inwards) {
                let place = optional(at_point(x.saturating_add(margin), y.saturating_add(margin)))?;
                if place.is_some_and(|(row, column)| row >= 0 && column >= 0) {
                    return Ok(place);
                }
            }
            Ok(None)
        };
        let (top, left) = corner(rect.x, rect.y, 1)?.unwrap_or_default();
        let (bottom, right) = corner(rect.right(), rect.bottom(), -1)?.unwrap_or((rows - 1, columns - 1));
        let (bottom, right) =
            (bottom.min(top.saturating_add(MAX_ROWS)), right.min(left.saturating_add(MAX_COLUMNS)));
        let mut cells = Vec::new();
        for place in (top..=bottom).flat_map(|row| (left..=right).map(move |column| (row, column))) {
            let cell = self.cell_at(table, place)?;
            if !is_sheet && cells.len() < MAX_CHILDREN as usize {
                cells.push(self.describe(&cell)?);
            } else if is_sheet && self.get::<i32>(&cell, "Text.CharacterCount")? > 0 {
                cells.push(Control { key: cell_key(table, place), ..self.describe(&cell)? });
            }
        }
        let name = |place| self.name(&self.cell_at(table, place)?);
        control.value = match is_sheet {
            true => format!("{} to {} in view", name((top, left))?, name((bottom, right))?),
            false => format!("{rows} rows, listed from row {}", top + 1),
        };
        Ok(cells)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_address_gives_a_row_and_a_column() {
        let places = ["A1", "b7", "AA10", "A0", "7", "Name", "Total1", "é1"].map(super::place);
        assert_eq!(places, [Some((0, 0)), Some((6, 1)), Some((9, 26)), None, None, None, None, None]);
    }
}
