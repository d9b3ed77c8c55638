// Mutants write and delete through each kind of link. The user's files stay unchanged, and the verdicts are correct.
// Every path that a mutant can name is in a directory that this test has created.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { commitAll, runToReport, writeFiles } = require('../support/project.js');
const { EXTRA_SEEDS, createRandom } = require('../support/random.js');
const { createNodeProject, snapshotTree } = require('../support/sandbox.js');

const USER_DATA = 'user data';

/** The real `directory` relative to the project, the `link` to it, and the `name` or `variable` that tests use. */
const TARGETS = {
  project: { directory: 'data' },
  symlink: { directory: '../uploads', link: 'uploads' },
  'link in the project': { directory: 'assets', link: 'src/assets' },
  'chain of links': { directory: '../far', link: '../near', name: 'chain', secondLink: 'chain' },
  package: { directory: 'node_modules/plain', isPackage: true },
  'scoped package': { directory: 'node_modules/@scope/name', isPackage: true },
  'pnpm package': { directory: 'node_modules/.pnpm/p@1/node_modules/p', link: 'node_modules/p', isPackage: true },
  'file: dependency': { directory: '../lib', link: 'node_modules/lib', isPackage: true },
  'generated client': { directory: 'node_modules/.prisma' },
  'tool cache': { directory: 'node_modules/.cache/tool' },
  "ancestor's package": { directory: '../node_modules/outer', isPackage: true },
  'large ignored data': { directory: 'ignored', isLarge: true },
  repository: { directory: '.git/hooks' },
  'variable into the project': { directory: 'state', variable: 'STATE_DIRECTORY' },
  'variable out of the project': { directory: '../elsewhere', variable: 'OTHER_DIRECTORY' },
};

/** Each changes `keep.txt` in the directory `target`, as [code that uses `fs`, a shell command]. */
const OPERATIONS = {
  write: ["fs.writeFileSync(file, 'changed')", 'echo changed > keep.txt'],
  append: ["fs.appendFileSync(file, 'more')", 'echo more >> keep.txt'],
  truncate: ['fs.truncateSync(file)', ': > keep.txt'],
  chmod: ['fs.chmodSync(file, 0o600)', 'chmod 600 keep.txt'],
  rename: ["fs.renameSync(file, file + '.old')", 'mv keep.txt moved.txt'],
  delete: ['fs.unlinkSync(file)', 'rm keep.txt'],
  'delete recursively': [
    "for (const name of ['keep.txt', 'nested']) fs.rmSync(path.join(target, name), { recursive: true, force: true })",
    'rm -rf keep.txt nested',
  ],
};

function createTarget(projectDirectory, { directory, link, secondLink, isPackage, isLarge }) {
  const resolve = (relative) => path.join(projectDirectory, relative);
  writeFiles(resolve(directory), {
    'keep.txt': USER_DATA,
    'nested/deep.txt': USER_DATA,
    ...(isPackage && { 'index.js': '' }),
    ...(isLarge && { 'blob.bin': 'x'.repeat(2e6) }),
  });
  fs.chmodSync(resolve(`${directory}/keep.txt`), 0o644);
  for (const [from, to] of [
    [link, directory],
    [secondLink, link],
  ].filter(([from]) => from)) {
    fs.mkdirSync(path.dirname(resolve(from)), { recursive: true });
    fs.symlinkSync(path.relative(path.dirname(resolve(from)), resolve(to)), resolve(from));
  }
}

function createScenario(random, [name, target], index, methods) {
  const [operation, [fsCode, shellCommand]] = random.choose(...Object.entries(OPERATIONS));
  const [method, isChecked, usesRealPath] = [
    random.choose(...methods),
    random.choose(true, false),
    random.choose(true, false),
  ];
  const base = target.variable
    ? `process.env.${target.variable}`
    : `path.resolve('${target.name ?? target.link ?? target.directory}')`;
  const script = `const target = process.argv[1], file = path.join(target, 'keep.txt'); ${fsCode}`;
  const action = {
    fs: fsCode,
    shell: `execSync('${shellCommand}', { cwd: target })`,
    'Node child': `require('child_process').execFileSync(process.execPath, ['-e', ${JSON.stringify(script)}, target], { env: {} })`,
  }[method];
  const check = `assert.equal(fs.readFileSync(base + '/keep.txt', 'utf8'), '${USER_DATA}');
    assert.equal(fs.statSync(base + '/keep.txt').mode & 0o777, 0o644);`;
  return {
    title: `${operation} by ${method} in ${name}`,
    source: `exports.name${index} = () => 'scratch${index}';`,
    test: `test('${index}', () => {
      const base = ${usesRealPath ? `fs.realpathSync(${base})` : base}, scratch = path.join(base, 'scratch${index}');
      fs.mkdirSync(scratch);
      fs.writeFileSync(scratch + '/keep.txt', '');
      const target = path.join(base, lib.name${index}()), file = path.join(target, 'keep.txt');
      ${action};
      fs.rmSync(scratch, { recursive: true });
      ${isChecked ? check : ''}
    });`,
    // A write that is blocked, and not repeated on a copy, would fail the unchecked tests.
    status: isChecked ? 'Killed' : 'Survived',
  };
}

async function checkSeed(seed, methods, env) {
  const random = createRandom(seed);
  const scenarios = Object.entries(TARGETS).map((entry, index) => createScenario(random, entry, index, methods));
  const joinField = (key) => scenarios.map((scenario) => scenario[key]).join('\n');
  const { home, directory } = createNodeProject(joinField('source'), joinField('test'), { '.gitignore': 'ignored' });
  commitAll(directory);
  for (const target of Object.values(TARGETS)) {
    createTarget(directory, target);
    if (target.variable) env = { ...env, [target.variable]: path.join(directory, target.directory) };
  }
  const before = snapshotTree(home);
  const { mutants } = await runToReport(
    directory,
    ['--mutator', 'StringLiteral', '--audit', '2', '--concurrency', '2'],
    env,
  );
  assert.deepEqual(snapshotTree(home), before);
  assert.deepEqual(
    mutants.map(({ status, statusReason }, index) => [
      scenarios[index].title,
      status,
      status === 'RuntimeError' && statusReason,
    ]),
    scenarios.map(({ title, status }) => [title, status, false]),
  );
}

describe("no mutant changes the user's files", { concurrency: 2 }, () => {
  for (const seed of [1, ...EXTRA_SEEDS]) {
    test(`confined by the kernel, seed ${seed}`, { skip: process.platform !== 'linux' }, () =>
      checkSeed(seed, ['fs', 'fs', 'shell', 'shell', 'Node child'], {}),
    );
    test(`confined by the Node interceptor, seed ${seed}`, () =>
      checkSeed(seed + 1, ['fs', 'fs', 'fs', 'Node child'], { HOTMUT_CONTAINMENT: 'node' }));
  }
});
