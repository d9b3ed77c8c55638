// Usage: node bench/compare.js [--rerun] <project directory>...
// Runs StrykerJS and then hotmut on each project's own config, with empty caches, and prints a table.
// StrykerJS's result is cached in bench/results for this machine and Node version, unless --rerun is given.
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { runCold } = require('./measure.js');

const DETECTED = ['Killed', 'Timeout', 'RuntimeError'];

async function getStrykerResult(directory, rerun) {
  const configs = fs.readdirSync(directory).filter((name) => /^(package\.json|\.?stryker\.conf)/.test(name));
  const identity = [
    directory,
    os.hostname(),
    process.version,
    ...configs.map((name) => fs.readFileSync(path.join(directory, name), 'utf8')),
  ];
  const cacheFile = path.join(
    __dirname,
    'results',
    `${path.basename(directory)}-${createHash('sha1').update(identity.join()).digest('hex').slice(0, 8)}.json`,
  );
  if (rerun || !fs.existsSync(cacheFile)) {
    fs.mkdirSync(path.dirname(cacheFile), { recursive: true });
    fs.writeFileSync(
      cacheFile,
      JSON.stringify(
        await runCold(directory, path.join(directory, 'node_modules/@stryker-mutator/core/bin/stryker.js')),
      ),
    );
  }
  return JSON.parse(fs.readFileSync(cacheFile, 'utf8'));
}

function mapStatuses(report) {
  const entries = Object.entries(report.files).flatMap(([file, { mutants }]) =>
    mutants.map(({ id, location: { start }, mutatorName, status }) => [
      `${file}:${start.line}:${start.column} ${mutatorName} (id ${id})`,
      status,
    ]),
  );
  return new Map(entries);
}

/** Lists the mutants that one tool detects and the other does not, or that only one has. */
function listDifferences(stryker, hotmut) {
  const classifyStatus = (status) => (DETECTED.includes(status) ? 'detected' : status);
  const differing = [...new Set([...stryker.keys(), ...hotmut.keys()])].filter(
    (key) => classifyStatus(stryker.get(key)) !== classifyStatus(hotmut.get(key)),
  );
  return differing.map(
    (key) => `${key}: StrykerJS ${stryker.get(key) ?? 'has none'}, hotmut ${hotmut.get(key) ?? 'has none'}`,
  );
}

async function main() {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { rerun: { type: 'boolean' } } });
  if (positionals.length === 0) throw new Error('Usage: node bench/compare.js [--rerun] <project directory>...');
  const formatCosts = ({ wall, cpu, memory }) => `${wall.toFixed(1)} s | ${cpu.toFixed(0)} s | ${memory.toFixed(0)} MB`;
  const notes = [];
  console.log(
    '| Project | Mutants | StrykerJS | CPU | Memory | hotmut | CPU | Memory | Largest process | Ratio | Verdicts that differ |',
  );
  console.log(`|${'---|'.repeat(11)}`);
  for (const directory of positionals.map((argument) => path.resolve(argument))) {
    const stryker = await getStrykerResult(directory, values.rerun);
    const hotmut = await runCold(directory, path.join(__dirname, '../bin/hotmut.js'));
    const differing = listDifferences(mapStatuses(stryker.report), mapStatuses(hotmut.report));
    const cells = [
      path.basename(directory),
      mapStatuses(hotmut.report).size,
      formatCosts(stryker),
      formatCosts(hotmut),
      `${hotmut.largest.toFixed(0)} MB`,
    ];
    console.log(`| ${cells.join(' | ')} | ${(stryker.wall / hotmut.wall).toFixed(1)}x | ${differing.length} |`);
    notes.push(...differing.map((line) => `${path.basename(directory)}: ${line}`));
  }
  console.log(['', ...notes].join('\n'));
}

main();
