// Usage: node bench/watch.js <project directory> [flags for hotmut]
// Times `--watch` from a save to the new verdicts, against one plain test run. In each test file, it skips the first
// test, enables it under a new title as if it had just been written, and then restores the file.
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { startHotmut } = require('../__test__/support/project.js');
const { measureCommand, measureMedian } = require('./measure.js');

const FIRST_TEST = /^(\s*(?:test|it))\((['"])/m;
const MAX_FILE_COUNT = 20;
const END_OF_ROUND = 'Waiting for changes.\n';

/** The result's `waitForRound()` resolves to the output up to the end of the next round. */
function startWatching(directory, flags) {
  const child = startHotmut(directory, ['--watch', ...flags]);
  let [text, pendingRound] = [''];
  child.stdout.on('data', (chunk) => {
    text += chunk;
    if (!text.endsWith(END_OF_ROUND)) return;
    (text.includes('Mutation score') ? pendingRound.resolve : pendingRound.reject)(text);
    text = '';
  });
  child.exited.then(({ output }) => pendingRound.reject(output));
  return Object.assign(child, {
    waitForRound: () => new Promise((resolve, reject) => (pendingRound = { resolve, reject })),
  });
}

async function measureSaves(watcher, directory, files, pauseMs) {
  const save = async (file, text) => {
    // Users do not save twice within a second, and the workers for the next round start during the pause.
    await sleep(pauseMs);
    const [round, startTime] = [watcher.waitForRound(), performance.now()];
    fs.writeFileSync(path.join(directory, file), text);
    const output = await round;
    if (process.env.SHOW_ROUNDS) process.stderr.write(output);
    return { seconds: (performance.now() - startTime) / 1000, output };
  };
  const times = [];
  console.log('| Test file | Mutants tested | Survivors killed | Save to verdicts |\n|---|---|---|---|');
  for (const [file, { source }] of files) {
    try {
      await save(file, source.replace(FIRST_TEST, '$1.skip($2'));
      const { seconds, output } = await save(file, source.replace(FIRST_TEST, `$1($2${Date.now()} `));
      const [tested, killed] = [/Tested (\d+)/, /Killed (\d+)/].map((pattern) => pattern.exec(output)?.[1] ?? 0);
      console.log(`| ${file} | ${tested} | ${killed} | ${seconds.toFixed(2)} s |`);
      times.push(seconds);
    } finally {
      await save(file, source);
    }
  }
  return times.sort((a, b) => a - b);
}

async function main([projectPath, ...flags]) {
  const directory = path.resolve(projectPath);
  const plain = await measureMedian(() =>
    measureCommand('npm', ['test'], { cwd: directory, env: { ...process.env, CI: 'true' } }),
  );
  const watcher = startWatching(directory, flags);
  try {
    await watcher.waitForRound();
    const { report } = await require('../dist/index.js').report({ cwd: directory });
    const files = Object.entries(report.testFiles).filter(([, { source }]) => FIRST_TEST.test(source ?? ''));
    const times = await measureSaves(watcher, directory, files.slice(0, MAX_FILE_COUNT), Math.max(2000, 1500 * plain));
    const [median, longest] = [times[times.length >> 1], times.index(-1)].map((seconds) => seconds.toFixed(2));
    console.log(`\nMedian: ${median} s. Longest: ${longest} s. One plain test run: ${plain.toFixed(2)} s.`);
  } finally {
    watcher.kill('SIGINT');
  }
}

main(process.argv.slice(2));
