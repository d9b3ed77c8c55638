//! Makes the sandbox's copy of Yarn's Plug'n'Play data refer to the user's installed packages.

use std::path::Path;

use crate::paths::{resolve_path, to_relative_path};

pub const DATA_FILES: [&str; 2] = [".pnp.cjs", ".pnp.data.json"];
const LOCATION_PREFIX: &str = "\"packageLocation\": \"";

/// `text` is that of a data file in `directory`, and the result is for its copy in `copy_directory`.
pub fn relocate_packages(text: &str, directory: &Path, copy_directory: &Path) -> String {
    let mut parts = text.split(LOCATION_PREFIX);
    let header = parts.next().unwrap_or_default().to_owned();
    let relocate_part = |part: &str| match part.split_once('"') {
        // The other locations are workspaces, whose copies have the mutants.
        Some((location, rest)) if location.contains("/node_modules/") => {
            format!("{LOCATION_PREFIX}{}/\"{rest}", relocate_location(location, directory, copy_directory))
        }
        _ => format!("{LOCATION_PREFIX}{part}"),
    };
    header + &String::from_iter(parts.map(relocate_part))
}

/// `<base>/__virtual__/<hash>/<depth>/<path>` means `<path>`, relative to `depth` directories above `<base>`.
fn relocate_location(location: &str, directory: &Path, copy_directory: &Path) -> String {
    let virtual_parts = location.split_once("/__virtual__/").and_then(|(base, rest)| {
        let [hash, depth, path] = *Vec::from_iter(rest.splitn(3, '/')) else { return None };
        Some((base, hash, depth.parse().ok()?, path))
    });
    let Some((base, hash, depth, path)) = virtual_parts else {
        return to_relative_path(&resolve_path(directory, location), copy_directory);
    };
    let target = resolve_path(directory, &format!("{base}/{}{path}", "../".repeat(depth)));
    let relative_path = to_relative_path(&target, &resolve_path(copy_directory, base));
    let path = relative_path.trim_start_matches("../");
    format!("{base}/__virtual__/{hash}/{}/{path}", (relative_path.len() - path.len()) / "../".len())
}

#[cfg(unix)]
#[test]
fn relocates_installed_packages_and_keeps_workspaces() {
    for (location, expected) in [
        ("./packages/a/", "./packages/a/"),
        ("../cache/a.zip/node_modules/a/", "../../../../home/cache/a.zip/node_modules/a/"),
        (
            "./.yarn/__virtual__/h/0/cache/a.zip/node_modules/a/",
            "./.yarn/__virtual__/h/5/home/p/.yarn/cache/a.zip/node_modules/a/",
        ),
    ] {
        let format_text = |location| format!("[{{{LOCATION_PREFIX}{location}\", \"linkType\": \"HARD\"}}]");
        let text = relocate_packages(&format_text(location), Path::new("/home/p"), Path::new("/tmp/s/home/p"));
        assert_eq!(text, format_text(expected));
    }
}
