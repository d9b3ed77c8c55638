// Projects for the tests of the sandbox, and functions that inspect what a run has left on disk.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, createDirectory, scratchDirectory, startProcess, writeFiles } = require('./project.js');

const NOBODY_ID = 65534;
const TEST_HEADER = `const { test } = require('node:test'), assert = require('node:assert'), fs = require('node:fs');
  const path = require('node:path'), { execSync } = require('node:child_process'), lib = require('../src/lib.js');`;

/**
 * Creates a node:test project at `<home>/project`, and a `TMPDIR` for its sandboxes. The tests can use `assert`, `fs`,
 * `path`, `execSync`, and the source's exports as `lib`.
 */
function createNodeProject(source, tests, files = {}) {
  const home = createDirectory();
  const directory = path.join(home, 'project');
  writeFiles(directory, {
    'package.json': { scripts: { test: 'node --test' } },
    'src/lib.js': source,
    'test/lib.test.js': `${TEST_HEADER}\n${tests}`,
    ...files,
  });
  return { home, directory, TMPDIR: createDirectory() };
}

/** Returns every path below `directory`, without following links. */
function listPaths(directory) {
  return fs.readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(directory, entry.name);
    return entry.isDirectory() ? [file, ...listPaths(file)] : [file];
  });
}

/** Returns the mode and content of each entry and the modification time of each file, except for hotmut's output. */
function snapshotTree(directory) {
  const describeEntry = (file) => {
    const stats = fs.lstatSync(file);
    if (stats.isSymbolicLink()) return fs.readlinkSync(file);
    return stats.isFile() ? [stats.mode, stats.mtimeMs, fs.readFileSync(file, 'latin1')] : stats.mode;
  };
  const files = listPaths(directory).filter((file) => !/\/(\.hotmut|reports)(\/|$)/.test(file));
  return Object.fromEntries(files.map((file) => [file, describeEntry(file)]));
}

const findFilesContaining = (directory, text) =>
  listPaths(directory).filter((file) => fs.lstatSync(file).isFile() && fs.readFileSync(file).includes(text));

/**
 * Runs hotmut as a user to whom file permissions apply, and returns its output. If this process runs as root, that
 * user is `nobody`, who becomes the owner of the project and gets a copy of hotmut.
 */
async function runUnprivileged({ home, directory, TMPDIR }, args = []) {
  const installation = path.join(home, 'hotmut');
  for (const name of ['bin', 'dist', 'package.json'])
    fs.cpSync(path.join(ROOT, name), path.join(installation, name), { recursive: true });
  const identity = process.getuid() === 0 ? { uid: NOBODY_ID, gid: NOBODY_ID } : {};
  if (identity.uid) {
    fs.chmodSync(scratchDirectory, 0o711);
    execFileSync('chown', ['-hR', `${NOBODY_ID}:${NOBODY_ID}`, home, TMPDIR]);
  }
  const nodeArgs = [path.join(installation, 'bin/hotmut.js'), ...args];
  const options = { cwd: directory, env: { TMPDIR, HOME: home }, ...identity };
  const { code, output } = await startProcess(process.execPath, nodeArgs, options).exited;
  assert.equal(code, 0, output);
  return output;
}

module.exports = { createNodeProject, findFilesContaining, listPaths, runUnprivileged, snapshotTree };
