//! Finds and reads config files.

use std::path::{Path, PathBuf};

use jsonc_parser::{ParseOptions, parse_to_serde_value};

use super::options::Settings;
use crate::error::{Error, IoContext, Result};

const STEMS: [&str; 6] =
    ["hotmut.config", "hotmut.conf", "stryker.conf", "stryker.config", ".stryker.conf", ".stryker.config"];
const EXTENSIONS: [&str; 9] = ["json", "js", "mjs", "cjs", "ts", "mts", "cts", "jsonc", "JSON"];
const JSON_SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Returns the path of `config_file`, or else of the first file in `directory` that has a default name.
pub fn find_config_file(directory: &Path, config_file: Option<&str>) -> Result<Option<PathBuf>> {
    match config_file {
        Some(name) if directory.join(name).is_file() => Ok(Some(directory.join(name))),
        Some(name) => Err(Error::Config(format!("The config file {name} does not exist. Check its path."))),
        None => {
            let names = STEMS.iter().flat_map(|stem| EXTENSIONS.map(|extension| format!("{stem}.{extension}")));
            Ok(names.map(|name| directory.join(name)).find(|path| path.is_file()))
        }
    }
}

/// Reads a file that contains one JSON object, which may have comments and trailing commas.
pub fn read_json(path: &Path) -> Result<Settings> {
    let text = std::fs::read_to_string(path).with_action("read", path)?;
    parse_to_serde_value(text.trim_start_matches('\u{feff}'), &JSON_SYNTAX)
        .map_err(|cause| Error::Config(format!("{} is not a valid JSON object: {cause}.", path.display())))
}

#[test]
fn finds_typescript_and_upper_case_json_files() {
    for name in ["hotmut.config.ts", "hotmut.conf.mts", "stryker.conf.cts", "stryker.config.ts", "stryker.conf.JSON"] {
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join(name), "").unwrap();
        let path = find_config_file(directory.path(), None).unwrap().unwrap();
        assert!(path.file_name().unwrap().eq_ignore_ascii_case(name), "{name}");
    }
}

#[test]
fn reads_json_with_comments_and_trailing_commas() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |text: &str| std::fs::write(&file, text).map(|()| read_json(file.path())).unwrap();
    let settings =
        read("\u{feff}// Why\n{ \"b\": [\"src/**/*.js\", \"//\",], /* a */ \"a\": 1, \"c\": 1.5, }").unwrap();
    assert_eq!(serde_json::json!(settings).to_string(), r#"{"b":["src/**/*.js","//"],"a":1,"c":1.5}"#);
    assert!(read("{\n\"a\": 1 \"b\": 2 }").unwrap_err().to_string().contains("line 2"));
    for text in ["{,}", "[]", "{ a: 1 }", "{} /* open", "{} {}", &"{\"a\":".repeat(100_000)] {
        assert!(read(text).unwrap_err().to_string().contains("is not a valid JSON object"), "{text:.20}");
    }
}
