// `hotmut serve`, as Stryker's editor extension uses it. The protocol's own schemas check every response.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const { createRequire } = require('node:module');
const net = require('node:net');
const path = require('node:path');
const { describe, test } = require('node:test');
const { createExample } = require('../support/example.js');
const {
  assertRunFails,
  createExternalPath,
  isRunning,
  readFile,
  resolveInPackageSet,
  startHotmut,
  waitForLine,
  waitUntil,
  writeFiles,
} = require('../support/project.js');
const { RUNNERS, createFixtureFiles, createFixtureProject } = require('../support/runners.js');

const requireTool = createRequire(resolveInPackageSet('reporters', 'package.json'));
const { JSONRPCClient } = requireTool('json-rpc-2.0');
const { ConfigureResult, DiscoverResult, MutationTestResult } = requireTool('mutation-server-protocol');

const frameMessage = (body) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
const listResultMutants = ({ files }) =>
  Object.entries(files).flatMap(([file, { mutants }]) => mutants.map((mutant) => ({ ...mutant, file })));

function connect(input, output) {
  const client = new JSONRPCClient((request) => void output.write(frameMessage(JSON.stringify(request))));
  const [progress, unsolicited] = [[], []];
  let pending = Buffer.alloc(0);
  input.on('data', (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.includes('\r\n\r\n')) {
      const [header, length] = /^Content-Length: (\d+)\r\n\r\n/.exec(pending) ?? assert.fail(String(pending));
      const end = header.length + Number(length);
      if (pending.length < end) return;
      const message = JSON.parse(pending.subarray(header.length, end));
      pending = pending.subarray(end);
      if (message.method === 'reportMutationTestProgress') progress.push(MutationTestResult.parse(message.params));
      else if (message.id === null) unsolicited.push(message);
      else client.receive(message);
    }
  });
  return {
    unsolicited,
    request: (...args) => client.request(...args),
    configure: async (params) => ConfigureResult.parse(await client.request('configure', params)),
    discover: async (params) => DiscoverResult.parse(await client.request('discover', params)),
    async mutationTest(params) {
      const last = MutationTestResult.parse(await client.request('mutationTest', params));
      return [...progress.splice(0), last]
        .flatMap(listResultMutants)
        .toSorted((a, b) => a.replacement.localeCompare(b.replacement));
    },
  };
}

function startServer(context, directory, args) {
  const server = startHotmut(directory, args);
  context.after(() => server.kill());
  return server;
}

