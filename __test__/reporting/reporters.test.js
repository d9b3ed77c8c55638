// Reporter plugins, the event recorder, the dashboard and the log file.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { startDashboard } = require('../support/dashboard.js');
const { EXAMPLE_FILES, EXAMPLE_STATUSES, createExample, formatStatuses } = require('../support/example.js');
const { INCREMENTAL_FILE } = require('../support/incremental.js');
const {
  REPORT_PATH,
  listMutants,
  readFile,
  resolveInPackageSet,
  runHotmut,
  writeFiles,
} = require('../support/project.js');

/** Installs `code` as an ES module package that has StrykerJS's API as its own dependency, as under pnpm. */
function createExampleWithPlugin(files, code) {
  const directory = createExample({
    ...files,
    'node_modules/stryker-spy/package.json': { type: 'module', exports: { import: './index.js' } },
    'node_modules/stryker-spy/index.js': code,
  });
  const packages = resolveInPackageSet('reporters', 'node_modules');
  fs.symlinkSync(packages, path.join(directory, 'node_modules/stryker-spy/node_modules'));
  return directory;
}

const SPY_PLUGIN = `
  import fs from 'node:fs';
  import { commonTokens, declareFactoryPlugin, declareValuePlugin, PluginKind, tokens } from '@stryker-mutator/api/plugin';
  const events = [];
  class Recorder { dispose() { fs.writeFileSync('events.json', JSON.stringify(events)); } }
  class Spy {
    static inject = tokens(commonTokens.logger, commonTokens.options, commonTokens.fileDescriptions, 'recorder');
    constructor(logger, { spy, thresholds }, files) {
      logger.info('%s %s, above %d', spy.greeting, spy.name(), thresholds.high);
      logger.debug('debugOnly');
      events.push(['files', files]);
    }
    onDryRunCompleted(event) { events.push(['dryRun', event]); }
    onMutationTestingPlanReady(event) { events.push(['plan', event.mutantPlans]); }
    onMutantTested(result) { events.push(['mutant', result]); }
    onMutationTestReportReady(report, metrics) { events.push(['score', metrics.systemUnderTestMetrics.metrics.mutationScore]); }
    async wrapUp() { await new Promise((resolve) => setTimeout(resolve, 20)); events.push(['end']); process.exitCode = 3; }
  }
  const create = (injector) => injector.provideClass('recorder', Recorder).injectClass(Spy);
  create.inject = tokens(commonTokens.injector);
  export const strykerPlugins = [
    declareFactoryPlugin(PluginKind.Reporter, 'Spy', create),
    declareValuePlugin(PluginKind.Reporter, 'broken', { async onDryRunCompleted() { throw new Error('plugin error'); } }),
  ];
  export const strykerValidationSchema = { properties: { spy: { properties: { greeting: { default: 'hello' } } } } };`;

