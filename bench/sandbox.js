// Usage: node bench/sandbox.js [<another hotmut's bin/hotmut.js>]
// Times a Mocha suite whose tests write project files with one worker and with two, and the start of a large project.
const fs = require('node:fs');
const { CLI_PATH, createProject, runToReport, writeFiles } = require('../__test__/support/project.js');
const { measureMedian, measureNode, runCold } = require('./measure.js');

const MODULE_COUNT = 30;
const programs = [CLI_PATH, ...process.argv.slice(2)];

function createWritingProject() {
  const files = { 'package.json': { scripts: { test: 'mocha' } } };
  for (let index = 0; index < MODULE_COUNT; index++) {
    files[`src/store${index}.js`] = `const fs = require('node:fs'), zlib = require('node:zlib');
      exports.save = (file, rows) => fs.writeFileSync(file, zlib.gzipSync(rows.filter((row) => row.size > ${index}).map(JSON.stringify).join('\\n')));
      exports.countRows = (file) => zlib.gunzipSync(fs.readFileSync(file)).toString().split('\\n').length;`;
    files[`test/store${index}.js`] =
      `const assert = require('node:assert'), fs = require('node:fs'), store = require('../src/store${index}');
      it('saves ${index}', () => {
        fs.mkdirSync('output', { recursive: true });
        store.save('output/rows.gz', Array.from({ length: 5000 }, (_, size) => ({ size })));
        assert.equal(store.countRows('output/rows.gz'), ${4999 - index});
      });`;
  }
  return createProject(files);
}

function createLargeProject() {
  const directory = createProject({
    'package.json': { scripts: { test: 'mocha' } },
    'src/add.js': 'exports.add = (a, b) => a + b;',
    'test/add.js': "it('adds', () => require('node:assert').equal(require('../src/add').add(2, 3), 5));",
  });
  for (let index = 0; index < 50_000; index++)
    writeFiles(directory, { [`assets/${index % 500}/${index}.txt`]: `${index}` });
  return directory;
}

async function printRow(title, run) {
  const times = [];
  for (const program of programs) times.push(`${(await measureMedian(() => run(program))).toFixed(2)} s`);
  console.log(`| ${title} | ${times.join(' | ')} |`);
}

/** The machine's speed drifts, so each run with two workers is compared with the one before it. */
async function printSpeedup(directory) {
  // `runCold` samples memory with `ps`, which would slow only the run with two workers.
  const measureRun = async (count) => {
    const startTime = performance.now();
    fs.rmSync(`${directory}/.hotmut`, { recursive: true, force: true });
    await runToReport(directory, ['-c', count, '--cleanTempDir', 'always']);
    return performance.now() - startTime;
  };
  const speedup = await measureMedian(async () => ({ wall: (await measureRun('1')) / (await measureRun('2')) }));
  console.log(`| Tests that write files, two workers against one | ${speedup.toFixed(2)}x |`);
}

async function main() {
  const [writing, large] = [createWritingProject(), createLargeProject()];
  await printSpeedup(writing);
  await printRow('50,000 files, first run', (program) => runCold(large, program));
  await printRow('50,000 files, kept sandbox', (program) => measureNode([program, '--reporters', 'json'], large));
}

main();
