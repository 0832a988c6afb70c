//! Keeps the manual true: runs the commands of the README and of the walkthrough, and follows every link.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Bench;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The lines of each block of code in that `language`.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<Vec<&'a str>> {
    let fenced = page.split("```").skip(1).step_by(2).map(str::lines);
    fenced.filter_map(|mut lines| (lines.next()? == language).then(|| lines.collect())).collect()
}

/// Runs what follows `inlab` on a command line, in `folder`. Gives all that it printed.
fn run(bench: &Bench, folder: &str, arguments: &str) -> String {
    let words: Vec<_> = shlex::split(arguments).unwrap().iter().map(|word| word.replace(' ', "~")).collect();
    let output = bench.command(&words.join(" ")).current_dir(bench.path(folder)).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && !said.contains("warning"), "inlab {arguments}: {said}");
    said
}

#[test]
fn the_commands_of_the_readme_run() {
    let (bench, mut folder) = (Bench::new(), "");
    let page = fs::read_to_string(root().join("README.md")).unwrap();
    let commands = blocks(&page, "sh").concat();
    let mut ran = 0;
    for command in commands.iter().flat_map(|line| line.split(" && ")) {
        if let Some(name) = command.strip_prefix("cd ") {
            folder = name.split(' ').next().unwrap();
        } else if let Some(rest) = command.strip_prefix("cargo run --release -- sweep ") {
            // The whole sweep would take minutes in a debug build.
            let experiment = root().join(rest.split(' ').next().unwrap());
            run(&bench, "", &format!("sweep '{}' --shard 1/50", experiment.display()));
            ran += 1;
        } else if let Some(arguments) = command.strip_prefix("inlab ").filter(|it| !it.starts_with("serve")) {
            run(&bench, folder, arguments);
            ran += 1;
        }
    }
    assert!(ran >= 5, "only {ran} commands were found");
}

/// A line without its figures, and without the spaces that line them up.
fn wording(line: &str) -> String {
    line.chars().filter(|&letter| !matches!(letter, '0'..='9' | ',' | '.' | ' ')).collect()
}

/// With `INLAB_BLESS=1` this writes today's figures into the page.
#[test]
fn the_walkthrough_shows_real_output() {
    // Such a build has no compile fuel.
    if std::env::var_os("INLAB_NATIVE_ONLY").is_some() {
        return;
    }
    let path = root().join("docs/walkthrough.md");
    let page = fs::read_to_string(&path).unwrap();
    let (bench, mut folder, mut true_page) = (Bench::new(), "", page.clone());
    for block in blocks(&page, "console") {
        let mut true_block = Vec::new();
        let mut said = Vec::new().into_iter();
        for &line in &block {
            if let Some(name) = line.strip_prefix("$ cd ") {
                folder = name;
            } else if let Some(arguments) = line.strip_prefix("$ inlab ") {
                said =
                    run(&bench, folder, arguments).lines().map(String::from).collect::<Vec<_>>().into_iter();
            } else if line != "…" {
                // The page may leave lines out, but not change their order.
                true_block.push(said.find(|real| wording(real) == wording(line)).expect(line));
                continue;
            }
            true_block.push(line.to_owned());
        }
        true_page = true_page.replace(&block.join("\n"), &true_block.join("\n"));
    }
    if std::env::var_os("INLAB_BLESS").is_some() {
        return fs::write(path, true_page).unwrap();
    }
    for (shown, real) in page.lines().zip(true_page.lines()) {
        assert_eq!(shown, real, "run this test with INLAB_BLESS=1, and read the page again");
    }
}

/// The names by which links reach the headings of a page.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.chars().filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter)).collect()
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let entries =
        ["", "docs", "docs/labs"].iter().flat_map(|folder| fs::read_dir(root().join(folder)).unwrap());
    let pages =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("md".as_ref()));
    let mut broken = Vec::new();
    for page in pages {
        let text = fs::read_to_string(&page).unwrap();
        // Code stands between backquotes.
        let prose: String = text.split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || anchors(&fs::read_to_string(&target).unwrap()).iter().any(|it| it == anchor);
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", page.file_name().unwrap().display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
