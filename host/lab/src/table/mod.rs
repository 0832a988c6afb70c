//! Tables of results, and their CSV form.

mod json;
mod markup;
mod numbers;
mod sheet;

use std::borrow::Cow;

use anyhow::Context;
use inlab_runtime::did_you_mean;
use serde::{Deserialize, Serialize};

pub(crate) use numbers::Content;
pub(crate) use sheet::Sheet;

/// Rows under named columns. By default a row is the text of each cell, and an empty cell means "does not apply".
///
/// In a [table of results](crate::ResultTable) the columns before `status` are *dimensions*, which say what was run,
/// and those after it are *metrics*.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table<R = Cells> {
    /// The names of the columns.
    pub columns: Vec<String>,
    /// The rows.
    pub rows: Vec<R>,
}

/// One cell of text for each column.
type Cells = Vec<String>;

/// What a spreadsheet takes for the start of a formula, and the apostrophe that prevents it.
const FORMULA_STARTS: [char; 9] = ['=', '+', '-', '@', ' ', '\t', '\n', '\r', '\''];

impl<R> Default for Table<R> {
    fn default() -> Self {
        Table { columns: Vec::new(), rows: Vec::new() }
    }
}

impl<R> Table<R> {
    /// The index of the column called `name`, if there is one.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }

    /// The index of the column called `name`, or an error that suggests another.
    pub fn column(&self, name: &str) -> anyhow::Result<usize> {
        self.find(name).with_context(|| {
            format!(
                "there is no column `{name}`{}",
                did_you_mean(name, self.columns.iter().map(String::as_str))
            )
        })
    }

    /// The number of dimensions, which is also the index of `status`.
    pub fn dimensions(&self) -> usize {
        self.find("status").unwrap_or(self.columns.len())
    }

    /// Names the point in `row`, such as `fib, z14, inline.budget=100`.
    pub fn describe(&self, row: &(impl AsRef<[String]> + ?Sized)) -> String {
        let named = self.columns[..self.dimensions()].iter().zip(row.as_ref());
        let part = |(column, cell): (&String, &String)| match column.as_str() {
            _ if cell.is_empty() => None,
            "config" if cell == "default" => None,
            "workload" | "target" | "config" => Some(cell.clone()),
            _ => Some(format!("{column}={cell}")),
        };
        named.filter_map(part).collect::<Vec<_>>().join(", ")
    }
}

impl Table {
    /// A table without rows.
    pub fn new<S: Into<String>>(columns: impl IntoIterator<Item = S>) -> Table {
        Table { columns: columns.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// The table as CSV, in which no name can be taken for a formula.
    pub fn to_csv(&self) -> Vec<u8> {
        fn as_text(cell: &str) -> Cow<'_, [u8]> {
            if cell.starts_with(FORMULA_STARTS) && number(cell).is_none() {
                format!("'{cell}").into_bytes().into()
            } else {
                cell.as_bytes().into()
            }
        }
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in std::iter::once(&self.columns).chain(&self.rows) {
            writer
                .write_record(row.iter().map(|cell| as_text(cell)))
                .expect("every row has one cell per column");
        }
        writer.into_inner().expect("a vector takes every write")
    }

    /// The table for a terminal, with aligned columns.
    pub fn to_text(&self) -> String {
        let lines = || std::iter::once(&self.columns).chain(&self.rows);
        let width = |column: usize| lines().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.columns.len()).map(width).collect();
        let line = |row: &Cells| {
            let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
            cells.collect::<String>().trim_end().replace(char::is_control, " ") + "\n"
        };
        lines().map(line).collect()
    }

    /// The table with its rows as columns. The first cell of each row becomes a heading.
    pub(crate) fn transposed(&self) -> Table {
        let lines = || std::iter::once(&self.columns).chain(&self.rows);
        let column = |at: usize| lines().map(|row| row[at].clone()).collect();
        Table { columns: column(0), rows: (1..self.columns.len()).map(column).collect() }
    }

    /// The same rows under `columns`, none of which may be repeated; `None` if it lacks one of them.
    pub(crate) fn with_columns(mut self, columns: &[String]) -> Option<Table> {
        if self.columns != columns {
            let places: Vec<usize> = columns.iter().map(|name| self.find(name)).collect::<Option<_>>()?;
            for row in &mut self.rows {
                *row = places.iter().map(|&place| std::mem::take(&mut row[place])).collect();
            }
            self.columns = columns.to_vec();
        }
        Some(self)
    }
}

/// The cell for a value that may not apply.
pub(crate) fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// The finite number in a cell, if it holds one.
pub(crate) fn number(cell: &str) -> Option<f64> {
    cell.parse().ok().filter(|value: &f64| value.is_finite())
}
