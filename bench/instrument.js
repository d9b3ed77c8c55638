// Usage: node bench/instrument.js <project directory>
// Times both instrumenters, as libraries, on the files that the project's config mutates, and compares their mutants.
const { execFileSync } = require('node:child_process');
const { createRequire } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const hotmut = require('..');

async function measureCall(callback) {
  const startTime = performance.now();
  return { ...(await callback()), ms: performance.now() - startTime };
}

/** Returns the `file:start-end` ranges of the config for the file `name`. */
function parseLineRanges(config, name) {
  const ranges = config.mutate
    .filter((pattern) => pattern.startsWith(`${name}:`))
    .map((pattern) =>
      pattern
        .slice(name.length + 1)
        .split('-')
        .map(Number),
    );
  return ranges.length > 0 ? ranges : undefined;
}

async function main(directory) {
  const listed = execFileSync(process.execPath, [path.join(__dirname, '../bin/hotmut.js'), 'list', '--json'], {
    cwd: directory,
    maxBuffer: Infinity,
  });
  const { files, config } = JSON.parse(listed);
  /** `first` is the tool's number for the first line and column: 0 or 1. */
  const createInputs = (first) =>
    Object.entries(files).map(([name, { source }]) => {
      const toPosition = (line, column) => ({ line: line - 1 + first, column });
      const ranges = parseLineRanges(config, name)?.map(([start, end]) => ({
        start: toPosition(start, first),
        end: toPosition(end, 1e9),
      }));
      return { name, content: source, ranges, mutate: ranges ?? true };
    });
  const hotmutResult = await measureCall(() => hotmut.instrument(createInputs(1)));
  const { Instrumenter } = await import(
    pathToFileURL(createRequire(path.join(directory, 'package.json')).resolve('@stryker-mutator/instrumenter'))
  );
  const logger = new Proxy({}, { get: () => () => false });
  const strykerResult = await measureCall(() =>
    new Instrumenter(logger).instrument(createInputs(0), {
      plugins: null,
      excludedMutations: [],
      ignorers: [],
      legacyDecorators: true,
    }),
  );

  const formatKey = ({ id, fileName, mutatorName, location: { start, end } }, offset) =>
    [
      id,
      fileName,
      mutatorName,
      ...[start.line, start.column, end.line, end.column].map((coordinate) => coordinate + offset),
    ].join();
  const replacements = new Map(hotmutResult.mutants.map((mutant) => [formatKey(mutant, 0), mutant.replacement]));
  const stripTrivia = (text) => text?.replace(/(^|\s)\/\/.*|\/\*[^]*?\*\//g, '').replace(/\s/g, '');
  const differing = strykerResult.mutants.filter(
    (mutant) => stripTrivia(replacements.get(formatKey(mutant, 1))) !== stripTrivia(mutant.replacement),
  );
  console.log(`StrykerJS: ${strykerResult.mutants.length} mutants in ${strykerResult.ms.toFixed(0)} ms`);
  console.log(
    `hotmut: ${hotmutResult.mutants.length} mutants in ${hotmutResult.ms.toFixed(0)} ms (${(strykerResult.ms / hotmutResult.ms).toFixed(0)}x)`,
  );
  console.log(`${differing.length} differ in more than whitespace and comments`);
  for (const mutant of differing.slice(0, 10))
    console.log(
      formatKey(mutant, 1),
      [mutant.replacement, replacements.get(formatKey(mutant, 1))].map((text) => stripTrivia(text)?.slice(0, 120)),
    );
}

main(path.resolve(process.argv[2]));
