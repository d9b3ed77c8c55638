// Usage: node bench/checker.js [--sample <count>] [--mutate <patterns>] [--alone] <project directory>...
// Prints the time that the TypeScript checker adds to hotmut and to StrykerJS, and how many of hotmut's results in an
// evenly spaced sample differ from the compiler's for the single edit. Each project needs tsconfig.json, TypeScript 6
// or older, and @stryker-mutator/typescript-checker. With --alone, StrykerJS's checker is timed by itself, in one
// process, instead.
const fs = require('node:fs');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { CLI_PATH, listMutants } = require('../__test__/support/project.js');
const { createTypeChecker, listMismatches } = require('../__test__/support/typescript.js');
const { runCold } = require('./measure.js');

async function measureCheckerOverhead(directory, program, args) {
  const baseline = await runCold(directory, program, args);
  const { wall, report } = await runCold(directory, program, [...args, '--checkers', 'typescript']);
  const text = `${(wall - baseline.wall).toFixed(1)} s (${baseline.wall.toFixed(1)} to ${wall.toFixed(1)})`;
  return { text, mutants: listMutants(report) };
}

/** Measures how long StrykerJS's checker takes to group and check `mutants` with its default options. */
async function measureStrykerChecker(directory, mutants) {
  const startTime = performance.now();
  process.chdir(directory);
  const importFromProject = (file) => import(path.join(directory, 'node_modules', file));
  const { createInjector } = await importFromProject('typed-inject/dist/src/index.js');
  const { createTypescriptChecker } = await importFromProject('@stryker-mutator/typescript-checker/dist/src/index.js');
  const checker = createInjector()
    .provideValue('options', {
      tsconfigFile: 'tsconfig.json',
      typescriptChecker: { prioritizePerformanceOverAccuracy: true },
    })
    .provideValue('getLogger', () => new Proxy({}, { get: () => () => false }))
    .injectFunction(createTypescriptChecker);
  const toZeroBased = ({ line, column }) => ({ line: line - 1, column: column - 1 });
  const mutantsById = new Map(
    mutants.map(({ id, file, location: { start, end }, replacement }) => [
      id,
      {
        id,
        fileName: path.join(directory, file),
        location: { start: toZeroBased(start), end: toZeroBased(end) },
        replacement,
      },
    ]),
  );
  await checker.init();
  for (const ids of await checker.group([...mutantsById.values()]))
    await checker.check(ids.map((id) => mutantsById.get(id)));
  return { text: `${((performance.now() - startTime) / 1000).toFixed(1)} s alone` };
}

async function main() {
  const options = {
    sample: { type: 'string', default: '100' },
    mutate: { type: 'string' },
    alone: { type: 'boolean' },
  };
  const { values, positionals } = parseArgs({ allowPositionals: true, options });
  if (positionals.length === 0) throw new Error(fs.readFileSync(__filename, 'utf8').slice(3).split('\n')[0]);
  const args = values.mutate ? ['--mutate', values.mutate] : [];
  console.log('| Project | Mutants | CompileError | Added to StrykerJS | Added to hotmut | Sample | Differ from tsc |');
  console.log(`|${'---|'.repeat(7)}`);
  for (const directory of positionals.map((argument) => path.resolve(argument))) {
    const hotmutResult = await measureCheckerOverhead(directory, CLI_PATH, args);
    const enabledMutants = hotmutResult.mutants.filter((mutant) => mutant.status !== 'Ignored');
    const strykerResult = values.alone
      ? await measureStrykerChecker(directory, enabledMutants)
      : await measureCheckerOverhead(
          directory,
          path.join(directory, 'node_modules/@stryker-mutator/core/bin/stryker.js'),
          args,
        );
    const size = Math.min(Number(values.sample), enabledMutants.length);
    const sample = Array.from(
      { length: size },
      (_, index) => enabledMutants[Math.floor((index * enabledMutants.length) / size)],
    );
    const mismatches = listMismatches(sample, createTypeChecker(directory));
    const compileErrorCount = enabledMutants.filter((mutant) => mutant.status === 'CompileError').length;
    console.log(
      `| ${[path.basename(directory), enabledMutants.length, compileErrorCount, strykerResult.text, hotmutResult.text, size, mismatches.length].join(' | ')} |`,
    );
    mismatches.forEach((line) => console.error(line));
    if (mismatches.length > 0) process.exitCode = 1;
  }
  // StrykerJS's checker never stops watching its files.
  process.exit();
}

main();
