// Installs a packed release with each package manager.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { before, describe, test } = require('node:test');
const manifest = require('../package.json');
const { PLATFORMS } = require('../scripts/platforms.js');
const { listMutants, scratchDirectory, startProcess, writeFiles } = require('./support/project.js');
const { readManifest, startRegistry } = require('./support/registry.js');
const { HOST_PLATFORM, packRelease } = require('./support/release.js');

const ROOT = path.join(__dirname, '..');
const getToolPath = (name) => path.join(__dirname, 'runners/packaging/node_modules', name);
const createDirectory = () => fs.mkdtempSync(path.join(scratchDirectory, 'é '));
let release, env;

/** Returns the environment of a new user who has Node but not Rust. */
function createEnvironment(registry) {
  const [binDirectory, searchPath] = [createDirectory(), process.env.PATH.split(path.delimiter)];
  // Rust may share a directory with the shell and its tools, so each executable is linked individually.
  for (const name of new Set(searchPath.filter(fs.existsSync).flatMap((directory) => fs.readdirSync(directory)))) {
    const executable = searchPath.map((directory) => path.join(directory, name)).find(fs.existsSync);
    if (executable && !/^(cargo|rust)/.test(name)) fs.symlinkSync(executable, path.join(binDirectory, name));
  }
  const configVariables = Object.keys(process.env).filter((name) => /^(p?npm_|yarn_|xdg_|ci$)|proxy/i.test(name));
  return {
    ...Object.fromEntries(configVariables.map((name) => [name, undefined])),
    HOME: createDirectory(),
    PATH: binDirectory,
    npm_config_registry: registry,
    npm_config_update_notifier: 'false',
  };
}

async function runCommand(cwd, command, ...args) {
  const { code, output } = await startProcess(command, args, { cwd, env }).exited;
  assert.equal(code, 0, output);
  return output;
}

function createProject(files = {}) {
  const directory = createDirectory();
  for (const name of ['package.json', 'src', 'test'])
    fs.cpSync(path.join(ROOT, 'example', name), path.join(directory, name), { recursive: true });
  writeFiles(directory, files);
  return directory;
}

function assertVerdicts(directory) {
  const report = JSON.parse(fs.readFileSync(path.join(directory, 'reports/mutation/mutation.json'), 'utf8'));
  const mutants = listMutants(report);
  const getStatus = (operator) =>
    mutants.find((mutant) => mutant.replacement === `total(items) ${operator} FREE_FROM`).status;
  assert.deepEqual(['>', '<'].map(getStatus), ['Survived', 'Killed']);
  assert.ok(fs.statSync(path.join(directory, 'reports/mutation/mutation.html')).size > 100_000);
}

const HOTMUT_COMMAND = ['hotmut', '--reporters', 'json,html', '--concurrency', '1', '--mutator', 'EqualityOperator'];

test('the crates have the version of package.json', () => {
  assert.equal(fs.readFileSync(path.join(ROOT, 'Cargo.toml'), 'utf8').match(/^version = "(.*)"/m)[1], manifest.version);
});

const skip = !HOST_PLATFORM && 'there is no package for this platform';

