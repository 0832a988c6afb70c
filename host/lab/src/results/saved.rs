//! Reads a table of results back, also after a spreadsheet has moved its columns or added some.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use inlab_guest_ir::params::{Params, SetError};
use inlab_runtime::{Metrics, Status};

use super::row::{ResultTable, Row};
use super::{GROUP, NOISE};
use crate::experiment::is_argument;
use crate::files;
use crate::groups::distinct;
use crate::sweep::TIMING_METRICS;
use crate::table::{Content, Sheet, Table, number};

const FIRST_COLUMNS: [&str; 3] = ["workload", "target", "config"];

/// What a column is for, in the order in which the columns stand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// One of `FIRST_COLUMNS`.
    Name(usize),
    Variable,
    Host,
    Status,
    /// A metric, with its usual place among them.
    Count(usize),
    Timing(usize),
    /// A column that inlab did not write.
    Added,
    Group,
}

fn role(name: &str) -> Role {
    let is_variable =
        is_argument(name) || name.starts_with("policy.") || Params::default().get(name).is_some();
    match name {
        "status" => Role::Status,
        "host" => Role::Host,
        NOISE => Role::Count(usize::MAX),
        GROUP => Role::Group,
        _ if is_variable || name == "evaluation" => Role::Variable,
        _ => {
            let place = |names: &[&str]| names.iter().position(|&known| known == name);
            let count = Metrics::default().columns().iter().position(|(known, _)| known == name);
            let known = place(&FIRST_COLUMNS).map(Role::Name).or(count.map(Role::Count));
            known.or(place(&TIMING_METRICS).map(Role::Timing)).unwrap_or(Role::Added)
        }
    }
}

impl Role {
    fn content(self) -> Content {
        match self {
            Role::Name(_) | Role::Host | Role::Status | Role::Group => Content::Names,
            Role::Variable | Role::Added => Content::Values,
            Role::Count(_) => Content::Counts,
            Role::Timing(_) => Content::Numbers,
        }
    }
}

impl ResultTable {
    /// Reads a table of results, also one that a spreadsheet has saved again.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        Table::parse(&files::read_text(path)?).with_context(|| path.display().to_string())
    }

    /// Reads the text of such a file.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        Table::restored(text).map(Table::typed)
    }
}

impl Table {
    /// The results in a table that was [`Table::restored`].
    pub(super) fn typed(self) -> ResultTable {
        let dimensions = self.dimensions();
        let has_group = self.find(GROUP).is_some_and(|column| column > dimensions);
        let row =
            |cells| Row::of_cells(cells, dimensions, has_group).expect("the statuses have been checked");
        Table { columns: self.columns, rows: self.rows.into_iter().map(row).collect() }
    }

    /// The results in CSV text, with the columns and the cells that inlab gave them.
    pub(super) fn restored(text: &str) -> anyhow::Result<Table> {
        ensure!(!text.trim().is_empty(), "the file is empty");
        let sheet = Sheet::find(text, &["status"])?;
        let mut sheet = sheet.context("there is no `status` column, so these are not results")?;
        sheet.rename(|name| {
            let spellings = [name.to_owned(), name.to_lowercase().replace(' ', "_")];
            spellings.into_iter().find(|name| role(name) != Role::Added)
        })?;
        let mut roles: Vec<Role> = sheet.table.columns.iter().map(|name| role(name)).collect();
        check_statuses(&mut sheet)?;
        // To a program, the argument `1.10` is not `1.1`.
        let content = |at: usize| {
            if sheet.is_plain(at) && is_argument(&sheet.table.columns[at]) {
                Content::Names
            } else {
                roles[at].content()
            }
        };
        sheet.restore_numbers(&(0..roles.len()).map(content).collect::<Vec<_>>())?;
        check_variables(&sheet)?;
        tell_points_apart(&sheet, &mut roles)?;

        // Of the columns that are left, those with numbers can be plotted, and notes are dropped.
        let table = sheet.table;
        let is_numeric = |column: usize| {
            let mut filled = table.rows.iter().map(|row| &row[column]).filter(|cell| !cell.is_empty());
            filled.all(|cell| number(cell).is_some())
        };
        let mut kept: Vec<usize> = (0..roles.len()).collect();
        kept.retain(|&column| roles[column] != Role::Added || is_numeric(column));
        kept.sort_by_key(|&column| roles[column]);
        let columns: Vec<String> = kept.iter().map(|&column| table.columns[column].clone()).collect();
        Ok(table.with_columns(&columns).expect("they are its own columns"))
    }
}

