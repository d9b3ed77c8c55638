// Usage: node bench/later.js <project directory>...
// Compares the run times of one project: workers, disableBail, shards, reruns. It edits a line and restores it.
const fs = require('node:fs');
const path = require('node:path');
const { CLI_PATH } = require('../__test__/support/project.js');
const { measureCommand, measureNode, runCold } = require('./measure.js');

const SHARDS = [1, 2, 3, 4];

/** Adds a no-op statement to a block in the middle of the project. Returns a function that reverts the edit. */
function editOneLine({ files }, directory) {
  const blocks = Object.entries(files).flatMap(([file, { mutants }]) =>
    mutants
      .filter((mutant) => mutant.mutatorName === 'BlockStatement' && mutant.status === 'Killed')
      .map((mutant) => ({ file, ...mutant })),
  );
  const { file, location } = blocks[blocks.length >> 1];
  const { source } = files[file];
  const lines = source.split('\n');
  const line = lines[location.start.line - 1];
  lines[location.start.line - 1] =
    `${line.slice(0, location.start.column)} void 0;${line.slice(location.start.column)}`;
  fs.writeFileSync(path.join(directory, file), lines.join('\n'));
  return () => fs.writeFileSync(path.join(directory, file), source);
}

async function measureRuns(directory) {
  const printRow = (name, { wall }) => console.log(`| ${path.basename(directory)} | ${name} | ${wall.toFixed(2)} s |`);
  const rerun = (...args) => measureNode([CLI_PATH, '--reporters', 'json', ...args], directory);
  printRow(
    'One plain test run',
    await measureCommand('npm', ['test'], { cwd: directory, env: { ...process.env, CI: 'true' } }),
  );
  printRow('First run, one worker', await runCold(directory, CLI_PATH, ['--concurrency', '1']));
  printRow('First run, `--disableBail`', await runCold(directory, CLI_PATH, ['--disableBail']));
  for (const shard of SHARDS)
    printRow(`Shard ${shard}/4`, await runCold(directory, CLI_PATH, ['--shard', `${shard}/4`]));
  const first = await runCold(directory, CLI_PATH);
  printRow('First run', first);
  printRow('`--incremental`, nothing changed', await rerun('--incremental'));
  await rerun('--dryRunOnly');
  const survivedMutants = Object.values(first.report.files).flatMap((file) =>
    file.mutants.filter((mutant) => mutant.status === 'Survived'),
  );
  const { id } = survivedMutants[survivedMutants.length >> 1];
  printRow('`explain`', await measureNode([CLI_PATH, 'explain', id], directory));
  printRow('`explain --no-values`', await measureNode([CLI_PATH, 'explain', id, '--no-values'], directory));
  printRow('`--mutant`', await measureNode([CLI_PATH, '--mutant', id], directory));
  const revertEdit = editOneLine(first.report, directory);
  try {
    printRow('`--incremental` after a one-line edit', await rerun('--incremental'));
    fs.rmSync(path.join(directory, '.hotmut'), { recursive: true });
    printRow('`--since` on that edit, with no store', await rerun('--since', 'HEAD'));
  } finally {
    revertEdit();
  }
}

async function main() {
  console.log('| Project | Run | Time |\n|---|---|---|');
  for (const directory of process.argv.slice(2)) await measureRuns(path.resolve(directory));
}

main();
