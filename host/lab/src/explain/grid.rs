//! Aligned text that fits a given width.
//!
//! Text columns shrink first. If that is not enough, the least important columns go: those that spill move to a
//! line of their own under their row, and the others are named in a note.

/// The space between columns.
const GAP: usize = 2;

/// A column with its cells.
pub(super) struct Column {
    heading: String,
    cells: Vec<String>,
    /// For text, the width that it may shrink to. Numbers keep their width, and stand to the right.
    least: Option<usize>,
    /// The order in which columns go when room is short, from 1, which goes before text shrinks, and
    /// without a note. 0 always goes.
    importance: u8,
    spills: bool,
}

impl Column {
    pub fn numbers(heading: &str, cells: Vec<String>) -> Self {
        let cells = cells.into_iter().map(|cell| cell.replace(char::is_control, " ")).collect();
        Column { heading: heading.into(), cells, least: None, importance: u8::MAX, spills: false }
    }

    pub fn text(heading: &str, least: usize, cells: Vec<String>) -> Self {
        Column { least: Some(least), ..Column::numbers(heading, cells) }
    }

    pub fn shrinking_to(self, least: usize) -> Self {
        Column { least: Some(least), ..self }
    }

    /// The same, but left out if room is short.
    pub fn optional(self, importance: u8) -> Self {
        Column { importance, ..self }
    }

    /// The same, but a cell for which there is no room moves to a line of its own, whole.
    pub fn spilling(self, importance: u8) -> Self {
        Column { importance, spills: true, ..self }
    }

    fn spills_at(&self, cell: &str, width: usize) -> bool {
        self.spills && cell.chars().count() > width
    }

    fn width(&self) -> usize {
        self.cells.iter().chain([&self.heading]).map(|cell| cell.chars().count()).max().unwrap_or(0)
    }

    fn least_width(&self) -> usize {
        self.width().min(self.least.unwrap_or(usize::MAX))
    }
}

/// The columns as lines of at most `width` characters, unless the essential ones alone need more.
pub(super) fn render(mut columns: Vec<Column>, width: usize) -> String {
    let rows = columns.first().map_or(0, |column| column.cells.len());
    columns.retain(|column| column.cells.iter().any(|cell| !cell.is_empty()));
    let (mut shown, mut gone): (Vec<_>, Vec<_>) = columns.iter().partition(|column| column.importance > 0);
    let total = |widths: &mut dyn Iterator<Item = usize>| {
        widths.map(|width| width + GAP).sum::<usize>().saturating_sub(GAP)
    };
    if total(&mut shown.iter().map(|column| column.width())) > width {
        gone.extend(shown.extract_if(.., |column| column.importance == 1 && !column.spills));
    }
    while total(&mut shown.iter().map(|column| column.least_width())) > width {
        let optional = (0..shown.len()).filter(|&index| shown[index].importance < u8::MAX);
        let Some(index) = optional.min_by_key(|&index| shown[index].importance) else { break };
        gone.insert(0, shown.remove(index));
    }
    let mut widths: Vec<usize> = shown.iter().map(|column| column.width()).collect();
    for _ in width..total(&mut widths.iter().copied()) {
        let slack = |index: usize| widths[index] - shown[index].least_width();
        let Some(widest) = (0..shown.len())
            .filter(|&index| slack(index) > 0)
            .max_by_key(|&index| (shown[index].spills, slack(index)))
        else {
            break;
        };
        widths[widest] -= 1;
    }

    let mut text = line(&shown, &widths, |column| &column.heading);
    for row in 0..rows {
        text += &row_lines(&shown, &widths, &gone, row, width);
    }
    let dropped: Vec<&str> = gone
        .iter()
        .filter(|column| !column.spills && column.importance > 1)
        .map(|column| &*column.heading)
        .collect();
    if !dropped.is_empty() {
        text += &paragraph(&format!("No room for {}; see --width and --format.", dropped.join(", ")), width);
    }
    text
}

fn line<'c>(columns: &[&'c Column], widths: &[usize], cell: impl Fn(&'c Column) -> &'c str) -> String {
    let aligned = |(&column, &width): (&&'c Column, &usize)| match (column.least, cell(column)) {
        (_, cell) if column.spills_at(cell, width) => " ".repeat(width),
        (Some(_), cell) => format!("{:width$}", shorten(cell, width)),
        (None, cell) => format!("{cell:>width$}"),
    };
    columns.iter().zip(widths).map(aligned).collect::<Vec<_>>().join(&" ".repeat(GAP)).trim_end().to_owned()
        + "\n"
}

/// A row, and under its first text whatever has spilled.
fn row_lines(shown: &[&Column], widths: &[usize], gone: &[&Column], row: usize, width: usize) -> String {
    let first_text = shown.iter().position(|column| column.least.is_some()).unwrap_or(0);
    let indent =
        shown.get(first_text).map_or(0, |column| column.cells[row].chars().take_while(|&c| c == ' ').count());
    let margin = widths[..first_text].iter().map(|width| width + GAP).sum::<usize>() + indent + 2 * GAP;
    let margin = margin.min(width / 3);
    let all = shown.iter().zip(widths.iter().copied()).chain(gone.iter().map(|column| (column, 0)));
    let spilled = all.filter(|(column, width)| column.spills_at(&column.cells[row], *width));
    let parts: Vec<_> = spilled
        .map(|(column, _)| format!("{}: {}", column.heading.to_lowercase(), column.cells[row]))
        .collect();
    let below = wrap(&parts.join("; "), width - margin).map(|part| format!("{:margin$}{part}\n", ""));
    line(shown, widths, |column| &column.cells[row]) + &below.collect::<String>()
}

/// `text` in lines of at most `width` characters.
pub(super) fn paragraph(text: &str, width: usize) -> String {
    wrap(&text.replace(char::is_control, " "), width).map(|line| line + "\n").collect()
}

fn wrap(text: &str, width: usize) -> impl Iterator<Item = String> + use<> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < width) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(shorten(word, width)),
        }
    }
    lines.into_iter()
}

/// `text` without as much of its middle as it takes to fit. The end of a name says most.
fn shorten(text: &str, width: usize) -> String {
    let chars: Vec<char> = text.chars().collect();
    if chars.len() <= width {
        return text.into();
    }
    let indent = chars.iter().take_while(|&&c| c == ' ').count().min(width / 2);
    let tail = (width - indent) / 2;
    chars[..width.saturating_sub(tail + 1)].iter().chain(&['…']).chain(&chars[chars.len() - tail..]).collect()
}

/// `number` with commas between its thousands.
pub(super) fn grouped(number: impl Into<u64>) -> String {
    let digits = number.into().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `part` as a percentage of `whole`.
pub(super) fn percent(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole as f64 {
        _ if part == 0 => "0".into(),
        share if share < 0.05 => "<0.1".into(),
        share => format!("{share:.1}"),
    }
}

/// The change from `old` to `new`, such as `-12.5%`.
pub(super) fn change(old: u64, new: u64) -> String {
    match 100.0 * (new as f64 - old as f64) / old as f64 {
        _ if old == new => "same".into(),
        _ if old == 0 => "new".into(),
        change if change.abs() < 0.05 => format!("{:+}", i128::from(new) - i128::from(old)),
        change => format!("{change:+.1}%"),
    }
}
