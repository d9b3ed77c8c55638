// Reference type checks: apply one mutant, and check all of the project's own files with a new TypeScript program.
const path = require('node:path');
const { applyMutant } = require('./source-edit.js');

/** Returns a function from a report's mutant to its errors as `tsc` prints them. Requires TypeScript 6 or older. */
function createTypeChecker(directory) {
  const ts = require(require.resolve('typescript', { paths: [directory] }));
  const overrides = {
    noEmit: true,
    allowUnreachableCode: true,
    noUnusedLocals: false,
    noUnusedParameters: false,
    skipLibCheck: true,
  };
  const { options, fileNames } = ts.getParsedCommandLineOfConfigFile(
    path.join(directory, 'tsconfig.json'),
    overrides,
    ts.sys,
  );
  const host = { ...ts.createCompilerHost(options), getCurrentDirectory: () => directory };
  const libraryFiles = new Map();
  return (mutant) => {
    function getSourceFile(name, languageVersion) {
      if (name === path.join(directory, mutant.file))
        return ts.createSourceFile(name, applyMutant(ts.sys.readFile(name), mutant), languageVersion);
      const parse = () => host.getSourceFile(name, languageVersion);
      return name.includes('/node_modules/') ? libraryFiles.getOrInsertComputed(name, parse) : parse();
    }
    const program = ts.createProgram(fileNames, options, { ...host, getSourceFile });
    return ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host).trim();
  };
}

/** Returns a line for each mutant that is a CompileError but compiles, or that does not compile but is not one. */
function listMismatches(mutants, getErrors) {
  return mutants.flatMap((mutant) => {
    const { file, location, replacement, status, statusReason } = mutant;
    const errors = getErrors(mutant);
    if ((errors !== '') === (status === 'CompileError')) return [];
    return `${file}:${location.start.line} ${replacement} is ${status} (${statusReason}); tsc: ${errors || 'compiles'}`;
  });
}

module.exports = { createTypeChecker, listMismatches };
