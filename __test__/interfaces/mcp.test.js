// `hotmut mcp`, through the official client, which checks every response against the tool's output schema.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { Client } = require('@modelcontextprotocol/client');
const { StdioClientTransport } = require('@modelcontextprotocol/client/stdio');
const { EXAMPLE_FILES, createExample, createExampleTest } = require('../support/example.js');
const {
  CLI_PATH,
  createExternalPath,
  isRunning,
  startHotmut,
  waitForLine,
  waitUntil,
  writeFiles,
} = require('../support/project.js');

const listReplacements = ({ survivors }) => survivors.map(({ replacement }) => replacement);

async function connect(context, cwd, options) {
  const client = new Client({ name: 'test', version: '1' }, options);
  const [args, env] = [[CLI_PATH, 'mcp', '--concurrency', '1'], { TMPDIR: process.env.TMPDIR }];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: 'ignore' }));
  context.after(() => client.close());
  const { tools } = await client.listTools();
  const callTool = (name, input = {}, requestOptions = {}) =>
    client.callTool({ name, arguments: input }, requestOptions);
  return {
    tools,
    callTool,
    async getResult(...request) {
      const { isError, content, structuredContent } = await callTool(...request);
      assert.ok(!isError, content[0].text);
      assert.deepEqual(JSON.parse(content[0].text), structuredContent);
      return structuredContent;
    },
    async assertToolFails(name, input, message) {
      const { isError, content, structuredContent } = await callTool(name, input);
      assert.deepEqual([isError, structuredContent], [true, undefined], content[0].text);
      assert.match(content[0].text, message);
    },
  };
}

