//! The rows of a constant table, however the table is written and looked into.

use crate::guards::MAX_WAYS;
use crate::scope::Scope;
use crate::term::{ABSENT, Kind, Place, Term};
use crate::value::Value;

const LOOKUPS: &[&str] = &["get", "getOrDefault", "get_key_value"];
const SEARCHES: &[&str] = &["index", "indexOf", "position", "findIndex", "binary_search"];

/// A key, its value, and where they are written.
pub(crate) type Row = (Value, Value, Place);

pub(crate) struct Tables<'s, 'a> {
    pub scope: &'s Scope<'a>,
}

impl<'a> Tables<'_, 'a> {
    /// The rows of the table that `term` looks something up in, and what it looks up.
    pub fn looked_up_by(&self, term: &'a Term) -> Option<(Vec<Row>, &'a Term)> {
        let is_comparison = |it: &Term| it.is_named(&["==", "equals", "equal", "deepEqual", "isclose"]);
        Some(match term.kind {
            Kind::Index | Kind::Call if term.kind == Kind::Index || term.is_named(LOOKUPS) => {
                let key = term.part(1);
                let search = self.scope.meaning(key).unwrap_or(key);
                match search.is_call_of(SEARCHES) {
                    true => (self.paired(search.part(0), term.part(0)), search.part(1)),
                    false => (self.rows(term.part(0), false), key),
                }
            }
            // A search through rows, for the one that equals the input.
            Kind::Loop | Kind::Call
                if term.kind == Kind::Loop || term.is_named(&["find", "filter", "find_map"]) =>
            {
                if !term.own().take(200).any(is_comparison) {
                    return None;
                }
                (self.searched(term), &ABSENT)
            }
            _ => return None,
        })
    }

    /// The rows that a search goes through, which may be kept in two lists.
    fn searched(&self, search: &'a Term) -> Vec<Row> {
        let is_list = |it: &&Term| {
            (it.is_variable() || it.kind == Kind::List) && matches!(self.scope.fold(it), Some(Value::List(_)))
        };
        let lists: Vec<&Term> = search.own().take(200).filter(is_list).collect();
        let Some(first) = lists.first() else { return Vec::new() };
        match lists.iter().find(|it| it.is_variable() && it.name != first.name) {
            Some(second) => self.paired(first, second),
            None => self.rows(first, true),
        }
    }

    fn definition(&self, table: &'a Term) -> &'a Term {
        let variable = self.scope.variable(table).filter(|_| table.is_variable());
        variable.and_then(|it| it.values.first().copied()).unwrap_or(table)
    }

    /// Keys and values that are kept in two lists.
    fn paired(&self, keys: &'a Term, values: &'a Term) -> Vec<Row> {
        let (Some(Value::List(keys)), Some(Value::List(items))) =
            (self.scope.fold(keys), self.scope.fold(values))
        else {
            return Vec::new();
        };
        keys.into_iter().zip(items).map(|(key, item)| (key, item, self.definition(values).place)).collect()
    }

    /// `is_searched` lets a plain list of tuples count, which an index would only pick a position of.
    pub fn rows(&self, table: &'a Term, is_searched: bool) -> Vec<Row> {
        let pair =
            |key: &Term, value: &Term| Some((self.scope.fold(key)?, self.scope.fold(value)?, key.place));
        let (mut list, mut is_built) = (self.definition(table), false);
        // Constructors and lazy cells only wrap the rows.
        while list.kind != Kind::List && !list.is_call_of(&["of", "ofEntries"]) {
            let inner = match list.kind {
                Kind::Call if list.name == "zip" => return self.paired(list.part(1), list.part(2)),
                Kind::Call if list.parts.len() == 1 => list.part(0),
                Kind::Call | Kind::Function | Kind::Return | Kind::Block => {
                    list.parts.last().unwrap_or(&ABSENT)
                }
                _ => break,
            };
            (list, is_built) = (inner, true);
        }
        let row = |row: &Term| match self.scope.fold(row)? {
            Value::Entry(key, value) => Some((*key, *value, row.place)),
            Value::List(mut cells)
                if cells.len() > 1 && (is_searched || is_built || list.kind == Kind::Call) =>
            {
                let value = cells.pop()?;
                Some((if cells.len() == 1 { cells.pop()? } else { Value::List(cells) }, value, row.place))
            }
            _ => None,
        };
        let mut rows: Vec<_> = match list.name.as_str() {
            "of" if list.part(0).name == "Map" => list
                .parts_from(1)
                .chunks_exact(2)
                .take(MAX_WAYS)
                .filter_map(|it| pair(&it[0], &it[1]))
                .collect(),
            _ => list.parts.iter().take(MAX_WAYS).filter_map(row).collect(),
        };
        let definition = self.definition(table);
        if rows.is_empty() && definition.kind == Kind::Call {
            // The rows are in a text that is parsed, or are put in as the table is made.
            if let Some(Value::List(items)) = self.scope.fold(definition) {
                let row = |item| {
                    if let Value::Entry(key, value) = item {
                        Some((*key, *value, definition.place))
                    } else {
                        None
                    }
                };
                rows.extend(items.into_iter().filter_map(row));
            }
            let puts =
                definition.all().take(10 * MAX_WAYS).filter(|it| it.is_call_of(&["put", "insert", "set"]));
            rows.extend(puts.filter_map(|it| pair(it.part(1), it.part(2))));
        }
        let entries = self.scope.variable(table).filter(|_| table.is_variable()).map(|it| &it.entries[..]);
        rows.extend(
            entries.unwrap_or_default().iter().take(MAX_WAYS).filter_map(|(key, value)| pair(key, value)),
        );
        rows
    }
}
