//! Tables for a paper or a page of notes. No cell can be taken for markup.

use super::{Table, number};

impl Table {
    /// Whether each cell of `column` that has a figure starts with a number.
    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        let first_words = self.rows.iter().filter_map(|row| row[column].split(' ').next());
        let mut figures = first_words.filter(|word| !["", "-", "failed"].contains(word)).peekable();
        figures.peek().is_some() && figures.all(|word| number(word).is_some())
    }

    /// The table as a `table` environment of LaTeX, which needs no package.
    pub fn to_latex(&self, caption: &str) -> String {
        let line = |row: &Vec<String>| {
            row.iter().map(|cell| latex(cell)).collect::<Vec<_>>().join(" & ") + " \\\\\n"
        };
        let sides = (0..self.columns.len()).map(|column| if self.is_numeric(column) { 'r' } else { 'l' });
        format!(
            "\\begin{{table}}\n\\centering\n\\caption{{{}}}\n\\begin{{tabular}}{{{}}}\n\\hline\n{}\\hline\n{}\\hline\n\
             \\end{{tabular}}\n\\end{{table}}\n",
            latex(caption),
            sides.collect::<String>(),
            line(&self.columns),
            self.rows.iter().map(line).collect::<String>()
        )
    }

    /// The table in GitHub's Markdown, with the caption after it.
    pub fn to_markdown(&self, caption: &str) -> String {
        let line = |row: &Vec<String>| {
            row.iter().map(|cell| format!("| {} ", markdown(cell))).collect::<String>() + "|\n"
        };
        let sides =
            (0..self.columns.len()).map(|column| if self.is_numeric(column) { "|---:" } else { "|---" });
        let (sides, rows): (String, String) = (sides.collect(), self.rows.iter().map(line).collect());
        format!("{}{sides}|\n{rows}\n{}\n", line(&self.columns), markdown(caption))
    }
}

fn latex(text: &str) -> String {
    let escape = |c: char| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        c if c.is_control() => " ".into(),
        c => c.into(),
    };
    // The end of the row before would take either of these for its own argument.
    let shield = if text.trim_start().starts_with(['[', '*']) { "{}" } else { "" };
    shield.to_owned() + &text.chars().map(escape).collect::<String>()
}

fn markdown(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '|' | '<' | '>' | '&' | '#' | '$' | '~' => format!("\\{c}"),
        c if c.is_control() => " ".into(),
        c => c.into(),
    };
    // Brackets alone are text. Only with a parenthesis after them are they a link.
    text.chars().map(escape).collect::<String>().replace("](", "]\\(")
}
