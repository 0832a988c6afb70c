//! A self-contained HTML page, built from the top down. All text passes through `escape`.

use crate::plot::Picture;
use crate::table::{Table, number};

/// A longer table is cut short; the CSV files have every row.
pub(super) const MAX_ROWS: usize = 400;

pub(crate) struct Page(String);

impl Page {
    pub fn new(title: &str) -> Page {
        let (title, style) = (escape(title), include_str!("report.css"));
        Page(format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title}</title>\n<style>\n{style}</style>\n<h1>{title}</h1>\n"
        ))
    }

    fn element(&mut self, tag: &str, text: &str) {
        self.0 += &format!("<{tag}>{}</{tag}>\n", escape(text));
    }

    pub fn heading(&mut self, text: &str) {
        self.element("h2", text);
    }

    pub fn paragraph(&mut self, text: &str) {
        self.element("p", text);
    }

    pub fn code(&mut self, text: &str) {
        self.element("pre", text);
    }

    pub fn table(&mut self, caption: &str, table: &Table) {
        self.0 += "<div class=\"table\"><table>\n";
        self.element("caption", &caption.replace('`', ""));
        let is_numeric = |column: usize| {
            table.rows.iter().all(|row| row[column].is_empty() || number(&row[column]).is_some())
        };
        let classes: Vec<_> =
            (0..table.columns.len()).map(|c| if is_numeric(c) { " class=\"n\"" } else { "" }).collect();
        let body = table.rows.iter().take(MAX_ROWS).map(|row| ("td", row));
        for (tag, row) in [("th", &table.columns)].into_iter().chain(body) {
            let cells = row
                .iter()
                .zip(&classes)
                .map(|(cell, class)| format!("<{tag}{class}>{}</{tag}>", escape(cell)));
            self.0 += &format!("<tr>{}</tr>\n", cells.collect::<String>());
        }
        self.0 += "</table></div>\n";
        if table.rows.len() > MAX_ROWS {
            self.paragraph(&format!("These are the first {MAX_ROWS} of {} rows.", table.rows.len()));
        }
    }

    pub fn figure(&mut self, Picture { name, title, svg, .. }: &Picture) {
        self.0 += &format!("<figure aria-label=\"{}\">\n{svg}", escape(title));
        self.element("figcaption", &format!("{name}.svg, {name}.png"));
        self.0 += "</figure>\n";
    }

    pub fn finish(self) -> String {
        self.0 + "</html>\n"
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
