//! Undoes what a spreadsheet does to numbers: decimal commas, marks between thousands, and exponents.
//!
//! `1,234` and `1.234` can each be read in two ways. The other numbers of the file say which is meant.

use anyhow::{Context, bail, ensure};

use super::{Sheet, number};
use crate::groups::distinct;

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    /// Whole numbers from 0, of which every digit matters.
    Counts,
    Numbers,
    /// Numbers, truth values or any other text.
    Values,
    /// Text that stays as it is.
    Names,
}

/// What stands before the fraction of a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mark {
    Point,
    Comma,
}

impl Sheet {
    /// Writes each number as inlab does. `contents` has an entry for each column.
    pub fn restore_numbers(&mut self, contents: &[Content]) -> anyhow::Result<()> {
        let mark = self.decimal_mark(contents);
        for (column, &content) in contents.iter().enumerate() {
            let mut changes = Vec::new();
            for (index, cell) in self.formatted_cells(column, content) {
                let place = || format!("line {}, `{}`", self.lines[index], self.table.columns[column]);
                let plain = self.restore(cell, content, mark).with_context(place)?;
                changes.extend((plain != cell).then_some((index, plain)));
            }
            if content != Content::Values || !self.would_merge(column, &changes) {
                changes.into_iter().for_each(|(index, plain)| self.table.rows[index][column] = plain);
            }
        }
        Ok(())
    }

    /// Whether `column` has only numbers that can be read as they stand.
    pub fn is_plain(&self, column: usize) -> bool {
        self.delimiter == b','
            && self.table.rows.iter().all(|row| row[column].is_empty() || number(&row[column]).is_some())
    }

    /// The cells that may need restoring, each with the number of its row.
    fn formatted_cells(&self, column: usize, content: Content) -> impl Iterator<Item = (usize, &str)> {
        let cells = self.table.rows.iter().map(move |row| row[column].as_str()).enumerate();
        cells.filter(move |(_, cell)| content != Content::Names && !is_digits(cell))
    }

    /// Whether values that were swept as different texts, such as `1.1` and `1.10`, would become one.
    fn would_merge(&self, column: usize, changes: &[(usize, String)]) -> bool {
        if changes.is_empty() {
            return false;
        }
        let mut cells: Vec<&String> = self.table.rows.iter().map(|row| &row[column]).collect();
        let before = distinct(&cells).len();
        changes.iter().for_each(|(index, plain)| cells[*index] = plain);
        distinct(cells).len() < before
    }

    /// In a file with commas between its cells, `1,2` as a program's argument is likelier a list than a number.
    fn may_be_list(&self, content: Content) -> bool {
        content == Content::Values && self.delimiter == b','
    }

    /// The mark of the cells that can be read in only one way, if there are any and they agree.
    fn decimal_mark(&self, contents: &[Content]) -> Option<Mark> {
        let telling = contents.iter().enumerate().filter(|&(_, &content)| !self.may_be_list(content));
        let marks = telling.flat_map(|(column, &content)| {
            self.formatted_cells(column, content).filter_map(move |(_, cell)| match readings(cell, content) {
                [Some(_), None] => Some(Mark::Point),
                [None, Some(_)] => Some(Mark::Comma),
                _ => None,
            })
        });
        match distinct(marks)[..] {
            [mark] => Some(mark),
            _ => None,
        }
    }

    fn restore(&self, cell: &str, content: Content, mark: Option<Mark>) -> anyhow::Result<String> {
        let plain = match (readings(cell, content), mark) {
            ([None, None], _) if content == Content::Values => {
                let truth = ["true", "false"].into_iter().find(|truth| truth.eq_ignore_ascii_case(cell));
                truth.unwrap_or(cell).into()
            }
            ([None, None], _) => {
                let expected = if content == Content::Counts { "a whole number" } else { "a number" };
                bail!("`{cell}` is not {expected}; correct the cell, or empty it")
            }
            ([None, Some(_)], None | Some(Mark::Point)) if self.may_be_list(content) => cell.into(),
            ([Some(only), None] | [None, Some(only)], _) => only,
            ([Some(point), Some(_)], Some(Mark::Point)) => point,
            ([Some(_), Some(comma)], Some(Mark::Comma)) => comma,
            ([Some(point), Some(comma)], None) => self.choose(cell, content, point, comma)?,
        };
        if let (Content::Counts, Some((mantissa, _))) = (content, cell.split_once(['e', 'E'])) {
            ensure!(
                mantissa.bytes().filter(u8::is_ascii_digit).count() >= plain.len(),
                "`{cell}` has lost its last digits; show the column without exponents, and save it again"
            );
        }
        Ok(plain)
    }

    /// Chooses between the readings of a cell when no other cell helps.
    fn choose(&self, cell: &str, content: Content, point: String, comma: String) -> anyhow::Result<String> {
        let has_comma = cell.contains(',');
        Ok(match self.delimiter {
            _ if point == comma => point,
            // A count has no fraction, so its mark stands between thousands.
            _ if content == Content::Counts && has_comma => point,
            _ if content == Content::Counts => comma,
            b',' => point,
            // Semicolons are chosen because the comma is taken.
            b';' if has_comma => comma,
            _ => bail!("`{cell}` may be {point} or {comma}; save the file with commas between its cells"),
        })
    }
}

/// Also true of an empty text.
fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The number in `cell` if it has a decimal point, and if it has a decimal comma.
fn readings(cell: &str, content: Content) -> [Option<String>; 2] {
    let fits = |plain: &String| content != Content::Counts || is_digits(plain);
    [('.', ','), (',', '.')].map(|(decimal, thousands)| read(cell, decimal, thousands).filter(fits))
}

fn read(cell: &str, decimal: char, thousands: char) -> Option<String> {
    let (sign, size) = cell.strip_prefix('-').map_or(("", cell), |size| ("-", size));
    let (mantissa, exponent) = size.split_at(size.find(['e', 'E']).unwrap_or(size.len()));
    let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
    let groups: Vec<&str> = whole.split([thousands, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let (first, rest) = groups.split_first()?;
    let is_grouped = !first.starts_with('0') && first.len() <= 3 && rest.iter().all(|group| group.len() == 3);
    let whole = groups.concat();
    if first.is_empty() || !(rest.is_empty() || is_grouped) || !is_digits(&whole) || !is_digits(fraction) {
        return None;
    }
    let plain = match fraction.trim_end_matches('0') {
        "" => format!("{sign}{whole}"),
        fraction => format!("{sign}{whole}.{fraction}"),
    };
    let value = number(&format!("{plain}{exponent}"))?;
    Some(if exponent.is_empty() { plain } else { value.to_string() })
}
