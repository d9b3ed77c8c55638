// Usage: node bench/install.js
// Installs hotmut, and then StrykerJS with its Vitest runner, into a Vitest project, and prints what each adds.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { createDirectory, writeFiles } = require('../__test__/support/project.js');
const { packRelease } = require('../__test__/support/release.js');

const runNpm = (cwd, ...args) =>
  execFileSync('npm', [...args, '--no-audit', '--loglevel=error'], { cwd, encoding: 'utf8' });

function measureNodeModules(directory) {
  const { packages } = JSON.parse(fs.readFileSync(path.join(directory, 'node_modules/.package-lock.json'), 'utf8'));
  const kilobytes = parseInt(execFileSync('du', ['-sk', 'node_modules'], { cwd: directory, encoding: 'utf8' }));
  return { count: Object.keys(packages).length, megabytes: kilobytes / 1024 };
}

function measureInstall(...specs) {
  const directory = createDirectory();
  writeFiles(directory, { 'package.json': { private: true } });
  // StrykerJS's runner would install Vitest, which counts as part of the project.
  runNpm(directory, 'install', 'vitest');
  const before = measureNodeModules(directory);
  runNpm(directory, 'install', ...specs);
  const after = measureNodeModules(directory);
  return { count: after.count - before.count, megabytes: after.megabytes - before.megabytes };
}

const { main, binary } = packRelease({ isForThisPlatformOnly: true });
const hotmut = measureInstall(main, binary);
const stryker = measureInstall('@stryker-mutator/core', '@stryker-mutator/vitest-runner');
const formatShare = (key) => `${((100 * hotmut[key]) / stryker[key]).toFixed(0)}%`;
console.log(`| Added to a project with Vitest | hotmut | StrykerJS | Share |
|---|---|---|---|
| Packages | ${hotmut.count} | ${stryker.count} | ${formatShare('count')} |
| Disk space | ${hotmut.megabytes.toFixed(1)} MB | ${stryker.megabytes.toFixed(1)} MB | ${formatShare('megabytes')} |`);
