//! Makes a table of rows that serialise to JSON objects.

use serde::Serialize;
use serde_json::{Map, Value};

use super::Table;

impl Table {
    /// A column for each field of `rows`. Nested fields are joined by `_`.
    pub(crate) fn of(rows: &[impl Serialize]) -> anyhow::Result<Table> {
        let mut flat = Vec::new();
        for row in rows {
            let mut cells = Map::new();
            flatten(String::new(), serde_json::to_value(row)?, &mut cells);
            flat.push(cells);
        }
        let mut table = Table::new(columns(&flat));
        for cells in flat {
            let cell = |name| cells.get(name).map(cell_text).unwrap_or_default();
            table.rows.push(table.columns.iter().map(cell).collect());
        }
        Ok(table)
    }
}

/// The fields of all rows, each after those that it follows in its own row.
fn columns(rows: &[Map<String, Value>]) -> Vec<&String> {
    let mut all: Vec<&String> = Vec::new();
    for cells in rows {
        let mut next = 0;
        for name in cells.keys() {
            let known = (next..all.len()).chain(0..next).find(|&index| all[index] == name);
            next = 1 + known.unwrap_or_else(|| {
                all.insert(next, name);
                next
            });
        }
    }
    // A null that stands where other rows have an object needs no column of its own.
    let has_parts = |name: &str| {
        all.iter().any(|other| other.strip_prefix(name).is_some_and(|rest| rest.starts_with('_')))
    };
    let has_values =
        |name: &str| rows.iter().any(|cells| cells.get(name).is_some_and(|cell| !cell.is_null()));
    all.iter().copied().filter(|name| !has_parts(name) || has_values(name)).collect()
}

fn flatten(name: String, value: Value, cells: &mut Map<String, Value>) {
    let Value::Object(fields) = value else {
        cells.insert(name, value);
        return;
    };
    for (field, value) in fields {
        flatten(if name.is_empty() { field } else { format!("{name}_{field}") }, value, cells);
    }
}

fn cell_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let words = |item: &Value| match item {
                Value::Array(words) => words.iter().map(cell_text).collect::<Vec<_>>().join(" "),
                _ => cell_text(item),
            };
            items.iter().map(words).collect::<Vec<_>>().join("; ")
        }
        _ => value.to_string(),
    }
}