describe('reporter plugins', { concurrency: 2 }, () => {
  test("receive StrykerJS's injections, events and metrics, also for reused verdicts", async () => {
    const directory = createExampleWithPlugin(
      {
        'stryker.conf.js': `const spy = { name: () => 'you', big: 10n, token: 'secretValue', build: Date.now() }; spy.self = spy;
          module.exports = { plugins: ['@stryker-mutator/absent-runner', 'stryker-*'], reporters: ['broken', 'spy', 'json'],
            spy, incremental: true, fileLogLevel: 'debug', ignorePatterns: ['events.json'] };`,
      },
      SPY_PLUGIN,
    );
    const run = async () => {
      const { code, output } = await runHotmut(directory);
      assert.equal(code, 3, output);
      const events = JSON.parse(readFile(directory, 'events.json'));
      const order = ['files', 'dryRun', 'plan', ...EXAMPLE_STATUSES.map(() => 'mutant'), 'score', 'end'];
      assert.deepEqual(
        events.map(([name]) => name),
        order,
      );
      const mutants = events.slice(3, -2).map(([, mutant]) => mutant);
      assert.deepEqual(formatStatuses(mutants).toSorted(), EXAMPLE_STATUSES);
      return { output, sum: mutants.find((mutant) => mutant.id === '1'), ...Object.fromEntries(events) };
    };
    const { output, files, dryRun, plan, sum, score } = await run();
    const fileName = path.join(directory, 'src/math.js');
    assert.match(output, /"spy.name".*function[^]*Spy: hello you, above 80\n/);
    assert.match(output, /Error: .*"broken".*onDryRunCompleted.*plugin error/);
    assert.doesNotMatch(output, /debugOnly|Unknown option|absent/);
    assert.match(
      readFile(directory, 'stryker.log'),
      /DEBUG Spy: debugOnly\n[^]*DEBUG (?!Spy)[^]*INFO Mutation score: 71.43%/,
    );
    assert.doesNotMatch(readFile(directory, REPORT_PATH), /secretValue/);
    assert.deepEqual(
      [files[fileName], files[path.join(directory, 'test/math.js')]],
      [{ mutate: true }, { mutate: false }],
    );
    assert.deepEqual(
      dryRun.result.tests.map((result) => [result.id, result.status]),
      [
        ['adds', 0],
        ['is adult', 0],
      ],
    );
    assert.ok(dryRun.timing.net > 0 && plan[1].runOptions.timeout > 5000);
    assert.deepEqual(
      [plan[1].plan, plan[1].runOptions.testFilter, plan[1].mutant.location.start],
      ['Run', ['adds'], { line: 0, column: 39 }],
    );
    assert.deepEqual(
      [sum.fileName, sum.location.start, sum.coveredBy, sum.killedBy, score.toFixed(2)],
      [fileName, { line: 1, column: 40 }, ['adds'], ['adds'], '71.43'],
    );
    assert.deepEqual(new Set((await run()).plan.map((mutantPlan) => mutantPlan.plan)), new Set(['EarlyResult']));
  });

  test('one that needs the missing metrics package is rejected before the run', async () => {
    const value = '{ onMutationTestReportReady(report, metrics) {} }';
    const directory = createExample({
      'my.js': `module.exports = { strykerPlugins: [{ kind: 'Reporter', name: 'my', value: ${value} }] };`,
    });
    const { code, output } = await runHotmut(directory, ['--appendPlugins', './my.js', '--reporters', 'my']);
    assert.match(output, /^Error: .*npm install --save-dev mutation-testing-metrics\n$/);
    assert.equal(code, 1);
  });

  test('event-recorder replaces its own files and no others', async () => {
    const directory = createExample({
      'stryker.conf.json': { reporters: ['event-recorder'], eventReporter: { baseDir: 'src' } },
      'src/00099-onMutantTested.json': {},
      'src/00001-onboarding.json': {},
    });
    const { code, output } = await runHotmut(directory);
    assert.equal(code, 0, output);
    const names = fs.readdirSync(path.join(directory, 'src')).toSorted();
    assert.deepEqual(names.toSpliced(3, 7), [
      '00000-onDryRunCompleted.json',
      '00001-onMutationTestingPlanReady.json',
      '00001-onboarding.json',
      '00009-onMutationTestReportReady.json',
      'math.js',
    ]);
    assert.deepEqual(
      formatStatuses(listMutants(JSON.parse(readFile(directory, 'src', names.at(-2))))),
      EXAMPLE_STATUSES,
    );
  });
});

