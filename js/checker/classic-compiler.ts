// TypeScript up to version 6, which runs in this process.
import type { Compilation, Compiler, Config, DiagnosticKind, Overlay, SourceFile, TypeChecker } from './compiler.js';
import { getOptionOverrides, memoize } from './compiler.js';

interface Diagnostic {
  file?: { fileName: string };
  start?: number;
  category: number;
  code: number;
  messageText: unknown;
}

type DiagnosticGetter = `get${Exclude<DiagnosticKind, 'Program'> | 'Options'}Diagnostics`;

interface Program extends Record<DiagnosticGetter, (file?: SourceFile) => Diagnostic[]> {
  getTypeChecker(): TypeChecker;
  getSourceFiles(): { fileName: string }[];
  getSourceFile(file: string): SourceFile;
  emit(
    file: SourceFile,
    writeFile: (name: string, text: string) => void,
    cancellationToken: undefined,
    emitOnlyDeclarations: true,
    transformers: undefined,
    forceDeclarationEmit: true,
  ): { diagnostics: Diagnostic[] };
}

type ParsedConfig = Config & { projectReferences?: object[] };
type ParseOptions = number | { languageVersion: number; impliedNodeFormat?: number };
type FileSystem = Record<'fileExists' | 'directoryExists' | 'realpath', (path: string) => unknown> & {
  readFile(path: string): string | undefined;
};

interface TypeScript {
  sys: FileSystem;
  JSDocParsingMode?: { ParseForTypeErrors: number };
  createCompilerHost(options: object): FileSystem;
  createProgram(options: object): Program;
  createSourceFile(file: string, text: string, options: ParseOptions): SourceFile;
  flattenDiagnosticMessageText(message: unknown, newLine: string): string;
  getConfigFileParsingDiagnostics(config: ParsedConfig): Diagnostic[];
  getParsedCommandLineOfConfigFile(file: string, overrides: object, host: object): ParsedConfig;
  resolveProjectReferencePath(reference: object): string;
}

function createCompilation(ts: TypeScript, program: Program): Compilation {
  return {
    getTypeChecker: () => program.getTypeChecker(),
    getFileNames: () => program.getSourceFiles().map(({ fileName }) => fileName),
    getSourceFile: (file) => program.getSourceFile(file),
    getDiagnostics(kind, fileName) {
      const sourceFile = fileName === undefined ? undefined : program.getSourceFile(fileName);
      const diagnostics = program[`get${kind === 'Program' ? 'Options' : kind}Diagnostics`](sourceFile);
      return diagnostics.map(({ file, start = 0, category, code, messageText }) => {
        const text = ts.flattenDiagnosticMessageText(messageText, '\n');
        return { fileName: file?.fileName, pos: start, category, code, text };
      });
    },
    emitDeclarations(file) {
      let declarations: string | undefined;
      const writeFile = (name: string, text: string): unknown => name.endsWith('.map') || (declarations = text);
      const { diagnostics } = program.emit(program.getSourceFile(file), writeFile, undefined, true, undefined, true);
      return diagnostics.length === 0 ? declarations : undefined;
    },
  };
}

/** `sources` applies to every compilation. */
export function openCompiler(packageDirectory: string, rootProject: string, sources: Overlay): Compiler {
  const ts: TypeScript = require(packageDirectory);
  const getConfig = memoize((file) =>
    ts.getParsedCommandLineOfConfigFile(file, getOptionOverrides(file === rootProject), {
      ...ts.sys,
      onUnRecoverableConfigFileDiagnostic(diagnostic: Diagnostic): never {
        throw new Error(ts.flattenDiagnosticMessageText(diagnostic.messageText, '\n'));
      },
    }),
  );
  const fileSystem: FileSystem = {
    fileExists: memoize(ts.sys.fileExists),
    directoryExists: memoize(ts.sys.directoryExists),
    realpath: memoize(ts.sys.realpath),
    readFile: memoize((file) => sources.get(file) ?? ts.sys.readFile(file)),
  };
  /** All projects share the syntax trees of `.d.ts` files, which account for most of the parse time. */
  const syntaxTrees = new Map<string, SourceFile | undefined>();
  const programs = new Map<string, Program>();
  const getBaseHost = memoize((project) => ({
    ...ts.createCompilerHost(getConfig(project).options),
    ...fileSystem,
    getParsedCommandLine: getConfig,
    // Referenced projects are read from source, so they need not have been built.
    useSourceOfProjectReferenceRedirect: () => true,
    jsDocParsingMode: ts.JSDocParsingMode?.ParseForTypeErrors,
  }));

  function compileProject(project: string, edits: Overlay): Compilation {
    function getSourceFile(file: string, target: ParseOptions): SourceFile | undefined {
      const parseText = (text: string | undefined): SourceFile | undefined =>
        text === undefined ? undefined : ts.createSourceFile(file, text, target);
      if (edits.has(file)) return parseText(edits.get(file));
      const dialect = typeof target === 'number' ? target : [target.languageVersion, target.impliedNodeFormat];
      const cacheKey = `${file.endsWith('.d.ts') ? dialect : project}:${file}`;
      return syntaxTrees.getOrInsertComputed(cacheKey, () => parseText(fileSystem.readFile(file)));
    }
    const { options, fileNames: rootNames, projectReferences } = getConfig(project);
    const configFileParsingDiagnostics = ts.getConfigFileParsingDiagnostics(getConfig(project));
    const host = { ...getBaseHost(project), getSourceFile };
    const programOptions = { rootNames, options, projectReferences, configFileParsingDiagnostics, host };
    const program = ts.createProgram({ ...programOptions, oldProgram: programs.get(project) });
    programs.set(project, program);
    return createCompilation(ts, program);
  }
  return {
    getConfig,
    listReferences: (project) =>
      (getConfig(project).projectReferences ?? []).map((reference) => ts.resolveProjectReferencePath(reference)),
    applyEdits: (edits) => (project) => compileProject(project, edits),
  };
}