describe('mcp', { concurrency: 2 }, () => {
  test('an agent runs, lists, explains, writes a test and confirms it', async (context) => {
    const directory = createExample();
    const { tools, getResult, assertToolFails } = await connect(context, directory);
    assert.deepEqual(
      tools.map((tool) => `${tool.name} ${tool.outputSchema.type}`),
      ['run object', 'list_survivors object', 'explain object', 'retest object'],
    );
    await assertToolFails('list_survivors', {}, /\b7 mutants.*\brun\b/);

    const progress = [];
    const [partial, complete] = await Promise.all([
      getResult('run', { files: ['src/math.js:2'], mutators: ['EqualityOperator'] }),
      getResult('run', {}, { onprogress: (update) => progress.push(`${update.progress}/${update.total}`) }),
    ]);
    assert.deepEqual([partial.detected, listReplacements(partial)], [1, ['age > 18']]);
    assert.deepEqual([complete.score, complete.pending, listReplacements(complete)], [71.43, 0, ['true', 'age > 18']]);
    assert.equal(progress[0], '0/5');

    const first = await getResult('list_survivors', { limit: 1 });
    const [{ id, file, line, original }] = first.survivors;
    assert.deepEqual([file, line, original, first.undetected], ['src/math.js', 2, 'age >= 18', 2]);
    const [explained] = (await getResult('explain', { target: first.nextCursor, values: true })).mutants;
    assert.deepEqual([explained.replacement, explained.tests], ['true', ['test/math.js:3 is adult']]);
    assert.match(explained.reason, /never changed a value/);
    assert.match(explained.values[0].inputs, /30/);

    writeFiles(directory, { 'test/more.js': createExampleTest('assert.ok(!math.isAdult(3))') });
    const stale = await getResult('list_survivors');
    assert.deepEqual([stale.score, stale.pending, stale.survivors], [undefined, 2, []]);
    const { status, killedBy } = await getResult('retest', { id });
    assert.deepEqual([status, killedBy], ['Killed', ['test/more.js more']]);
    assert.equal((await getResult('retest', { id: '5' })).status, 'Survived');
    // Killing the mutants of one page does not make the next page skip any.
    const second = await getResult('list_survivors', { limit: 1, cursor: first.nextCursor });
    assert.deepEqual([listReplacements(second), second.nextCursor], [['age > 18'], undefined]);

    writeFiles(directory, {
      'src/math.js': `exports.half = function (n) { return n / 2; };\n${EXAMPLE_FILES['src/math.js']}`,
    });
    await assertToolFails('retest', { id }, /src\/math.js:2/);
    const { mutants } = await getResult('explain', { target: 'src/math.js:3' });
    const survived = mutants.filter((mutant) => mutant.status === 'Survived');
    assert.deepEqual(
      [mutants.length, survived.map((mutant) => `${mutant.id} ${mutant.replacement}`)],
      [5, ['7 age > 18']],
    );
    await assertToolFails('retest', { id: '99' }, /no mutant 99/);
    assert.ok(!fs.existsSync(path.join(directory, 'reports')));
  });

  test('a failed run is an error until a run succeeds, budgets apply, and a canceled run stops', async (context) => {
    const [outageMarker, pidFile] = [createExternalPath(), createExternalPath()];
    const needsService = `assert.notEqual(require('child_process').spawnSync('ls', [${JSON.stringify(outageMarker)}]).status, 0)`;
    const directory = createExample({ 'test/more.js': createExampleTest(needsService) });
    const { getResult, callTool, assertToolFails } = await connect(context, directory, {
      versionNegotiation: { mode: 'auto' },
    });

    const limited = await getResult('run', { maxSurvivors: 1, files: ['src/math.js:2'] });
    assert.ok(limited.undetected === 1 && limited.pending > 0 && /\brun\b/.test(limited.note), JSON.stringify(limited));
    const cachedScope = { mutators: ['ArithmeticOperator'] };
    assert.equal((await getResult('run', cachedScope)).score, 100);
    // No file changes, so the store still contains that undetected mutant.
    fs.writeFileSync(outageMarker, '');
    await assertToolFails('run', {}, /fail[^]*more/);
    await assertToolFails('list_survivors', {}, /(last|previous) run/);
    await assertToolFails('explain', { target: '3' }, /(last|previous) run/);
    await assertToolFails('run', cachedScope, /fail/);

    const hang = `require('fs').writeFileSync(${JSON.stringify(pidFile)}, process.pid + '\\n'); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);`;
    writeFiles(directory, { 'test/more.js': createExampleTest(hang) });
    const controller = new AbortController();
    const canceled = callTool('run', {}, { signal: controller.signal });
    const pid = await waitForLine(pidFile);
    controller.abort();
    await assert.rejects(canceled);
    await waitUntil(() => !isRunning(pid));
    await assertToolFails('run', { maxSeconds: 1 }, /time/);
    await assertToolFails('list_survivors', {}, /(last|previous) run/);

    fs.rmSync(path.join(directory, 'test/more.js'));
    await getResult('run');
    assert.deepEqual(listReplacements(await getResult('list_survivors')), ['true', 'age > 18']);
    writeFiles(directory, { 'hotmut.config.json': { mochaOptions: { grep: 'adds' } } });
    await assertToolFails('list_survivors', {}, /\b7 mutants/);

    writeFiles(directory, { 'test/math.js': `it('adds nothing', () => {});` });
    assert.match((await getResult('run')).warnings[0], /^No test (covers|reaches)/);
  });

  test('arguments cannot name a path outside the project or set an option', async (context) => {
    const [directory, other] = [createExample(), createExample()];
    fs.symlinkSync(other, path.join(directory, 'link'));
    const { assertToolFails } = await connect(context, directory);
    const siblingPath = `../${path.basename(other)}/src`;
    for (const file of [`${other}/src/math.js`, `${siblingPath}/math.js`, `${siblingPath}/*.js`, 'link/src/math.js']) {
      for (const tool of ['run', 'list_survivors'])
        await assertToolFails(tool, { files: ['src', file] }, /outside the project/);
      await assertToolFails('explain', { target: `${file}:2` }, /outside the project/);
    }
    await assertToolFails('run', { files: ['src/**/*.js'] }, /pattern/);
    await assertToolFails('run', { files: ['test'] }, /no mutant/);
    await assertToolFails('list_survivors', { cursor: 'x' }, /nextCursor/);
    await assertToolFails('run', { since: '--help' }, /validation/);
    await assertToolFails('run', { buildCommand: 'true' }, /validation/);
    await assertToolFails('retest', { id: '--help' }, /validation/);
    assert.ok(![directory, other].some((root) => fs.existsSync(path.join(root, '.hotmut'))));
  });

  test('stdout contains only protocol messages, and the server exits when stdin closes', async () => {
    const directory = createExample({
      'hotmut.config.mjs': `console.log('noise'); export default { logLevel: 'debug' };`,
    });
    const server = startHotmut(directory, ['mcp', '--logLevel', 'debug', '--mutator', 'ArithmeticOperator']);
    let stdout = '';
    server.stdout.on('data', (chunk) => (stdout += chunk));
    const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    const clientInfo = { name: 'test', version: '1' };
    send({ id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } });
    send({ method: 'notifications/initialized' });
    send({ id: 2, method: 'tools/call', params: { name: 'run' } });
    await waitUntil(() => stdout.split('\n').length > 2);
    server.stdin.end();
    const { code, output } = await server.exited;
    const [, response, ...others] = stdout.trim().split('\n').map(JSON.parse);
    assert.deepEqual([code, response.result.structuredContent.score, others], [0, 100, []]);
    assert.match(output, /noise[^]*test\/math\.js/);
  });
});
