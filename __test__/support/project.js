// Creates small projects in temporary directories, and runs hotmut in them.
const assert = require('node:assert/strict');
const { execFileSync, spawn, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const ROOT = path.join(__dirname, '../..');
const CLI_PATH = path.join(ROOT, 'bin/hotmut.js');
const REPORT_PATH = 'reports/mutation/mutation.json';
const WAIT_TIMEOUT_MS = 120_000;

const scratchDirectory = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'hm-')));
process.on('exit', () => fs.rmSync(scratchDirectory, { recursive: true, force: true }));
// hotmut creates its sandboxes in TMPDIR, so they are removed on exit too.
process.env.TMPDIR = scratchDirectory;

const createDirectory = (prefix = 'd-') => fs.mkdtempSync(path.join(scratchDirectory, prefix));

/** Returns the path of a nonexistent file outside every project and sandbox. */
const createExternalPath = () => path.join(createDirectory(), 'file');

const readFile = (...segments) => fs.readFileSync(path.join(...segments), 'utf8');

/** Writes `files`, a map from relative path to content. Content other than a string is written as JSON. */
function writeFiles(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(directory, name)), { recursive: true });
    fs.writeFileSync(path.join(directory, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
}

function replaceInFile(directory, name, search, replacement) {
  const content = readFile(directory, name);
  assert.ok(content.includes(search), `${name} does not contain ${search}`);
  writeFiles(directory, { [name]: content.replace(search, replacement) });
}

/** Resolves a path in `__test__/runners/<packageSet>`. */
const resolveInPackageSet = (packageSet, ...segments) => path.join(__dirname, '../runners', packageSet, ...segments);

/** Creates a directory with `files`, and links the direct dependencies of `packageSet` into its node_modules. */
function createProject(files, packageSet = 'newest', prefix = 'p-') {
  const directory = createDirectory(prefix);
  writeFiles(directory, files);
  const packages = resolveInPackageSet(packageSet, 'node_modules');
  fs.mkdirSync(path.join(directory, 'node_modules'), { recursive: true });
  // Indirect dependencies resolve from the real paths, and hundreds of further links would slow every run.
  const { devDependencies } = require(resolveInPackageSet(packageSet, 'package.json'));
  for (const name of new Set(['.bin', ...Object.keys(devDependencies).map((dependency) => dependency.split('/')[0])]))
    fs.symlinkSync(path.join(packages, name), path.join(directory, 'node_modules', name));
  return directory;
}

/** Spawns a process. Its `exited` property resolves to the exit code and the interleaved stdout and stderr. */
function startProcess(command, args, options = {}) {
  const child = spawn(command, args, {
    ...options,
    env: { ...process.env, NODE_TEST_CONTEXT: undefined, ...options.env },
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const exited = new Promise((resolve) => child.on('close', (code) => resolve({ code, output })));
  return Object.assign(child, { exited });
}

const startHotmut = (cwd, args = [], env = {}) => startProcess(process.execPath, [CLI_PATH, ...args], { cwd, env });
const runHotmut = (cwd, args, env) => startHotmut(cwd, args, env).exited;

function runGit(cwd, ...args) {
  const config = ['user.name=test', 'user.email=test@example.invalid', 'commit.gpgSign=false'];
  const configArgs = config.flatMap((entry) => ['-c', entry]);
  return execFileSync('git', [...configArgs, ...args], { cwd, encoding: 'utf8', stdio: 'pipe' });
}

/** Commits every file in `directory`, and creates the repository if there is none. */
function commitAll(directory, message = 'Change') {
  if (!fs.existsSync(path.join(directory, '.git'))) runGit(directory, 'init', '--quiet', '--initial-branch', 'main');
  runGit(directory, 'add', '--all');
  runGit(directory, 'commit', '--quiet', '--message', message);
}

/** Returns the mutants of `report`, each with its `file` and the text of its first `line`. */
function listMutants(report) {
  return Object.entries(report.files).flatMap(([file, { source, mutants }]) => {
    const lines = source.split('\n');
    return mutants.map((mutant) => ({ ...mutant, file, line: lines[mutant.location.start.line - 1] }));
  });
}

/** Returns functions that look up one of `mutants` by a substring of its line and by its replacement. */
function createMutantLookup(mutants) {
  const findMutant = (text, replacement) =>
    mutants.find((mutant) => mutant.line.includes(text) && mutant.replacement === replacement) ??
    assert.fail(`no mutant has the replacement ${replacement} on a line that contains ${text}`);
  return {
    findMutant,
    getStatus: (text, replacement) => findMutant(text, replacement).status,
    /** The status and the isolation level, such as `Killed hot`. */
    getVerdict(text, replacement) {
      const { status, lane } = findMutant(text, replacement);
      return `${status} ${lane}`;
    },
  };
}

function indexReport(report) {
  const mutants = listMutants(report);
  return { report, mutants, statuses: mutants.map((mutant) => mutant.status), ...createMutantLookup(mutants) };
}

const readReport = (directory) => indexReport(JSON.parse(readFile(directory, REPORT_PATH)));

/**
 * Runs the command line, asserts exit code 0, and returns its output and its JSON report. It uses one worker unless
 * `args` set the concurrency, because starting a process costs more than testing a fixture's mutants.
 */
async function runToReport(directory, args = [], env = {}) {
  const concurrency = args.includes('--concurrency') || args.includes('-c') ? [] : ['--concurrency', '1'];
  const { code, output } = await runHotmut(directory, ['--reporters', 'json', ...concurrency, ...args], env);
  assert.equal(code, 0, output);
  return { output, ...readReport(directory) };
}

/** Runs hotmut in this process, for tests that assert on `summary`. The default is one worker. */
async function runToSummary(cwd, options = {}) {
  let output = '';
  const onEvent = (event) => void (output += event.text ?? '');
  const { report, summary, exitCode } = await require(ROOT).run({
    cwd,
    reporters: [],
    concurrency: 1,
    onEvent,
    ...options,
  });
  return { output, summary, exitCode, ...indexReport(report) };
}

/** Asserts that hotmut exits with code 1 and no score, and that its output matches `pattern`. Returns the output. */
async function assertRunFails(directory, args, pattern, env = {}) {
  const { code, output } = await runHotmut(directory, args, env);
  assert.match(output, pattern);
  assert.doesNotMatch(output, /score: /);
  assert.equal(code, 1, output);
  return output;
}

async function waitUntil(condition) {
  for (const deadline = Date.now() + WAIT_TIMEOUT_MS; !condition(); await sleep(20))
    assert.ok(Date.now() < deadline, `still false after ${WAIT_TIMEOUT_MS} ms: ${condition}`);
}

/** Waits until `file` ends in a newline, and returns its content without the newline. */
async function waitForLine(file) {
  await waitUntil(() => fs.existsSync(file) && readFile(file).endsWith('\n'));
  return readFile(file).trim();
}

/** A zombie process counts as exited. */
function isRunning(pid) {
  if (process.platform === 'linux') return fs.existsSync(`/proc/${pid}/cwd`);
  return /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout);
}

module.exports = {
  CLI_PATH,
  REPORT_PATH,
  ROOT,
  assertRunFails,
  commitAll,
  createDirectory,
  createExternalPath,
  createMutantLookup,
  createProject,
  isRunning,
  listMutants,
  readFile,
  readReport,
  replaceInFile,
  resolveInPackageSet,
  runGit,
  runHotmut,
  runToReport,
  runToSummary,
  scratchDirectory,
  startHotmut,
  startProcess,
  waitForLine,
  waitUntil,
  writeFiles,
};
