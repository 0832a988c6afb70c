//! A self-contained HTML page, built from the top down. All text passes through `escape`.

use crate::plot::{Drawing, Figure, Mark};
use crate::table::Table;

/// A longer table is cut short, and a plot with more marks keeps only some. The CSV files have every row.
pub(super) const MAX_ROWS: usize = 4000;

/// A table with more rows than this is folded away under its caption.
const MOST_OPEN_ROWS: usize = 60;

/// A cell with more characters than this may be broken anywhere.
const LONG_CELL: usize = 40;

pub(crate) struct Page {
    /// What stands before the list of contents.
    top: String,
    contents: String,
    body: String,
}

/// What a page adds to a mark of a plot.
pub(crate) struct Detail {
    /// The number of its row in the [table of points](Page::points).
    pub row: usize,
    /// Lines to show after the mark's own.
    pub text: String,
}

impl Page {
    /// A page that starts with a question, its answer, and the list of its contents.
    pub fn new(title: &str, question: &str, answer: &[String]) -> Page {
        let (title, style) = (escape(title), include_str!("report.css"));
        let answer: String = answer.iter().map(|line| format!("<li>{}</li>\n", prose(line))).collect();
        let top = format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title}</title>\n<style>\n{style}</style>\n<main>\n<h1>{title}</h1>\n<p>{}</p>\n\
             <ul class=\"answer\">\n{answer}</ul>\n",
            escape(question)
        );
        Page { top, contents: String::new(), body: String::new() }
    }

    pub fn heading(&mut self, text: &'static str) {
        let id = text.to_lowercase().replace(' ', "-");
        self.contents += &format!("<a href=\"#{id}\">{text}</a>\n");
        self.body += &format!("<h2 id=\"{id}\">{text}</h2>\n");
    }

    pub fn paragraph(&mut self, text: &str) {
        self.body += &format!("<p>{}</p>\n", prose(text));
    }

    pub fn code(&mut self, text: &str) {
        self.body += &format!("<pre>{}</pre>\n", escape(text));
    }

    /// Links to files beside the page, each with what it holds.
    pub fn files(&mut self, files: &[(&str, &str)]) {
        self.definitions(files.iter().map(|&(name, what)| (link(name), what)));
    }

    /// Says what each column of a table means.
    pub fn legend(&mut self, columns: &[(&str, &str)]) {
        self.definitions(columns.iter().map(|&(name, what)| (escape(name), what)));
    }

    fn definitions<'a>(&mut self, entries: impl Iterator<Item = (String, &'a str)>) {
        let entries = entries.map(|(term, what)| format!("<dt>{term}</dt><dd>{}</dd>\n", prose(what)));
        self.body += &format!("<dl>\n{}</dl>\n", entries.collect::<String>());
    }

    pub fn table(&mut self, caption: &str, table: &Table) {
        self.any_table(caption, table, |_| String::new());
    }

    /// The table whose rows the marks of plots lead to.
    pub fn points(&mut self, caption: &str, table: &Table, count: usize) {
        self.any_table(caption, table, |row| format!(" id=\"point-{row}\""));
        if count > table.rows.len() {
            self.paragraph(&format!("These are the first {} of {count} points.", table.rows.len()));
        }
    }

    fn any_table(&mut self, caption: &str, table: &Table, attributes: impl Fn(usize) -> String) {
        let is_numeric: Vec<_> = (0..table.columns.len()).map(|column| table.is_numeric(column)).collect();
        let cells = |tag: &str, row: &[String]| {
            let cell = |(column, text): (usize, &String)| match escape(text) {
                text if is_numeric[column] => format!("<{tag} class=\"n\">{text}</{tag}>"),
                text if tag == "td" && table.columns[column] == "command" => {
                    format!("<td><code>{text}</code></td>")
                }
                text if text.len() > LONG_CELL => format!("<{tag} class=\"long\">{text}</{tag}>"),
                text => format!("<{tag}>{text}</{tag}>"),
            };
            row.iter().enumerate().map(cell).collect::<String>()
        };
        let rows = table.rows.iter().take(MAX_ROWS).enumerate();
        let rows: String =
            rows.map(|(at, row)| format!("<tr{}>{}</tr>\n", attributes(at), cells("td", row))).collect();
        let (count, heading) = (table.rows.len(), cells("th", &table.columns));
        let table = format!(
            "<div class=\"scroll\" tabindex=\"0\"><table aria-label=\"{}\">\n<thead><tr>{heading}</tr></thead>\n\
             <tbody>\n{rows}</tbody></table></div>\n",
            escape(caption)
        );
        let shown = if count > MAX_ROWS { format!("the first {MAX_ROWS} of ") } else { String::new() };
        self.body += &match prose(caption) {
            caption if count > MOST_OPEN_ROWS => {
                format!("<details><summary>{caption} ({shown}{count} rows)</summary>\n{table}</details>\n")
            }
            caption => format!("<p class=\"caption\">{caption}</p>\n{table}"),
        };
    }

    /// A plot under a layer of marks, each of which shows its figures when it is pointed at.
    pub fn figure(&mut self, figure: &Figure, detail: impl Fn(&[String]) -> Option<Detail>) {
        let Drawing { svg, size: (width, height), marks } = &figure.drawing;
        let mark = |Mark { area, point, text }: &Mark| {
            let detail = detail(point);
            let more = detail.as_ref().map_or(String::new(), |detail| format!("\n{}", detail.text));
            let (left, top, across, down) = (area.left, area.top, area.width(), area.height());
            let rect = format!(
                "<rect x=\"{left:.1}\" y=\"{top:.1}\" width=\"{across:.1}\" height=\"{down:.1}\"><title>{}</title></rect>",
                escape(&format!("{text}{more}"))
            );
            match detail.filter(|detail| detail.row < MAX_ROWS) {
                Some(Detail { row, .. }) => format!("<a href=\"#point-{row}\" tabindex=\"-1\">{rect}</a>\n"),
                None => rect + "\n",
            }
        };
        let marks: String = marks.iter().step_by(marks.len().div_ceil(MAX_ROWS).max(1)).map(mark).collect();
        let [as_svg, as_png] = ["svg", "png"].map(|kind| link(&format!("{}.{kind}", figure.name)));
        self.body += &format!(
            "<figure aria-label=\"{}\"><div class=\"scroll\" tabindex=\"0\"><div class=\"plot\" style=\"--width: {width}px\">\n\
             {svg}<svg class=\"marks\" viewBox=\"0 0 {width} {height}\" aria-hidden=\"true\">\n{marks}</svg></div></div>\n\
             <figcaption>{as_svg}, {as_png}</figcaption></figure>\n",
            escape(&figure.title)
        );
    }

    pub fn finish(self) -> String {
        let (Page { top, contents, body }, script) = (self, include_str!("report.js"));
        format!(
            "{top}<nav aria-label=\"Contents\">\n{contents}</nav>\n{body}</main>\n<script>\n{script}</script>\n</html>\n"
        )
    }
}

/// A link to a file beside the page.
fn link(name: &str) -> String {
    format!("<a href=\"{0}\">{0}</a>", escape(name))
}

/// Text in which backticks set a name apart.
fn prose(text: &str) -> String {
    let part =
        |(at, part): (usize, &str)| if at % 2 == 1 { format!("<code>{part}</code>") } else { part.into() };
    escape(text).split('`').enumerate().map(part).collect()
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
