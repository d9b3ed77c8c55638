// Tests and mutants that use files, processes, threads and ports. See support/behaviors.js for the format.
const assert = require('node:assert/strict');
const fs = require('node:fs');

exports.sourceAsText = {
  title: 'tests a function that is serialized as text, and a source file that is read as data',
  name: 'text',
  source: `export function getFive() { return 2 + 3; }
    export function uncalled() { return 'literal'; }`,
  tests: `import vm from 'node:vm'; import fs from 'node:fs';
    test('evaluates', () => assert.equal(vm.runInNewContext('(' + lib.getFive + ')()'), 5));
    test('reads the source', () => { const text = fs.readFileSync('src/text.js', 'utf8'); assert.ok(text.includes("'literal'") && !/hotmut|nocheck/i.test(text)); });`,
  mutate: ['2 + 3', "'literal'"],
  expected: [
    ['getFive', '2 - 3', 'Killed'],
    ['uncalled', '""', 'Killed'],
  ],
};

exports.childProcesses = {
  title: 'tests code that runs only in a child process or a worker thread',
  name: 'children',
  source: `export function runInChild(a) { return a + 1; }
    export function runInThread(a) { return a * 2; }`,
  skipsImport: true,
  files: {
    'child.mjs': "import { runInChild } from './src/children.js'; console.log(runInChild(1));",
    'thread.mjs': `import { runInThread } from './src/children.js'; import { parentPort } from 'node:worker_threads';
      parentPort.postMessage(runInThread(1));`,
  },
  tests: `import { execFileSync } from 'node:child_process'; import { once } from 'node:events'; import { Worker } from 'node:worker_threads';
    test('child', () => assert.equal(execFileSync(process.execPath, ['child.mjs'], { env: {} }).toString(), '2\\n'));
    test('thread', async () => { const worker = new Worker('./thread.mjs');
      const [[result]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')]); assert.ok(result > 0); });`,
  mutate: ['a + 1', '{ return a * 2; }'],
  expected: [
    ['runInChild', 'a - 1', 'Killed'],
    ['runInThread', 'a / 2', 'Survived'],
    ['runInThread', '{}', 'Killed'],
  ],
};

exports.processEffects = {
  title: 'continues after a mutant exits the process, writes 15 MB of output or leaves a child process running',
  name: 'process',
  source: `import { spawn } from 'node:child_process';
    export function exitIf(isFatal) { if (isFatal === true) process.exit(3); }
    export function logIf(isVerbose, text) { if (isVerbose === true) process.stderr.write(text.repeat(3e6)); }
    export function spawnIf(isEnabled, args) { if (isEnabled === true) spawn('sleep', args, { stdio: 'ignore' }).unref(); }`,
  tests: `test('exit', () => lib.exitIf(false));
    test('output', () => lib.logIf(false, 'line\\n'));
    test('spawn', () => lib.spawnIf(false, ['3']));`,
  mutate: ['true) process.exit', 'true) process.stderr', 'true) spawn'],
  expected: [
    ['exitIf', 'false', 'Killed'],
    ['logIf', 'false', 'Survived'],
    ['spawnIf', 'false', 'Survived'],
  ],
};

exports.files = {
  title: 'restores files in the project and in the temporary directory',
  name: 'files',
  source: `import fs from 'node:fs';
    function getPath(directory, id) { return directory + '/out-' + id; }
    export function save(directory, id) { fs.writeFileSync(getPath(directory, id), id); }
    export function isSaved(directory, id) { return fs.existsSync(getPath(directory, id)); }
    export function clean(directory) { fs.rmSync(directory + '/tmp', { recursive: true, force: true }); }`,
  files: { 'data/keep.txt': 'kept' },
  tests: `import os from 'node:os'; import fs from 'node:fs';
    test('writes', () => { lib.save('data', 'a'); lib.save(os.tmpdir() + '/.', 'b'); });
    test('reads', () => assert.ok(lib.isSaved('data', 'a')));
    test('cleans', () => { lib.clean('data'); assert.equal(fs.readFileSync('data/keep.txt', 'utf8'), 'kept'); });`,
  mutate: ["'/out-'", 'fs.writeFileSync(getPath(directory, id), id);', "'/tmp'", 'recursive: true'],
  expected: [
    ['function save', ';', 'Killed'],
    ['function clean', '""', 'Killed'],
    ['function clean', 'false', 'Survived'],
  ],
  check({ directory }) {
    assert.deepEqual(fs.readdirSync(`${directory}/data`), ['keep.txt']);
  },
};

exports.fixedPort = {
  title: 'serializes tests that bind a fixed port, and tests code that is covered only through HTTP',
  name: 'port',
  source: `export function route(url) { return url === '/a' ? 'found' : 'unchecked'; }
    export function isInRange(n) { return n > 1; }`,
  tests: `import http from 'node:http'; import { text } from 'node:stream/consumers';
    const port = Number(process.env.FIXED_PORT ?? 24099);
    const get = (path) => new Promise((resolve, reject) => http.get({ host: '127.0.0.1', port, path, agent: false }, resolve).on('error', reject)).then(text);
    test('serves', async () => {
      const server = http.createServer((request, response) => response.end(lib.route(request.url) + (lib.isInRange(5) ? '' : '!')));
      await new Promise((resolve, reject) => server.on('error', reject).listen(port, '127.0.0.1', resolve));
      try { assert.equal(await get('/a'), 'found'); await get('/b'); } finally { await new Promise((resolve) => server.close(resolve)); }
    });`,
  mutate: ["'found' : 'unchecked'", 'n > 1'],
  expected: [
    ['route', '""', 'Killed'],
    ['isInRange', 'n >= 1', 'Survived'],
  ],
};
