// Usage: node scripts/pack.js <addon directory> <output directory> [only this platform]
// Packs a release from a built dist/. The platform packages become dependencies only here, so that `npm install` in a
// clone never requests a version that is not published yet.
const { execSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { NapiCli } = require('@napi-rs/cli');
const { scripts: _, devDependencies: __, ...manifest } = require('../package.json');
const { PLATFORMS } = require('./platforms.js');

const ROOT = path.join(__dirname, '..');

async function packRelease(addonDirectory, outputDirectory, platformId) {
  const platforms = PLATFORMS.filter(({ id }) => !platformId || id === platformId);
  const optionalDependencies = Object.fromEntries(platforms.map(({ id }) => [`hotmut-${id}`, manifest.version]));
  // npm accepts provenance only from the repository that the manifest names.
  const { GITHUB_SERVER_URL, GITHUB_REPOSITORY } = process.env;
  const repository = GITHUB_REPOSITORY && { type: 'git', url: `git+${GITHUB_SERVER_URL}/${GITHUB_REPOSITORY}.git` };

  using staging = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'hotmut-pack-'));
  const releaseManifest = JSON.stringify({ ...manifest, repository, optionalDependencies }, null, 2);
  fs.writeFileSync(path.join(staging.path, 'package.json'), `${releaseManifest}\n`);
  const filter = (file) => !file.endsWith('.node');
  for (const name of [...manifest.files, 'README.md', 'LICENSE'])
    fs.cpSync(path.join(ROOT, name), path.join(staging.path, name), { recursive: true, filter });

  await new NapiCli().createNpmDirs({ cwd: staging.path });
  for (const { id, addonFile } of platforms) {
    for (const file of [path.join(addonDirectory, addonFile), path.join(ROOT, 'LICENSE')])
      fs.cpSync(file, path.join(staging.path, 'npm', id, path.basename(file)));
  }

  const platformDirectories = platforms.map(({ id }) => `./npm/${id}`).join(' ');
  execSync(`npm pack --loglevel=error . ${platformDirectories}`, { cwd: staging.path, stdio: 'inherit' });
  for (const name of fs.globSync('*.tgz', { cwd: staging.path }))
    fs.cpSync(path.join(staging.path, name), path.join(outputDirectory, name));
}

packRelease(...process.argv.slice(2));
