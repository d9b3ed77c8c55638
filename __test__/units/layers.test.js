const assert = require('node:assert/strict');
const { test } = require('node:test');
const { checkLayers } = require('../../scripts/check-layers.js');

const ENGINE_FILES = ['mod', 'verify/mod', 'verify/rules', 'schedule/mod', 'worker/mod'];
const RUST_FILES = ['lib', 'error', 'model', 'syntax', 'cli', 'report/mod', 'incremental/mod', 'checker/mod'];
const TYPESCRIPT_FILES = ['cli', 'types', 'host/jobs', 'host/config', 'plugins/index', 'worker/node/session'];
const EMPTY_SOURCES = [
  ...RUST_FILES.map((name) => [`src/${name}.rs`, '']),
  ...ENGINE_FILES.map((name) => [`src/engine/${name}.rs`, '']),
  ...TYPESCRIPT_FILES.map((name) => [`js/${name}.ts`, '']),
];

const checkFiles = (files) => checkLayers(new Map([...EMPTY_SOURCES, ...Object.entries(files)]));
const UPWARD_IMPORT = 'src/model.rs: model (level 1) imports cli (level 7).';

test('accepts imports from lower layers, and from the same layer without a cycle', () => {
  const files = {
    'src/lib.rs': 'pub mod cli; pub use cli::Arguments;',
    'src/model.rs': 'use std::path::Path; use crate::{error::Error, syntax::{self, Tree}};',
    'src/engine/mod.rs': 'use crate::checker::Checker; pub use worker::Pool;',
    'src/engine/verify/rules.rs': 'use super::super::worker::Pool; use super::Verdict;',
    'js/cli.ts': "import { runJob } from './host/jobs.js';",
    'js/host/jobs.ts': "import './config.js'; import '../plugins/index.js'; import fs from 'node:fs';",
  };
  assert.deepEqual(checkFiles(files), []);
});

test('rejects an upward Rust import in each path syntax', () => {
  for (const code of [
    'use crate::cli::Arguments;',
    'pub(crate) use crate::cli;',
    'use crate::{error::{self, Error}, cli::{Arguments as Parsed},};',
    'use super::cli::*;',
    'fn run() { crate::cli::parse::<u8>(); }',
    'mod inner { use super::super::cli::Arguments; }',
    'mod inner { fn run() {} } use super::cli::Arguments;',
    `fn quote<'a>(text: &'a str) -> [char; 2] { ['"', '\\''] } use crate::cli::Arguments;`,
    'const URL: &str = "file://a"; use crate::cli::Arguments;',
    '#[cfg(test)] mod tests { fn run() {} } use crate::cli::Arguments;',
    'struct Run { #[cfg(test)] count: u8, arguments: crate::cli::Arguments }',
    '#[cfg(not(test))] use crate::cli::Arguments;',
  ])
    assert.deepEqual(checkFiles({ 'src/model.rs': code }), [UPWARD_IMPORT], code);
});

test('follows re-exports', () => {
  const files = { 'src/lib.rs': 'pub use cli::{Arguments as Parsed};', 'src/model.rs': 'use crate::Parsed;' };
  assert.deepEqual(checkFiles(files), [UPWARD_IMPORT]);
});

test('ignores comments, strings and test code in Rust', () => {
  for (const code of [
    '/// See [`crate::cli::Arguments`].\n/* crate::cli::parse() */',
    'const TEXTS: [&str; 2] = ["\\" crate::cli::a", r#"" crate::cli::b"#];',
    'mod inner { use super::cli::Arguments; }',
    '#[cfg(test)] mod tests { fn run() {} use crate::cli::Arguments; }',
    '#[cfg(all(test, unix))] use crate::{error, cli};',
    '#[cfg(test)] #[track_caller] fn parse() -> Result<u8, Error> { crate::cli::parse() }',
  ])
    assert.deepEqual(checkFiles({ 'src/model.rs': code }), [], code);
  const testFiles = {
    'src/engine/tests.rs': 'use crate::cli::Arguments;',
    'src/report/mod.rs': '#[cfg(test)] pub(crate) mod fixture;',
    'src/report/fixture.rs': 'use crate::cli::Arguments;',
  };
  assert.deepEqual(checkFiles(testFiles), []);
});

test('rejects a cycle within a Rust level', () => {
  assert.deepEqual(checkFiles({ 'src/model.rs': 'use crate::syntax::Tree;', 'src/syntax.rs': 'use crate::model;' }), [
    'Import cycle: model (src/model.rs) -> syntax (src/syntax.rs) -> model',
  ]);
});

test('rejects an import between engine, incremental and report', () => {
  assert.deepEqual(checkFiles({ 'src/report/mod.rs': 'use crate::engine::Engine;' }), [
    'src/report/mod.rs: report and engine must not import each other.',
  ]);
});

test('rejects a cycle between the subdirectories of a Rust module', () => {
  const files = {
    'src/engine/mod.rs': 'pub use verify::Verdict;',
    'src/engine/verify/rules.rs': 'use crate::engine::schedule::Plan;',
    'src/engine/schedule/mod.rs': 'use super::worker::Pool;',
    'src/engine/worker/mod.rs': 'use super::Verdict;',
  };
  assert.match(checkFiles(files).join('\n'), /^Import cycle: engine\/verify .* engine\/schedule .* engine\/worker .*$/);
});

test('rejects a Rust module or a TypeScript directory that has no layer', () => {
  assert.deepEqual(checkFiles({ 'src/extra/mod.rs': '', 'js/extra/index.ts': '' }), [
    'The module extra has no level in RUST_LEVELS.',
    'The directory js/extra has no entry in TYPESCRIPT_LAYERS.',
  ]);
});

const createImports = (specifier) => [
  `import {\n  name,\n} from '${specifier}';`,
  `import type { Name } from '${specifier}';`,
  `export * from '${specifier}';`,
  `import '${specifier}';`,
  `await import('${specifier}');`,
  `require('${specifier}');`,
];

test('rejects an upward TypeScript import in each syntax', () => {
  const expected = ['js/plugins/index.ts: the layer plugins must not import js/host/jobs.ts (layer host).'];
  for (const code of createImports('../host/jobs.js'))
    assert.deepEqual(checkFiles({ 'js/plugins/index.ts': code }), expected, code);
  assert.deepEqual(checkFiles({ 'js/plugins/index.ts': "// import '../host/jobs.js';" }), []);
  assert.equal(checkFiles({ 'js/worker/core/state/heap.ts': "import '../../node/session.js';" }).length, 1);
});

test('rejects a cycle between TypeScript files in each syntax', () => {
  const expected = ['Import cycle: js/host/jobs.ts -> js/host/config.ts -> js/host/jobs.ts'];
  for (const code of createImports('./jobs.js'))
    assert.deepEqual(checkFiles({ 'js/host/jobs.ts': "import './config.js';", 'js/host/config.ts': code }), expected);
});

test('rejects a directory with more than 15 source files, except mutators', () => {
  const checkDirectory = (directory, length) =>
    checkFiles(Object.fromEntries(Array.from({ length }, (_, index) => [`${directory}/file${index}.rs`, ''])));
  assert.deepEqual(checkDirectory('src/store', 16), ['src/store has 16 source files (maximum: 15).']);
  assert.deepEqual([...checkDirectory('src/store', 15), ...checkDirectory('src/mutators', 16)], []);
});
