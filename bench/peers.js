// Usage: node bench/peers.js <directory in which oxmutate and supercov are installed> <project directory>...
// Prints the time per mutant of each tool, with empty caches. supercov takes no ranges, and stops after its budget.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { CLI_PATH } = require('../__test__/support/project.js');
const { measureCommand, runCold } = require('./measure.js');

const SUPERCOV_BUDGET_SECONDS = 30;
const [toolDirectory, ...projects] = process.argv.slice(2).map((argument) => path.resolve(argument));
const getProgramPath = (name) => path.join(toolDirectory, 'node_modules/.bin', name);
const readJson = (...segments) => JSON.parse(fs.readFileSync(path.join(...segments), 'utf8'));
const countMutants = ({ files }) => Object.values(files).flatMap((file) => file.mutants).length;
const formatRate = (seconds, count) =>
  `${((1000 * seconds) / count).toFixed(1)} ms (${count} in ${seconds.toFixed(1)} s)`;

async function measureOxmutate(cwd, config) {
  // oxmutate does not recognize the name stryker.conf.json.
  const copy = path.join(cwd, 'stryker.config.json');
  fs.writeFileSync(copy, JSON.stringify(config), { flag: 'wx' });
  const flags = `--stryker-compat --max-load 99 --priority normal --reporter json -q --concurrency ${config.concurrency}`;
  const { wall } = await measureCommand(getProgramPath('oxmutate'), ['run', ...flags.split(' ')], { cwd }).finally(() =>
    fs.rmSync(copy),
  );
  return formatRate(wall, countMutants(readJson(cwd, 'reports/mutation/mutation.json')));
}

function measureSupercov(cwd, config, report) {
  const files = Object.keys(report.files).flatMap((file) => ['--file', file]);
  const args = ['mutants', '--json', '--budget', SUPERCOV_BUDGET_SECONDS, ...files, '--', 'npm', 'test'];
  const env = { ...process.env, CI: 'true', SUPERCOV_STRONG_WORKERS: config.concurrency };
  const startTime = performance.now();
  const { stdout } = spawnSync(getProgramPath('supercov'), args, { cwd, env, maxBuffer: Infinity });
  const seconds = (performance.now() - startTime) / 1000;
  fs.rmSync(path.join(cwd, '.supercov'), { recursive: true });
  const { summary, error } = JSON.parse(stdout);
  return error ? `Refused: ${error.message.replace(/\s+/g, ' ')}` : formatRate(seconds, summary.mutants);
}

async function main() {
  console.log('| Project | hotmut | oxmutate | supercov |\n|---|---|---|---|');
  for (const directory of projects) {
    const config = readJson(directory, 'stryker.conf.json');
    const { wall, report } = await runCold(directory, CLI_PATH);
    const cells = [
      formatRate(wall, countMutants(report)),
      config.testRunner === 'vitest' ? await measureOxmutate(directory, config) : '',
      config.mutate.some((pattern) => pattern.includes(':')) ? '' : measureSupercov(directory, config, report),
    ];
    console.log(`| ${path.basename(directory)} | ${cells.join(' | ')} |`);
  }
}

main();
