//! Tables of results, and their CSV form.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use inlab_runtime::did_you_mean;

use crate::files;

/// Rows of text under named columns.
///
/// In a table of results the columns before `status` are *dimensions*, which say what was run, and those
/// after it are *metrics*.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// The names of the columns.
    pub columns: Vec<String>,
    /// One cell per column. An empty cell means "does not apply".
    pub rows: Vec<Row>,
}

/// One row of a [`Table`].
pub type Row = Vec<String>;

/// What a spreadsheet takes for the start of a formula, and the apostrophe that prevents it.
const FORMULA_STARTS: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\''];

impl Table {
    /// A table without rows.
    pub fn new<S: Into<String>>(columns: impl IntoIterator<Item = S>) -> Table {
        Table { columns: columns.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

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

    /// The metric called `name` in a row whose status is `ok`. A failed point has no numbers.
    pub fn metric(&self, row: &Row, name: &str) -> Option<f64> {
        let is_ok = row.get(self.dimensions()).is_some_and(|status| status == "ok");
        number(&row[self.find(name)?]).filter(|_| is_ok)
    }

    /// Names the point in `row`, such as `fib, z14, inline.budget=100`.
    pub fn describe(&self, row: &[String]) -> String {
        let named = self.columns[..self.dimensions()].iter().zip(row);
        let part = |(column, cell): (&String, &String)| match column.as_str() {
            _ if cell.is_empty() => None,
            "config" if cell == "default" => None,
            "workload" | "target" | "config" => Some(cell.clone()),
            _ => Some(format!("{column}={cell}")),
        };
        named.filter_map(part).collect::<Vec<_>>().join(", ")
    }

    /// The table as CSV, in which no name can be taken for a formula.
    pub fn to_csv(&self) -> Vec<u8> {
        let as_text = |cell: &String| match cell.starts_with(FORMULA_STARTS) && number(cell).is_none() {
            true => format!("'{cell}"),
            false => cell.clone(),
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in std::iter::once(&self.columns).chain(&self.rows) {
            writer.write_record(row.iter().map(as_text)).expect("every row has one cell per column");
        }
        writer.into_inner().expect("a vector takes every write")
    }

    /// The table for a terminal, with aligned columns.
    pub fn to_text(&self) -> String {
        let lines = || std::iter::once(&self.columns).chain(&self.rows);
        let width = |column: usize| lines().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.columns.len()).map(width).collect();
        let line = |row: &Row| {
            let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
            cells.collect::<String>().trim_end().replace(char::is_control, " ") + "\n"
        };
        lines().map(line).collect()
    }

    /// Reads a table of results, also one that a spreadsheet has saved again.
    pub fn read(path: &Path) -> anyhow::Result<Table> {
        Table::parse(&files::read_text(path)?).with_context(|| path.display().to_string())
    }

    fn parse(text: &str) -> anyhow::Result<Table> {
        let is_preamble = |line: &&str| line.trim().is_empty() || line.starts_with("sep=");
        let header = text.lines().find(|line| !is_preamble(line)).context("the file is empty")?;
        let occurrences = |&delimiter: &u8| header.bytes().filter(|&byte| byte == delimiter).count();
        let delimiter = [b'\t', b';', b','].into_iter().max_by_key(occurrences).unwrap_or(b',');
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(delimiter).has_headers(false).flexible(true);

        let mut table = Table::default();
        for record in reader.from_reader(text.as_bytes()).into_records() {
            let record = record?;
            let line = record.position().map_or(0, csv::Position::line);
            let mut cells: Row = record.iter().map(undo_quoting).collect();
            while cells.pop_if(|cell| cell.is_empty()).is_some() {}
            if cells.is_empty() || (table.columns.is_empty() && cells[0].starts_with("sep=")) {
                continue;
            }
            if table.columns.is_empty() {
                table.columns = cells;
                ensure!(
                    table.find("status").is_some(),
                    "line {line}: no `status` column, so these are not results"
                );
            } else {
                table.push_cleaned(cells, delimiter == b';').with_context(|| format!("line {line}"))?;
            }
        }
        ensure!(!table.columns.is_empty(), "the file is empty");
        Ok(table)
    }

    fn push_cleaned(&mut self, mut cells: Row, decimal_comma: bool) -> anyhow::Result<()> {
        let (found, expected, status) = (cells.len(), self.columns.len(), self.dimensions());
        ensure!(found <= expected, "{found} cells under {expected} columns");
        cells.resize(expected, String::new());
        if !["ok", "wrong", "error", "limit"].contains(&cells[status].as_str()) {
            bail!("the status must be ok, wrong, error or limit, not `{}`", cells[status]);
        }
        for (index, (cell, column)) in cells.iter_mut().zip(&self.columns).enumerate() {
            let is_name = ["workload", "config", "target"].contains(&column.as_str());
            if matches!(cell.as_str(), "TRUE" | "FALSE") && !is_name {
                cell.make_ascii_lowercase();
            } else if let Some(plain) = plain_number(cell, decimal_comma).filter(|_| !is_name) {
                *cell = plain;
            } else if index > status && !cell.is_empty() {
                bail!("`{column}` must be a number, not `{cell}`");
            }
        }
        self.rows.push(cells);
        Ok(())
    }
}

fn undo_quoting(cell: &str) -> String {
    let cell = cell.trim_matches([' ', '\u{a0}']);
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_STARTS)).unwrap_or(cell).into()
}