describe('dashboard', { concurrency: 2 }, () => {
  const API_KEY = 'key-5f1c9e';
  const createOptions = (baseUrl, overrides) => ({
    baseUrl,
    project: 'github.com/o/r',
    version: 'fix/a b',
    ...overrides,
  });

  test('an uploaded report is reusable as the incremental file, and no output contains the API key', async (context) => {
    const { url, uploads } = await startDashboard(context, API_KEY);
    const files = {
      'stryker.conf.json': {
        reporters: ['dashboard', 'json', 'html', 'event-recorder'],
        dashboard: createOptions(url, { module: 'a&b' }),
        incremental: true,
        logLevel: 'trace',
        fileLogLevel: 'trace',
      },
      'test/math.js': EXAMPLE_FILES['test/math.js'].replace(
        ', 5)',
        ', 5, `key: ${process.env.STRYKER_DASHBOARD_API_KEY}`)',
      ),
    };
    const directory = createExample(files);
    const { code, output } = await runHotmut(directory, [], { STRYKER_DASHBOARD_API_KEY: API_KEY });
    assert.equal(code, 0, output);
    assert.match(output, /\/reports\/github.com\/o\/r\/fix\/a b\?module=a&b/);
    assert.match(listMutants(uploads[0])[1].statusReason, /key: undefined/);
    const written = ['.hotmut', 'reports'].flatMap((outputDirectory) =>
      fs
        .readdirSync(path.join(directory, outputDirectory), { recursive: true })
        .map((name) => path.join(directory, outputDirectory, name)),
    );
    const texts = written.filter((file) => fs.statSync(file).isFile()).map((file) => readFile(file));
    assert.ok(
      ![output, readFile(directory, 'stryker.log'), JSON.stringify(uploads), ...texts].some((text) =>
        text.includes(API_KEY),
      ),
    );

    const download = await fetch(`${url}/github.com/o/r/fix/a%20b?module=a%26b`);
    const clone = createExample({ ...files, [INCREMENTAL_FILE]: await download.text() });
    const secondRun = await runHotmut(clone, [], { STRYKER_DASHBOARD_API_KEY: 'another' });
    assert.match(secondRun.output, /\b0 to test[^]*Error: .*not uploaded.*key/);
    assert.deepEqual([secondRun.code, uploads.length], [0, 1]);
  });

  test('the hash of a short password is not uploaded', async (context) => {
    const { url, uploads } = await startDashboard(context, API_KEY);
    const directory = createExample({
      'stryker.conf.json': { reporters: ['dashboard'], dashboard: createOptions(url), incremental: true },
      'test/env.js': 'it("reads", () => [process.env.DB_PASSWORD, process.env.MODE]);',
    });
    await runHotmut(directory, [], { STRYKER_DASHBOARD_API_KEY: API_KEY, DB_PASSWORD: 'hunter2', MODE: 'quick' });
    const { variable, variablesIn } = uploads[0].hotmut.snapshot.groups[0].inputs;
    assert.deepEqual([variable.DB_PASSWORD, variablesIn['test/env.js'], variable.MODE > 0], [0, 0, true]);
  });

  test('a partial run is uploaded only as an incremental file, and each failure has a specific message', async (context) => {
    const { url, uploads } = await startDashboard(context, API_KEY);
    const directory = createExample();
    const run = async (options, args, key = API_KEY) => {
      writeFiles(directory, { 'stryker.conf.json': { dashboard: options } });
      const env = { STRYKER_DASHBOARD_API_KEY: key, GITHUB_ACTION: '', CIRCLECI: '', HAS_JOSH_K_SEAL_OF_APPROVAL: '' };
      const { code, output } = await runHotmut(directory, [...args, '--reporters', 'dashboard'], env);
      assert.ok(code === 0 && !output.includes(API_KEY), output);
      return output;
    };
    assert.match(
      await run(createOptions(url), ['--max-alive', '1', '--concurrency', '1']),
      /not (sent|uploaded).*Pending/,
    );
    assert.match(await run(createOptions(url), ['report', '--incremental']), /excludes 1\b[^]*Uploaded/);
    await run(createOptions(url, { reportType: 'mutationScore' }), ['--incremental']);
    assert.deepEqual([listMutants(uploads[0]).length, uploads[1]], [6, { mutationScore: 500 / 7 }]);
    for (const [options, key, message] of [
      [{ baseUrl: url }, API_KEY, /"dashboard.project"/],
      [createOptions(url), '', /STRYKER_DASHBOARD_API_KEY/],
      [createOptions(url), `${API_KEY}\nmore`, /not uploaded.*\*\*\*/],
      [createOptions(url, { project: 'r' }), API_KEY, / 400: .*Missing version/],
      [createOptions(url.replace('api', 'moved')), API_KEY, /"dashboard.baseUrl".* 307: you sent \*\*\*/],
      [createOptions(url.replace('api', 'dead')), API_KEY, /other side closed/],
    ]) {
      assert.match(await run(options, ['report'], key), message);
    }
    assert.equal(uploads.length, 2);
  });
});
