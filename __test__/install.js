// Installs each set of packages in `runners/` that the end-to-end tests use, unless it is up to date.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

for (const packageSet of fs.readdirSync(path.join(__dirname, 'runners'))) {
  const cwd = path.join(__dirname, 'runners', packageSet);
  const installTime =
    fs.statSync(path.join(cwd, 'node_modules/.package-lock.json'), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (installTime < fs.statSync(path.join(cwd, 'package.json')).mtimeMs) {
    execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'], {
      cwd,
      stdio: 'inherit',
    });
  }
}
