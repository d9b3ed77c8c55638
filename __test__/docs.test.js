// Runs the manual's examples on copies of `example/`, validates those that cannot run here, and checks every link.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { before, describe, test } = require('node:test');
const { resolveOptions } = require('../dist/host/config.js');
const { instrument } = require('../dist/index.js');
const { native } = require('../dist/native.js');
const { properties: OPTIONS } = require('../dist/schema.json');
const { scripts: SCRIPTS } = require('../package.json');
const { marked } = require('./runners/reporters/node_modules/marked/lib/marked.esm.js');
const {
  CLI_PATH,
  ROOT,
  commitAll,
  createDirectory,
  readFile,
  runGit,
  runHotmut,
  scratchDirectory,
  startProcess,
  writeFiles,
} = require('./support/project.js');

const SOURCE_PATH = 'src/shipping.js';
/** The arguments of an invocation of hotmut in a shell command. */
const INVOCATION = /(?:^|npx |[|&;] )hotmut((?: (?:[^|&;<>#\n'"\s]|"[^"\n]*"|'[^'\n]*')+)*)(?![\w.:-])/g;
/** Commands that need a service, a client or a terminal. */
const CANNOT_RUN = /dashboard|\bcurl |hotmut (serve|mcp|init)|\b(npm|pnpm|yarn) /;
const RUNS_FOREVER = /--watch|\bwatch\(/;
/** The paths of hotmut's own repository, as opposed to those of a user's project. */
const REPOSITORY_PATH =
  /^(src\/([\w/]+\.rs|\w+\/$)|(js|bindings|bench|scripts|docs|example|__test__|\.ci|\.cargo)\/)[\w./-]*$/;

const listFiles = (directory) =>
  fs.readdirSync(path.join(ROOT, directory)).map((name) => path.posix.join(directory, name));

const pages = new Map();
for (const page of ['.', 'docs'].flatMap(listFiles).filter((file) => file.endsWith('.md'))) {
  const tokens = [];
  marked.walkTokens(marked.lexer(readFile(ROOT, page)), (token) => void tokens.push(token));
  pages.set(page, (...types) => tokens.filter((token) => types.includes(token.type)));
}

/** `example/` on a branch with an edit, with hotmut installed, a stored run, and the reports of two shards. */
const templateDirectory = path.join(scratchDirectory, 'templateDirectory');
let firstOutput;

async function assertSucceeds(exited) {
  const { code, output } = await exited;
  assert.equal(code, 0, output);
  return output;
}

async function createTemplate() {
  fs.cpSync(path.join(ROOT, 'example'), templateDirectory, {
    recursive: true,
    filter: (file) => !/(\.hotmut|reports)$/.test(file),
  });
  const compilerOptions = { allowJs: true, checkJs: true, strict: false, module: 'nodenext', noEmit: true };
  writeFiles(templateDirectory, {
    '.gitignore': 'node_modules\nreports\n',
    'tsconfig.json': { compilerOptions, include: ['src'] },
  });
  fs.mkdirSync(path.join(templateDirectory, 'node_modules'));
  fs.symlinkSync(ROOT, path.join(templateDirectory, 'node_modules/hotmut'));
  fs.symlinkSync(path.join(ROOT, 'node_modules/typescript'), path.join(templateDirectory, 'node_modules/typescript'));
  commitAll(templateDirectory);
  runGit(templateDirectory, 'update-ref', 'refs/remotes/origin/main', 'HEAD');
  writeFiles(templateDirectory, {
    [SOURCE_PATH]: readFile(ROOT, `example/${SOURCE_PATH}`).replace('* quantity', '* (quantity)'),
  });
  const runShard = (index) => {
    const [directory, fileName] = [copyProject(), path.join(scratchDirectory, `shards/${index}.json`)];
    writeFiles(directory, { 'hotmut.config.json': { jsonReporter: { fileName } } });
    return assertSucceeds(runHotmut(directory, ['--shard', `${index}/2`, '--reporters', 'json']));
  };
  await Promise.all([1, 2].map(runShard));
  firstOutput = await assertSucceeds(runHotmut(templateDirectory));
}

function copyProject() {
  const directory = createDirectory();
  fs.cpSync(templateDirectory, directory, { recursive: true });
  return directory;
}

/** Replaces the paths of other projects, which the manual's examples use, with those of `example/`. */
function adaptToExample(text) {
  return text
    .replace(/\bsrc\/\w+\.[jt]s\b/g, SOURCE_PATH)
    .replace(/cwd: '[^']*'/, "cwd: '.'")
    .replace(/configFile: '[^']*'/, 'configFile: undefined')
    .replace(/\bshards\//g, `${scratchDirectory}/shards/`);
}

async function runShellCommand(directory, command) {
  // `npx` is replaced, because the real one would query a registry.
  const launch = `${RUNS_FOREVER.test(command) ? 'exec ' : ''}"${process.execPath}"`;
  const prelude = `npx() { "$@"; }; node() { ${launch} "$@"; }; hotmut() { node "${CLI_PATH}" "$@"; }`;
  const child = startProcess('sh', ['-ec', `${prelude}\n${adaptToExample(command)}`], { cwd: directory });
  if (!RUNS_FOREVER.test(command)) return assertSucceeds(child.exited);
  const FIRST_ROUND = /Waiting for changes|^\d+\.\d/m;
  child.stdout.on('data', (chunk) => FIRST_ROUND.test(chunk) && child.kill('SIGINT'));
  assert.match((await child.exited).output, FIRST_ROUND);
}

/** Asserts that each invocation of hotmut in `text` has valid arguments and options. Returns their count. */
async function checkInvocations(text) {
  const invocations = [...text.replace(/\$\{\{.*?\}\}|\$\w+/g, '1').matchAll(INVOCATION)];
  for (const [call, line] of invocations) {
    const args = (line.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) => word.replace(/["']/g, ''));
    await assert.doesNotReject(async () => {
      const { overrides = {} } = JSON.parse(native.parseArgs(args));
      assert.deepEqual((await resolveOptions(templateDirectory, undefined, overrides)).warnings, []);
    }, call);
  }
  return invocations.length;
}

function ignoreMissingValue(error) {
  if (!/a value is required|required arguments were not provided/.test(error.message)) throw error;
}

function checkRepositoryNames(text) {
  for (const [, name] of text.matchAll(/\bnpm run ([\w:-]+)/g)) assert.ok(name in SCRIPTS, `no script ${name}`);
  for (const word of text.split(/\s+/).filter((word) => REPOSITORY_PATH.test(word)))
    assert.ok(fs.existsSync(path.join(ROOT, word)), `no file ${word}`);
}

/** Asserts that a first run on the example prints each line of `text`, apart from machine-dependent numbers. */
function checkOutput(text, advice) {
  const normalize = (line) => (/ in \d.* s\.|\d+ hot/.test(line) ? line.replace(/[\d.]+/g, '0') : line.trimEnd());
  const printed = ['$ npx hotmut', ...firstOutput.split('\n')].map(normalize);
  const missing = text.split('\n').filter((line) => !printed.includes(normalize(line)));
  assert.deepEqual(missing, [], `${advice} hotmut does not print:\n${missing.join('\n')}\nIt prints:\n${firstOutput}`);
}

async function runConfig(directory, name) {
  assert.deepEqual((await resolveOptions(directory, name, {})).warnings, []);
  await assertSucceeds(runHotmut(directory, [name, '--incremental', '--mutate', SOURCE_PATH, '--testRunner', 'node']));
}

const CHECKS = {
  async sh(text, directory) {
    checkRepositoryNames(text);
    for (const line of text.replaceAll('\\\n', '').split('\n'))
      if ((await checkInvocations(line)) > 0 && !CANNOT_RUN.test(line)) await runShellCommand(directory, line);
  },

  async json(text, directory) {
    if (!Object.keys(JSON.parse(text)).some((key) => key in OPTIONS)) return;
    writeFiles(directory, { 'shown.json': text });
    await runConfig(directory, 'shown.json');
  },

  async js(text, directory) {
    // A comment that disables mutants needs mutants after it.
    writeFiles(directory, { 'shown.mjs': `${adaptToExample(text)}\nconsole.assert(true);` });
    if (text.includes('export default')) await runConfig(directory, 'shown.mjs');
    else if (text.includes("from 'hotmut'"))
      await runShellCommand(directory, `node shown.mjs # ${RUNS_FOREVER.exec(text) ?? ''}`);
    else assert.doesNotMatch(await assertSucceeds(runHotmut(directory, ['list', '--mutate', 'shown.mjs'])), /Warning/);
  },

  ts: (content) => instrument([{ name: 'shown.ts', content }]),
  text: (text) => text.includes(SOURCE_PATH) && checkOutput(text, 'Update the page.'),
};

/** Returns the anchors that GitHub generates for the headings of `page`. */
function listAnchors(page) {
  const createSlug = ({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-');
  return pages.get(page)('heading').map(createSlug);
}

function listLinks(page) {
  const local = pages
    .get(page)('link', 'image')
    .filter(({ href }) => !/^\w+:/.test(href));
  return local
    .map(({ href }) => href.split('#'))
    .map(([file, anchor]) => ({ anchor, file: file ? path.posix.join(page, '..', file) : page }));
}

describe('the manual', { concurrency: 2 }, () => {
  before(createTemplate);

  for (const [page, tokens] of pages) {
    test(`has working examples in ${page}`, async (context) => {
      const [blocks, directory] = [tokens('code').filter(({ lang }) => lang in CHECKS), copyProject()];
      // A block that begins with a file name in a comment is written to that file for the page's other blocks.
      for (const { text } of blocks)
        for (const [, name] of text.matchAll(/^\/\/ ([\w.-]+\.\w+)\n/gy)) writeFiles(directory, { [name]: text });
      for (const { lang, text } of blocks) await context.test(text.split('\n')[0], () => CHECKS[lang](text, directory));
      for (const { text } of tokens('codespan')) {
        checkRepositoryNames(text);
        // Some code spans show only a command's syntax or name, or omit its values.
        if (!/[[<|…]|^hotmut \w+$/.test(text)) await checkInvocations(text).catch(ignoreMissingValue);
      }
    });
  }

  test('shows the current output in its picture', () => {
    const text = readFile(ROOT, 'docs/output.svg')
      .replace(/<[^>]*>/g, '')
      .replaceAll('&lt;', '<')
      .replaceAll('&amp;', '&');
    assert.ok(text.includes(SOURCE_PATH));
    checkOutput(text, 'Run: node scripts/picture.js.');
  });

  test('has valid commands in its recipes', async () => {
    for (const recipe of listFiles('docs/recipes'))
      assert.ok((await checkInvocations(readFile(ROOT, recipe).replace(/sh '(.*)'/g, '$1'))) > 0, recipe);
  });

  test('links only to existing files and headings, and to every page', () => {
    const links = [...pages.keys()].flatMap((page) => listLinks(page).map((link) => ({ page, ...link })));
    const isBroken = ({ file, anchor }) =>
      !fs.existsSync(path.join(ROOT, file)) || (anchor && pages.has(file) && !listAnchors(file).includes(anchor));
    assert.deepEqual(links.filter(isBroken), []);
    const isUnlinked = (page) => !links.some((link) => link.file === page && link.page !== page);
    const manual = [...pages.keys()].filter((page) => page.startsWith('docs/'));
    assert.deepEqual([...manual, ...listFiles('docs/recipes')].filter(isUnlinked), []);
  });
});
