// Packs the built checkout as the release workflow does.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { version } = require('../../package.json');
const { PLATFORMS } = require('../../scripts/platforms.js');
const { scratchDirectory, writeFiles } = require('./project.js');

const ROOT = path.join(__dirname, '../..');
const HOST_LIBC = process.report.getReport().header.glibcVersionRuntime ? 'glibc' : 'musl';
const HOST_PLATFORM = PLATFORMS.find(
  ({ os, cpu, libc = HOST_LIBC }) => os === process.platform && cpu === process.arch && libc === HOST_LIBC,
);

/** The other platforms get an invalid addon, so that selecting the wrong package fails. */
function packRelease({ isForThisPlatformOnly = false } = {}) {
  const { id, os, cpu, addonFile } = HOST_PLATFORM;
  const [addons, directory] = ['addons-', 'tarballs-'].map((prefix) =>
    fs.mkdtempSync(path.join(scratchDirectory, prefix)),
  );
  for (const platform of PLATFORMS) writeFiles(addons, { [platform.addonFile]: 'for another platform' });
  fs.copyFileSync(path.join(ROOT, `dist/hotmut.${os}-${cpu}.node`), path.join(addons, addonFile));
  const args = ['scripts/pack.js', addons, directory, ...(isForThisPlatformOnly ? [id] : [])];
  execFileSync(process.execPath, args, { cwd: ROOT, stdio: 'pipe' });
  const [main, binary] = ['hotmut', `hotmut-${id}`].map((name) => path.join(directory, `${name}-${version}.tgz`));
  return { directory, main, binary };
}

module.exports = { HOST_PLATFORM, packRelease };
