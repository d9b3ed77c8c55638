// Usage: npm run bench -- [--peers <directory>] [--large <project directory>] <project directory>...
// Runs every benchmark in sequence. The first two projects are also measured with incremental runs.
// See docs/performance.md.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { CLI_PATH, createExternalPath } = require('../__test__/support/project.js');
const { measureNode, runCold } = require('./measure.js');

const options = { peers: { type: 'string' }, large: { type: 'string' } };
const { values, positionals: projects } = parseArgs({ options, allowPositionals: true });

function runBenchmark(name, ...args) {
  console.log(`\n## ${name}\n`);
  execFileSync(process.execPath, [path.join(__dirname, `${name}.js`), ...args], { stdio: 'inherit' });
}

/** Measures a project on which StrykerJS would take hours. */
async function measureLargeProject(directory) {
  runBenchmark('instrument', directory);
  const { wall, memory } = await runCold(directory, CLI_PATH, ['--fileLogLevel', 'debug']);
  const log = createExternalPath();
  fs.copyFileSync(path.join(directory, 'stryker.log'), log);
  fs.rmSync(path.join(directory, 'stryker.log'));
  const rerun = await measureNode([CLI_PATH, '--incremental', '--reporters', 'json'], directory);
  console.log(`First run: ${wall.toFixed(0)} s, ${memory.toFixed(0)} MB. Unchanged rerun: ${rerun.wall.toFixed(2)} s.`);
  runBenchmark('sections', directory);
  execFileSync('cargo', ['run', '--quiet', '--example', 'simulate', '--', log], { cwd: __dirname, stdio: 'inherit' });
}

async function main() {
  console.log(`${os.availableParallelism()} cores, ${os.cpus()[0].model}, Node ${process.version}`);
  for (const name of ['small', 'overhead', 'scale', 'sandbox', 'install']) runBenchmark(name);
  if (projects.length > 0) {
    runBenchmark('compare', ...projects);
    runBenchmark('later', ...projects.slice(0, 2));
    for (const directory of projects.slice(0, 2)) runBenchmark('watch', directory);
    await runCold(projects[0], CLI_PATH, ['--disableBail']);
    runBenchmark('sections', projects[0]);
    runBenchmark(
      'checker',
      ...projects.slice(0, 2).filter((directory) => fs.existsSync(path.join(directory, 'tsconfig.json'))),
    );
    if (values.peers) runBenchmark('peers', values.peers, ...projects);
  }
  if (values.large) await measureLargeProject(path.resolve(values.large));
}

main();