fn check_statuses(sheet: &mut Sheet) -> anyhow::Result<()> {
    let column = sheet.table.column("status")?;
    for (row, line) in sheet.table.rows.iter_mut().zip(&sheet.lines) {
        let status = &mut row[column];
        ensure!(
            Status::ALL.iter().any(|known| known.name().eq_ignore_ascii_case(status)),
            "line {line}: the status must be ok, wrong, error or limit, not `{status}`; \
             remove the row if it holds totals, units or a note"
        );
        status.make_ascii_lowercase();
    }
    Ok(())
}

fn check_variables(sheet: &Sheet) -> anyhow::Result<()> {
    let mut params = Params::default();
    for (column, name) in
        sheet.table.columns.iter().enumerate().filter(|(_, name)| role(name) == Role::Variable)
    {
        for (row, line) in sheet.table.rows.iter().zip(&sheet.lines) {
            let cell = &row[column];
            let is_lost = cell.starts_with("###")
                || ["#N/A", "#DIV/0!", "#NAME?", "#NUM!", "#REF!", "#VALUE!"].contains(&&**cell);
            ensure!(!is_lost, "line {line}, `{name}`: `{cell}` is a spreadsheet's error; correct the cell");
            if let (false, Err(SetError::Expected(expected))) = (cell.is_empty(), params.set(name, cell)) {
                bail!("line {line}, `{name}`: `{cell}` is not {expected}; correct the cell");
            }
        }
    }
    Ok(())
}