describe('serve', { concurrency: 2 }, () => {
  test('stdio: discovers and tests the requested mutants with stable ids, and detects edits', async (context) => {
    const createConfig = (options) => `console.log('noise'); module.exports = ${JSON.stringify(options)};`;
    const directory = createExample({
      'stryker.conf.js': createConfig({ incremental: true }),
      'src/[é].js': 'exports.on = true;',
    });
    const server = startServer(context, directory, ['serve', 'stdio']);
    const editor = connect(server.stdout, server.stdin);
    assert.deepEqual(await editor.configure({ configFilePath: '' }), { version: '0.4.0' });
    const all = listResultMutants(await editor.discover({}));
    assert.equal(new Set(all.map((mutant) => mutant.id)).size, 8);
    const [flag, sum] = [all[0], all.find((mutant) => mutant.replacement === 'a - b')];

    const ranges = [flag, sum].map((mutant) => ({ path: mutant.file, range: mutant.location }));
    const [killed, uncovered, ...others] = await editor.mutationTest({ files: [...ranges, { path: 'gone/' }] });
    assert.deepEqual(
      [killed.id, killed.location, killed.status, killed.coveredBy, killed.killedBy],
      [sum.id, sum.location, 'Killed', ['adds'], ['adds']],
    );
    assert.deepEqual(
      [uncovered.id, uncovered.file, uncovered.status, others],
      [flag.id, 'src/[é].js', 'NoCoverage', []],
    );

    writeFiles(directory, { 'src/[é].js': '', 'src/a.js': 'exports.on = [true];', 'src/half.js': 'let a = ;' });
    const { files } = await editor.discover({
      files: [{ path: path.join(directory, 'src/') }, { path: 'test/math.js' }],
    });
    const counts = Object.entries(files).map(([file, { mutants }]) => [file, mutants.length]);
    assert.deepEqual(counts, [
      ['src/[é].js', 0],
      ['src/a.js', 2],
      ['src/math.js', 7],
    ]);
    await assert.rejects(editor.mutationTest({ files: [{ path: 'src/half.js' }] }), /src\/half.js:1:9/);

    writeFiles(directory, { 'stryker.conf.js': createConfig({ incremental: true, mutate: ['src/math.js'] }) });
    const survived = all.find((mutant) => mutant.replacement === 'age > 18');
    const chosen = await editor.mutationTest({ mutants: { 'src/math.js': { mutants: [sum, survived] } } });
    assert.deepEqual(
      chosen.map((mutant) => [mutant.id, mutant.status]),
      [
        [sum.id, 'Killed'],
        [survived.id, 'Survived'],
      ],
    );
    assert.deepEqual(await editor.mutationTest({ files: [{ path: 'README.md' }] }), []);
    assert.ok(!fs.existsSync(path.join(directory, 'reports/mutation')));

    server.stdin.end();
    const { code, output } = await server.exited;
    assert.match(output, /noise[^]*Warning: .*src\/half.js:1:9/);
    assert.equal(code, 0);
  });

  const CONFIGS = {
    vitest: ['vitest.config.cjs', (setupFiles) => ({ test: { setupFiles: setupFiles } })],
    jest: ['jest.config.js', (setupFiles) => ({ setupFiles: setupFiles })],
    mocha: ['.mocharc.js', (setupFiles) => ({ require: setupFiles[0] })],
  };
  for (const [name, [configFile, createSettings]] of Object.entries(CONFIGS)) {
    test(`${name}: idle workers serve the next request, and load every edit`, async (context) => {
      const [startLog, testLog] = [createExternalPath(), createExternalPath()];
      const createLogCode = (file, ids) =>
        `process.getBuiltinModule('fs').appendFileSync(${JSON.stringify(file)}, ${ids} + ',');`;
      const readPids = (file) => readFile(file).split(',').filter(Boolean);
      const createFixture = (sum, check, setupFiles = []) => ({
        // A run that kills no mutant would also be audited by a source edit.
        source: `export function add(a, b) { return ${sum}; }\nexport const TWO = 1 + 1;`,
        tests: `${createLogCode(testLog, '[process.pid, process.ppid]')} test('adds', () => assert.ok(lib.TWO && (${check})));`,
        files: {
          [configFile]: `${createLogCode(startLog, 'process.pid')} module.exports = ${JSON.stringify(createSettings(setupFiles))};`,
          'strict.cjs': 'globalThis.isStrict = true;',
        },
      });
      const directory = createFixtureProject(createFixture('a + b', 'lib.add(1, 2)'), name);
      const server = startServer(context, directory, [
        'serve',
        'stdio',
        '--',
        '--concurrency',
        '1',
        '--mutator',
        'ArithmeticOperator',
      ]);
      const editor = connect(server.stdout, server.stdin);
      const request = async () =>
        (await editor.mutationTest({}))
          .filter((mutant) => mutant.location.start.line === 1)
          .flatMap((mutant) => [mutant.replacement, mutant.status]);
      /** Waits for idle workers that have not run a test, then edits the project. Returns their process ids. */
      const editWhenIdle = async (...edit) => {
        const listIdlePids = () => readPids(startLog).filter((id) => isRunning(id) && !readPids(testLog).includes(id));
        // One worker, and two for the audit. Vitest starts its workers later.
        await waitUntil(() => listIdlePids().length >= (name === 'vitest' ? 1 : 3));
        const ids = listIdlePids();
        const {
          'src/lib.js': source,
          'test/lib.test.js': tests,
          ...others
        } = createFixtureFiles(createFixture(...edit), RUNNERS[name]);
        writeFiles(directory, {
          'src/lib.js': source,
          'test/lib.test.js': tests,
          ...(edit[2] && { [configFile]: others[configFile] }),
        });
        return ids;
      };
      assert.deepEqual(await request(), ['a - b', 'Survived']);

      const check = 'globalThis.isStrict ? lib.add(1, 2) === 2 : lib.add(1, 2)';
      const warmPids = await editWhenIdle('a * b', check);
      assert.deepEqual(await request(), ['a / b', 'Survived']);
      assert.ok(warmPids.some((id) => readPids(testLog).includes(id)));

      const stalePids = await editWhenIdle('a * b', check, ['./strict.cjs']);
      assert.deepEqual(await request(), ['a / b', 'Killed']);
      assert.ok(!stalePids.some((id) => readPids(testLog).includes(id)));

      const lastPids = await editWhenIdle('a * b', check);
      server.stdin.end();
      assert.equal((await server.exited).code, 0);
      await waitUntil(() => !lastPids.some(isRunning));
    });
  }

  test('socket: responds to invalid requests, rejects HTTP, and stops the run of a client that disconnects', async (context) => {
    const pidFile = createExternalPath();
    const directory = createExample({
      'my.json': { mutate: ['src/math.js:1-1'] },
      'test/waits.js': `it('waits', () => { require('child_process').execSync('echo $PPID > ${pidFile}'); for (;;); });`,
    });
    const server = startServer(context, directory, ['serve', 'socket', '--', 'my.json']);
    const [, port] = /^Stryker server listening on localhost:(\d+)\n/.exec(await once(server.stderr, 'data'));
    const socket = net.connect(port, 'localhost');
    const editor = connect(socket, socket);
    socket.write(frameMessage('{'));
    await assert.rejects(editor.request('toString'), { code: -32601 });
    await assert.rejects(editor.discover({ files: [{ path: 1 }] }), { code: -32602 });
    assert.deepEqual(
      [editor.unsolicited[0].error.code, listResultMutants(await editor.discover()).length],
      [-32700, 2],
    );

    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'discover' });
    const httpClient = net.connect(port, 'localhost').resume();
    httpClient.write(`POST / HTTP/1.1\r\nHost: localhost\r\n${frameMessage(body)}`);
    await once(httpClient, 'close');
    assert.equal(httpClient.bytesRead, 0);
    await assertRunFails(directory, ['serve', 'socket', '--port', port], /localhost.*EADDRINUSE/);

    editor.mutationTest({});
    const pid = await waitForLine(pidFile);
    socket.destroy();
    await waitUntil(() => !isRunning(pid));
    server.kill();
    assert.equal((await server.exited).code, 143);
  });

  test('runServer prints its port', async (context) => {
    const server = startServer(context, createExample(), ['runServer', '--mutate', 'src/math.js:2-2']);
    const socket = net.connect(JSON.parse(await once(server.stdout, 'data')).port, 'localhost');
    assert.equal(listResultMutants(await connect(socket, socket).discover({})).length, 5);
    socket.destroy();
  });
});
