// Usage: node bench/sections.js <project directory>...
// Times each section of `hotmut report` from a project's store. The `tc_` sections need a run with --disableBail first.
const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { CLI_PATH } = require('../__test__/support/project.js');
const { measureMedian, measureNode } = require('./measure.js');

const TEST_SECTIONS = ['tc_stat', 'tc_killed_no_mutants', 'tc_unique', 'tc_full_overlap', 'tc_min_set'];
const SECTIONS = ['summary', 'alive', 'killed', 'diff', 'trend', ...TEST_SECTIONS];
const STYLES = ['plain', 'json', 'html'];

async function measureSections(directory) {
  for (const section of SECTIONS) {
    // The diff is that of the uncommitted changes.
    const args = [
      CLI_PATH,
      'report',
      '--logLevel',
      'error',
      '--section',
      section,
      ...(section === 'diff' ? ['--since', 'HEAD'] : []),
    ];
    const output = execFileSync(process.execPath, [...args, '--style', 'json'], {
      cwd: directory,
      maxBuffer: Infinity,
    });
    const { command } = JSON.parse(output)[section];
    const times = [];
    for (const style of STYLES) {
      times.push(
        command
          ? 'no matrix'
          : `${(await measureMedian(() => measureNode([...args, '--style', style], directory))).toFixed(2)} s`,
      );
    }
    console.log(`| ${path.basename(directory)} | \`${section}\` | ${times.join(' | ')} |`);
  }
}

async function main() {
  console.log(`| Project | Section | ${STYLES.join(' | ')} |\n|---|---|---|---|---|`);
  for (const directory of process.argv.slice(2)) await measureSections(path.resolve(directory));
}

main();
