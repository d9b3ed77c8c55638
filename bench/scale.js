// Usage: node bench/scale.js [files]...
// Times each feature on generated Vitest projects. A file has 200 mutants and 10 tests. Default: 50 and 500 files.
const fs = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { chromium } = require('playwright-core');
const { CHROME_PATH } = require('../__test__/support/browser.js');
const { CLI_PATH, commitAll, createProject, writeFiles } = require('../__test__/support/project.js');
const { measureNode } = require('./measure.js');

const FUNCTION_INDEXES = [...Array(10).keys()];
const createFunction = (index) => `export function f${index}(a, b) {
  if (a > b && b !== ${index + 20}) return a - b;
  if (a === 0 || b < 0) return -b;
  return a * b + ${index};
}`;
const createTest = (index) =>
  `test('f${index}', () => expect([[5, 2], [0, 3], [2, 3]].map(([a, b]) => lib.f${index}(a, b))).toEqual([3, -3, ${6 + index}]));`;

function generateProject(fileCount) {
  const directory = createProject({ 'package.json': { type: 'module', scripts: { test: 'vitest run' } } });
  for (let file = 0; file < fileCount; file++) {
    writeFiles(directory, {
      [`src/m${file}.js`]: FUNCTION_INDEXES.map(createFunction).join('\n'),
      [`test/m${file}.test.js`]: `import { expect, test } from 'vitest';\nimport * as lib from '../src/m${file}.js';\n${FUNCTION_INDEXES.map(createTest).join('\n')}`,
    });
  }
  writeFiles(directory, { '.gitignore': 'node_modules\nreports' });
  commitAll(directory);
  return directory;
}

async function measureFeatures(fileCount) {
  const directory = generateProject(fileCount);
  const measureHotmut = (name, ...args) => measureRow(name, [CLI_PATH, ...args]);
  const measureRow = async (name, args) => {
    const { wall, memory, main } = await measureNode(args, directory);
    console.log(`| ${fileCount} | ${name} | ${wall.toFixed(2)} s | ${main.toFixed(0)} MB | ${memory.toFixed(0)} MB |`);
  };
  await measureHotmut('`list`', 'list');
  await measureHotmut('First run', '--reporters', 'json');
  const library = `require(${JSON.stringify(path.join(__dirname, '..'))})`;
  const measureLibraryCall = (name, code) => measureRow(name, ['-e', `${library}.${code}`]);
  await measureLibraryCall('Unchanged rerun, by the library', 'run({ incremental: true, reporters: [] })');
  await measureLibraryCall('`report()`, by the library', 'report()');
  for (const name of ['clear-text', 'dots', 'progress', 'event-recorder'])
    await measureHotmut(`\`report --reporters ${name}\``, 'report', '--reporters', name);
  await measureHotmut('Unchanged rerun', '--incremental', '--reporters', 'json');
  for (const style of ['plain', 'html', 'json', 'markdown', 'sarif', 'github'])
    await measureHotmut(`\`report --style ${style}\``, 'report', '--style', style);
  await measureHotmut('`explain --no-values`', 'explain', 'src/m0.js:2', '--no-values');
  await measureViewer(fileCount, directory);
  await measureHotmut('`merge`', 'merge', '.hotmut/state.db', '--reporters', 'json');
  const edited = path.join(directory, 'src/m0.js');
  fs.writeFileSync(edited, fs.readFileSync(edited, 'utf8').replace('a * b', 'b * a'));
  await measureHotmut('Rerun after one edit', '--incremental', '--reporters', 'json');
  fs.rmSync(path.join(directory, '.hotmut'), { recursive: true });
  await measureHotmut('`--since` on that edit, with no store', '--since', 'HEAD', '--reporters', 'json');
}

async function measureViewer(fileCount, directory) {
  const browser = await chromium.launch({ executablePath: CHROME_PATH });
  const [page, startTime] = [await browser.newPage(), performance.now()];
  await page.goto(pathToFileURL(path.join(directory, 'reports/mutation/mutation.html')).href, { timeout: 0 });
  await page.getByText('m0.js').filter({ visible: true }).first().waitFor({ timeout: 120_000 });
  console.log(
    `| ${fileCount} | Opening the HTML report | ${((performance.now() - startTime) / 1000).toFixed(2)} s | | |`,
  );
  await browser.close();
}

/** Measures a project with one mutated file and 50,000 other files. */
async function measureSandbox() {
  const directory = generateProject(1);
  for (let index = 0; index < 50_000; index++)
    writeFiles(directory, { [`assets/${index % 500}/${index}.txt`]: `${index}` });
  for (const name of ['First run', 'Second run']) {
    const { wall, main, memory } = await measureNode([CLI_PATH, '--reporters', 'json'], directory);
    console.log(`| 1 and 50,000 | ${name} | ${wall.toFixed(2)} s | ${main.toFixed(0)} MB | ${memory.toFixed(0)} MB |`);
  }
}

async function main() {
  console.log('| Files | Feature | Time | Main process | All processes |\n|---|---|---|---|---|');
  for (const count of process.argv.length > 2 ? process.argv.slice(2) : [50, 500]) await measureFeatures(Number(count));
  await measureSandbox();
}

main();