/// A number without the separators that a spreadsheet puts between thousands, and with a decimal point.
fn plain_number(cell: &str, decimal_comma: bool) -> Option<String> {
    let (thousands, point) = if decimal_comma { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = cell.split_once(point).map_or((cell, None), |(whole, rest)| (whole, Some(rest)));
    let groups: Vec<&str> = whole.split([thousands, ' ', '\u{a0}', '\u{202f}']).collect();
    let is_grouped =
        !groups[0].starts_with('0') && groups[0].len() <= 3 && groups[1..].iter().all(|g| g.len() == 3);
    let whole = if is_grouped { groups.concat() } else { whole.into() };
    let plain = fraction.map_or(whole.clone(), |fraction| format!("{whole}.{fraction}"));
    number(&plain).map(|_| plain)
}

/// The finite number in a cell, if it holds one.
pub(crate) fn number(cell: &str) -> Option<f64> {
    cell.parse().ok().filter(|value: &f64| value.is_finite())
}

/// The cells of `row` in the given columns.
pub(crate) fn cells<'a>(row: &'a Row, columns: &[usize]) -> Vec<&'a str> {
    columns.iter().map(|&column| row[column].as_str()).collect()
}

/// Groups items by a key. Groups come in the order in which their keys first appear.
pub(crate) fn group_by<T, K: Hash + Eq + Clone>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut places = HashMap::new();
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let place = *places.entry(key(&item)).or_insert_with_key(|key: &K| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(item);
    }
    groups
}

/// The items without their repeats, in order.
pub(crate) fn distinct<T: Hash + Eq + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    group_by(items, T::clone).into_iter().map(|(item, _)| item).collect()
}

/// The geometric mean of positive numbers; `None` if there are none.
pub(crate) fn geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<f64> = values.into_iter().map(libm::log).collect();
    let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
    mean.is_finite().then(|| libm::exp(mean))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "workload,a.b,p,status,fuel,cycles\nfib,true,0.5,ok,1234567,\n";

    #[test]
    fn spreadsheets_do_not_change_a_table() {
        for saved in [
            "workload,a.b,p,status,fuel,cycles,,\nfib,TRUE,0.5,ok,\"1,234,567\",,,\n,,,,,,,\n",
            "sep=;\nworkload;a.b;p;status;fuel;cycles\nfib;TRUE;0,5;ok;1.234.567\n",
            "workload\ta.b\tp\tstatus\tfuel\tcycles\n fib \ttrue\t0.5\tok\t1 234 567\t\n",
        ] {
            assert_eq!(Table::parse(saved).unwrap().to_csv(), CLEAN.as_bytes(), "{saved}");
        }
    }

    #[test]
    fn a_damaged_cell_is_named() {
        let error = Table::parse(&CLEAN.replace("1234567", "#####")).unwrap_err();
        assert_eq!(format!("{error:#}"), "line 2: `fuel` must be a number, not `#####`");
    }

    #[test]
    fn names_are_never_formulas_and_read_back() {
        let mut table = Table::new(["workload", "n", "status"]);
        for name in ["=1+1", "@x", "-a", "'=b", "a,\"b\""] {
            table.rows.push(vec![name.into(), "-3".into(), "ok".into()]);
        }
        let csv = String::from_utf8(table.to_csv()).unwrap();
        assert!(csv.contains("\n'=1+1,-3,ok\n'@x,"), "{csv}");
        assert_eq!(Table::parse(&csv).unwrap(), table);
    }
}
