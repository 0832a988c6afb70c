//! The files of the core library, embedded in the program.

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../core/", $name)))),*]
    };
}

/// The file that is left out of a program that replaces Set.
pub(super) const SET_FILE: &str = "set.rb";

/// The methods and constants of CRuby's classes, as `scripts/cruby-names` writes them.
pub(super) const CRUBY_NAMES: &str = include_str!("../../core/cruby_names.txt");

/// Each file's name and text, in the order of loading: a module comes before the classes that include it.
pub(super) const FILES: &[(&str, &str)] = embed![
    "object_model.rb",
    "support.rb",
    "conversions.rb",
    "cycles.rb",
    "arguments.rb",
    "ascii.rb",
    "object.rb",
    "send.rb",
    "module.rb",
    "singleton_class.rb",
    "side_variables.rb",
    "kernel.rb",
    "exception.rb",
    "comparable.rb",
    "numeric.rb",
    "integer.rb",
    "integer_math.rb",
    "integer_large.rb",
    "float.rb",
    "rational.rb",
    "rational_convert.rb",
    "math.rb",
    "time.rb",
    "enumerable.rb",
    "enumerable_group.rb",
    "enumerable_order.rb",
    "sorter.rb",
    "ranking.rb",
    "io.rb",
    "enumerator.rb",
    "enumerator_size.rb",
    "enumerator_next.rb",
    "enumerator_sequence.rb",
    "lazy.rb",
    "array.rb",
    "array_storage.rb",
    "array_edit.rb",
    "array_query.rb",
    "array_combine.rb",
    "range.rb",
    "range_query.rb",
    "hash.rb",
    "hash_methods.rb",
    "string.rb",
    "string_storage.rb",
    "string_binary.rb",
    "string_characters.rb",
    "string_search.rb",
    "string_transform.rb",
    "string_convert.rb",
    "string_sets.rb",
    "formatter.rb",
    "symbol.rb",
    "struct.rb",
    "set.rb",
    "variables.rb",
    "constants.rb",
    "reflection.rb",
    "method.rb",
    "patterns.rb",
    "data.rb",
    "catch.rb",
    "forwardable.rb",
    "random.rb",
    "hash_identity.rb",
    "encoding.rb",
    "pack.rb",
    "string_dump.rb",
    "calendar.rb",
    "match_data.rb",
    "string_regexp.rb",
    "regexp.rb",
    "errno.rb",
    "stream.rb",
    "file_paths.rb",
    "file.rb",
    "input.rb",
    "string_io.rb",
    "environment.rb",
    "pretty_print.rb",
    "pp.rb",
    "benchmark.rb",
    "prime.rb",
];

/// The words after `# Loaded for:` in the comment that opens a file. A file with none is always loaded.
pub(super) fn loaded_for(text: &str) -> impl Iterator<Item = &str> {
    let comment = text.lines().take_while(|line| line.starts_with('#'));
    comment.filter_map(|line| line.strip_prefix("# Loaded for:")).flat_map(str::split_whitespace)
}