describe('a packed release', { concurrency: 2, skip }, () => {
  before(async () => {
    release = packRelease();
    const tarballs = fs.readdirSync(release.directory).map((name) => path.join(release.directory, name));
    env = createEnvironment(await startRegistry(tarballs));
  });

  test('has no scripts, and passes publint and Are the Types Wrong', async () => {
    const { scripts, optionalDependencies } = readManifest(release.main);
    assert.deepEqual([scripts, Object.keys(optionalDependencies).length], [undefined, manifest.napi.targets.length]);
    for (const tarball of [release.main, release.binary])
      await runCommand(scratchDirectory, getToolPath('.bin/publint'), 'run', '--strict', tarball);
    const flags = ['--no-definitely-typed', '--exclude-entrypoints', 'schema.json'];
    await runCommand(scratchDirectory, getToolPath('.bin/attw'), release.main, ...flags);
  });

  test('installs from its tarballs alone', () =>
    runCommand(ROOT, 'scripts/test-tarballs.sh', release.directory, HOST_PLATFORM.id));

  test('installs with npm, loads by import and require, and explains a missing or invalid binary', async () => {
    const script =
      "instrument([{ name: 'a.js', content: 'a + b' }]).then(({ mutants }) => console.log(mutants[0].replacement));";
    const directory = createProject({
      'a.mjs': `import { instrument } from 'hotmut'; ${script}`,
      'a.cjs': `const { instrument } = require('hotmut'); ${script}`,
    });
    await runCommand(directory, 'npm', 'install', '--save-dev', '--no-audit', 'hotmut');
    const name = `hotmut-${HOST_PLATFORM.id}`;
    const installed = fs.readdirSync(path.join(directory, 'node_modules')).filter((entry) => !entry.startsWith('.'));
    assert.deepEqual(installed, ['hotmut', name]);
    await runCommand(directory, 'npx', '--no-install', ...HOTMUT_COMMAND);
    assertVerdicts(directory);
    for (const file of ['a.mjs', 'a.cjs']) assert.equal(await runCommand(directory, 'node', file), 'a - b\n');
    // The run above loads none of the bundles.
    for (const bundle of ['servers/mcp', 'plugins/index', 'plugins/settings'])
      await runCommand(directory, 'node', `node_modules/hotmut/dist/${bundle}.js`);

    const assertLoadError = async (message) => {
      const { code, output } = await startProcess('node_modules/.bin/hotmut', [], { cwd: directory, env }).exited;
      assert.match(output, message);
      assert.deepEqual([code, /^\s+at /m.test(output)], [1, false]);
    };
    const platformPackage = path.join(directory, 'node_modules', name);
    writeFiles(platformPackage, { [HOST_PLATFORM.addonFile]: 'damaged' });
    await assertLoadError(/^Error: hotmut's binary does not load: [^]*Install hotmut again/);
    writeFiles(platformPackage, { 'package.json': { ...readManifest(release.binary), version: '0.0.1' } });
    await assertLoadError(/cannot use hotmut-\S+ 0\.0\.1\. Remove node_modules/);
    fs.rmSync(platformPackage, { recursive: true });
    await assertLoadError(new RegExp(`not installed.*"npm install --save-optional ${name}@${manifest.version}"`));
    for (const { id, os, cpu, libc } of PLATFORMS) {
      const platformStub = `Object.defineProperties(process, { platform: { value: '${os}' }, arch: { value: '${cpu}' } });
        const read = fs.readFileSync;
        fs.readFileSync = (...args) => (args[0] === '/proc/self/maps' ? '/lib/ld-${libc}-' : read(...args));
        fs.existsSync = (file) => file === '/proc/self/maps';
        try { require('hotmut'); } catch (error) { console.log(error.code, error.message); }`;
      assert.match(
        await runCommand(directory, 'node', '-e', platformStub),
        new RegExp(`^HOTMUT_NO_BINARY .* package hotmut-${id},`),
      );
    }
    writeFiles(directory, { 'node_modules/hotmut/package.json': manifest });
    await assertLoadError(new RegExp(`no binary for ${HOST_PLATFORM.id}\\. To build one, install Rust`));
  });

  const createYarnConfig = (linker) => (registry) => ({
    '.yarnrc.yml': `{ nodeLinker: ${linker}, npmRegistryServer: "${registry}", unsafeHttpWhitelist: [127.0.0.1], enableTelemetry: false }`,
  });
  const PACKAGE_MANAGERS = {
    pnpm: [
      'pnpm/bin/pnpm.mjs',
      (registry) => ({ '.npmrc': `registry=${registry}`, 'pnpm-workspace.yaml': 'updateNotifier: false' }),
    ],
    'Yarn 1': [
      'yarn/bin/yarn.js',
      (registry) => ({
        '.yarnrc': `registry "${registry}"\ndisable-self-update-check true\ncache-folder "${createDirectory()}"`,
      }),
    ],
    'Yarn 4': ['@yarnpkg/cli-dist/bin/yarn.js', createYarnConfig('node-modules')],
    "Yarn's Plug'n'Play": ['@yarnpkg/cli-dist/bin/yarn.js', createYarnConfig('pnp')],
  };
  for (const [name, [program, createConfigFiles]] of Object.entries(PACKAGE_MANAGERS)) {
    test(`installs with ${name}`, async () => {
      const directory = createProject(createConfigFiles(env.npm_config_registry));
      await runCommand(directory, 'node', getToolPath(program), 'add', '-D', 'hotmut');
      await runCommand(directory, 'node', getToolPath(program), ...HOTMUT_COMMAND);
      assertVerdicts(directory);
    });
  }
});