/// Makes variables of the added columns without which two rows would be the same point, such as the machine's
/// name in tables that were pasted together. Rows that even those do not tell apart are refused.
fn tell_points_apart(sheet: &Sheet, roles: &mut [Role]) -> anyhow::Result<()> {
    fn cells<'a>(row: &'a [String], columns: &[usize]) -> Vec<&'a String> {
        columns.iter().map(|&column| &row[column]).collect()
    }
    let rows = &sheet.table.rows;
    let count = |columns: &[usize]| distinct(rows.iter().map(|row| cells(row, columns))).len();
    let mut dimensions: Vec<usize> =
        (0..roles.len()).filter(|&column| roles[column] < Role::Status).collect();
    let mut points = count(&dimensions);
    for (column, role) in roles.iter_mut().enumerate().filter(|(_, role)| **role >= Role::Added) {
        if points == rows.len() {
            break;
        }
        let with_it = count(&[&dimensions[..], &[column]].concat());
        if with_it > points {
            dimensions.push(column);
            (points, *role) = (with_it, Role::Variable);
        }
    }
    if points < rows.len() {
        let mut seen = HashMap::new();
        for (row, line) in rows.iter().zip(&sheet.lines) {
            if let Some(earlier) = seen.insert(cells(row, &dimensions), line) {
                bail!(
                    "lines {earlier} and {line} are the same point; \
                     remove one, or restore the column that told them apart"
                );
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "workload,opt.gvn,policy.p,status,fuel,cycles\nfib,true,0.5,ok,1234567,\n";

    #[test]
    fn spreadsheets_do_not_change_a_table() {
        for saved in [
            "workload,opt.gvn,policy.p,status,fuel,cycles,,\nfib,TRUE,0.50,ok,\"1,234,567\",,,\n,,,,,,,\n",
            "sep=;\nworkload;opt.gvn;policy.p;status;fuel;cycles\nfib;TRUE;0,5;ok;1.234.567\n",
            "workload\topt.gvn\tpolicy.p\tstatus\tfuel\tcycles\n fib \ttrue\t5E-01\tok\t1 234 567\t\n",
            "My results, by status\n\nWorkload;OPT.GVN;Policy.p;Status ;Fuel;Cycles\n\nfib;True;0.5;OK;1,234,567;",
            ",cycles,note,fuel,status,opt.gvn,policy.p,workload\n0,,good,1.234567E+06,ok,true,0.5,fib\n",
            "workload,opt.gvn,policy.p,status,fuel,cycles\nfib,true,\"0,500\",ok,\"1.234.567,000\",\n",
        ] {
            assert_eq!(
                String::from_utf8(Table::parse(saved).unwrap().cells().to_csv()).unwrap(),
                CLEAN,
                "{saved}"
            );
        }
    }

    #[test]
    fn the_other_cells_say_what_a_mark_means() {
        let read = |rows: &str| {
            let table = Table::parse(&format!("policy.p\tstatus\tfuel\n{rows}\n"));
            table.map_or_else(|error| format!("{error:#}"), |table| table.cells().rows[0].join(" "))
        };
        assert_eq!(read("1.125\tok\t1.234"), "1125 ok 1234");
        assert_eq!(read("1.125\tok\t1,234"), "1.125 ok 1234");
        assert_eq!(read("1,125\tok\t7\n0,5\tok\t7"), "1.125 ok 7");
        assert!(read("1.125\tok\t7").starts_with("line 2, `policy.p`: `1.125` may be 1.125 or 1125"));
    }

    #[test]
    fn what_cannot_be_restored_is_named() {
        for (right, wrong, message) in [
            ("1234567", "#####", "line 2, `fuel`: `#####` is not a whole number"),
            ("1234567", "1.23E+06", "line 2, `fuel`: `1.23E+06` has lost its last digits"),
            ("1234567", "1,234,567", "line 2: 8 cells under 6 columns"),
            ("567,\n", "", "line 2: the file ends in the middle"),
            ("\nfib,true,0.5", "\n\n\nfib,true,5-Jan", "line 4, `policy.p`: `5-Jan` is not a number"),
            ("567,\n", "567,\nTotal,,,,1234567,\n", "line 3: the status must be"),
            ("567,\n", "567,\nfib,true,0.5,ok,1,\n", "lines 2 and 3 are the same point"),
            ("0.5", "#REF!", "line 2, `policy.p`: `#REF!` is a spreadsheet's error"),
            ("cycles", "Fuel", "two columns are called `fuel`"),
            ("status", "state", "there is no `status` column"),
        ] {
            let error = format!("{:#}", Table::parse(&CLEAN.replace(right, wrong)).unwrap_err());
            assert!(error.starts_with(message), "{error}");
        }
    }

    #[test]
    fn an_added_column_is_a_variable_or_a_metric_as_its_cells_show() {
        let table = Table::parse("workload,status,fuel,Machine,Ratio\na,ok,1,x,0.5\na,ok,2,y,0.7\n").unwrap();
        assert_eq!(table.columns, ["workload", "Machine", "status", "fuel", "Ratio"]);
    }

    #[test]
    fn names_are_never_formulas_and_read_back() {
        let mut table = Table::new(["workload", "arg.N", "status"]);
        let names = ["=1+1", "@x", "-a", "'=b", "a,\"b\"", " =1", "TRUE", "1,000", "é\n;"];
        for (name, value) in names.into_iter().zip(["-3", "1,2", "1.1", "1.10", "007"].iter().cycle()) {
            table.rows.push(vec![name.into(), value.to_string(), "ok".into()]);
        }
        let csv = String::from_utf8(table.to_csv()).unwrap();
        assert!(csv.contains("\n'=1+1,-3,ok\n'@x,") && csv.contains("\n' =1,"), "{csv}");
        assert_eq!(Table::parse(&csv).unwrap().cells(), table);
    }
}
