// Handles Rust's checker requests with the project's TypeScript compiler. Rust decides the mutants' statuses.
import fs from 'node:fs';
import path from 'node:path';
import type { Diagnostic, TypeScriptRequest } from '../generated/checker.js';
import { toPosixPath } from '../platform.js';
import type { Location } from '../types.js';
import type { Compilation, Compiler, CompilerDiagnostic, DiagnosticKind } from './compiler.js';
import { collectProjects, memoize, type Node, type Overlay, type SourceFile } from './compiler.js';

type Request<Type> = Extract<TypeScriptRequest, { type: Type }>;
/** `typeQueries` are the sorted locations of the nodes whose types are requested. */
type BatchSource = { path: string; text: string; typeQueries: Location[] };

/** `NoTruncation | UseFullyQualifiedType`. */
const TYPE_FORMAT_FLAGS = 1 | 64;
/** `DiagnosticCategory.Error`. */
const ERROR_CATEGORY = 1;
const NO_EDITS: Overlay = new Map();

const toAbsolute = (file: string): string => toPosixPath(path.resolve(file));
const toRelative = (file: string): string => toPosixPath(path.relative('', file));
const stripBom = (text: string): string => text.replace(/^\uFEFF/, '');
const createOverlay = (files: [string, string][]): Overlay =>
  new Map(files.map(([file, text]) => [toAbsolute(file), stripBom(text)]));

function findLineStarts(text: string): number[] {
  return [0, ...text.matchAll(/\r\n|[\n\r\u2028\u2029]/g).map((match) => match.index + match[0].length)];
}

/** Returns the innermost node that contains each range. `ranges` must be sorted and disjoint. */
function findEnclosingNodes(root: Node, ranges: number[][]): Node[] {
  const nodes: Node[] = [];
  const containsNextRange = ({ pos, end }: Node): boolean =>
    nodes.length < ranges.length && pos <= ranges[nodes.length][0] && ranges[nodes.length][1] <= end;
  function visitNode(node: Node): undefined {
    if (!containsNextRange(node)) return;
    node.forEachChild(visitNode);
    if (containsNextRange(node)) nodes.push(node);
  }
  visitNode(root);
  return nodes;
}

function flattenMessage({ text, messageChain = [] }: CompilerDiagnostic, indent = '  '): string {
  return text + messageChain.map((child) => `\n${indent}${flattenMessage(child, `${indent}  `)}`).join('');
}

function affectsGlobalScope(name: string, file: SourceFile): boolean {
  const isModule = file.externalModuleIndicator || file.commonJsModuleIndicator || name.endsWith('.json');
  return !isModule || Boolean(file.moduleAugmentations?.length) || /\bexport\s+as\s+namespace\b/.test(file.text);
}

export async function openChecker(request: Request<'open'>): Promise<object> {
  const { openCompiler } = require(request.isNative ? './native-compiler.js' : './classic-compiler.js');
  const rootProject = toAbsolute(request.configFile);
  const sources = createOverlay(request.sources);
  const compiler: Compiler = await openCompiler(request.packageDirectory, rootProject, sources);
  return new TypeScriptChecker(compiler, collectProjects(rootProject, compiler.listReferences), sources);
}

/** The name of each public method is the `type` of a request. */
class TypeScriptChecker {
  /** The projects that check each of the user's files. */
  readonly #projectsByFile = new Map<string, string[]>();
  readonly #libraryFiles = new Set<string>();
  #current?: { edits: Overlay; compileProject(project: string): Compilation };
  readonly #getOriginalText = memoize((file) => this.sources.get(file) ?? stripBom(fs.readFileSync(file, 'utf8')));
  readonly #getOriginalDeclarations = memoize((file) => this.#emitDeclarations(file, NO_EDITS));

  constructor(
    private readonly compiler: Compiler,
    private readonly projects: string[],
    private readonly sources: Overlay,
  ) {
    for (const project of projects) {
      const [, ...referencedProjects] = collectProjects(project, compiler.listReferences);
      const referencedFiles = new Set(
        referencedProjects.flatMap((reference) => compiler.getConfig(reference).fileNames),
      );
      for (const file of this.#compileProject(project, NO_EDITS).getFileNames()) {
        if (toRelative(file).includes('node_modules/') && !sources.has(file)) this.#libraryFiles.add(file);
        else if (!referencedFiles.has(file)) this.#projectsByFile.getOrInsert(file, []).push(project);
      }
    }
  }

  /** Returns the compiler options, the files with their imports, and the errors that belong to no source file. */
  describeProgram(): object {
    const files = [...this.#projectsByFile.keys()];
    const fileNames = new Map(files.map((file) => [this.#compileFile(file)[0].getSourceFile(file).path, file]));
    const listImports = (compilation: Compilation, file: string): string[] =>
      [...(compilation.getSourceFile(file).imports ?? [])]
        .flatMap((specifier) => compilation.getTypeChecker().getSymbolAtLocation(specifier)?.declarations ?? [])
        .map((declaration) => declaration.path ?? declaration.getSourceFile?.().path ?? '')
        .map((canonicalName) => toRelative(fileNames.get(canonicalName) ?? canonicalName));
    const describeFile = (file: string): object => ({
      projectIndexes: this.#projectsByFile.get(file)?.map((project) => this.projects.indexOf(project)),
      imports: [...new Set(this.#compileFile(file).flatMap((compilation) => listImports(compilation, file)))],
      isGlobal: this.#compileFile(file).some((compilation) =>
        affectsGlobalScope(file, compilation.getSourceFile(file)),
      ),
    });
    const kinds = ['ConfigFileParsing', 'Program', 'Global'] as const;
    const options = this.projects.map((project) => this.compiler.getConfig(project).options);
    return {
      compilerOptions: JSON.stringify(options).replaceAll(process.cwd(), ''),
      libraries: [...this.#libraryFiles].map(toRelative),
      files: Object.fromEntries(files.map((file) => [toRelative(file), describeFile(file)])),
      errors: this.projects.flatMap((project) => kinds.flatMap((kind) => this.#getErrors(project, NO_EDITS, kind))),
    };
  }

  /** Returns the errors of the unmutated files. */
  checkProgram(): Diagnostic[] {
    return [...this.#projectsByFile.keys()].flatMap((file) => this.#checkFile(file, NO_EDITS));
  }

  /** Returns the errors in each of `files`, and the types at its `typeQueries`. */
  checkCopies({ files }: { files: BatchSource[] }): object[] {
    const edits = createOverlay(files.map((file) => [file.path, file.text]));
    return [...edits].map(([file, text], fileIndex) => {
      const getErrors = (kind: DiagnosticKind): Diagnostic[] =>
        (this.#projectsByFile.get(file) ?? []).flatMap((project) => this.#getErrors(project, edits, kind, file));
      const syntaxErrors = getErrors('Syntactic');
      if (syntaxErrors.length > 0) return { isParsed: false, errors: syntaxErrors, types: [] };
      const errors = getErrors('Semantic');
      const lineStarts = findLineStarts(text);
      const ranges = files[fileIndex].typeQueries.map(({ start, end }) =>
        [start, end].map(({ line, column }) => lineStarts[line - 1] + column - 1),
      );
      const typesByProject = this.#compileFile(file, edits).map((compilation) => {
        const checker = compilation.getTypeChecker();
        const nodes = findEnclosingNodes(compilation.getSourceFile(file), ranges);
        return nodes.map((node) => checker.typeToString(checker.getTypeAtLocation(node), undefined, TYPE_FORMAT_FLAGS));
      });
      const types = ranges.map((_, index) => typesByProject.map((projectTypes) => projectTypes[index]).join('\n'));
      return { isParsed: true, errors, types };
    });
  }

  /** Applies one edit, and returns the errors of the first file that has any: the edited file, or a dependent. */
  checkEdit(request: Request<'checkEdit'>): Diagnostic[] {
    const file = toAbsolute(request.path);
    const dependents = request.dependents.map(toAbsolute);
    const declarations = dependents.length > 0 ? this.#getOriginalDeclarations(file) : undefined;
    const edits = createOverlay([[file, request.text]]);
    const fileErrors = this.#checkFile(file, edits);
    if (fileErrors.length > 0) return fileErrors;
    const hasSameDeclarations = declarations !== undefined && declarations === this.#emitDeclarations(file, edits);
    if (hasSameDeclarations && !this.#mayAccessPrivateMembers(declarations, dependents)) return [];
    for (const dependent of dependents) {
      const errors = this.#checkFile(dependent, edits);
      if (errors.length > 0) return errors;
    }
    return [];
  }

  #compileProject(project: string, edits: Overlay): Compilation {
    if (this.#current?.edits !== edits)
      this.#current = { edits, compileProject: memoize(this.compiler.applyEdits(edits)) };
    return this.#current.compileProject(project);
  }

  /** Returns a compilation for each project that checks `file`. */
  #compileFile(file: string, edits = NO_EDITS): Compilation[] {
    return (this.#projectsByFile.get(file) ?? []).map((project) => this.#compileProject(project, edits));
  }

  /** Like `tsc`, it stops after the first stage that has errors. */
  #checkFile(file: string, edits: Overlay): Diagnostic[] {
    for (const project of this.#projectsByFile.get(file) ?? []) {
      const { declaration, composite } = this.compiler.getConfig(project).options;
      const stages: DiagnosticKind[] = ['Syntactic', 'Semantic'];
      if (declaration || composite) stages.push('Declaration');
      for (const stage of stages) {
        const errors = this.#getErrors(project, edits, stage, file);
        if (errors.length > 0) return errors;
      }
    }
    return [];
  }

  /** The declarations contain everything of `file` that other files can use, except the types of private members. */
  #emitDeclarations(file: string, edits: Overlay): string | undefined {
    const texts = this.#compileFile(file, edits).map((compilation) => compilation.emitDeclarations(file));
    return texts.includes(undefined) ? undefined : texts.join('\n');
  }

  /** `object['name']` is allowed for a private member, and has that member's type. */
  #mayAccessPrivateMembers(declarations: string, files: string[]): boolean {
    const names = Array.from(declarations.matchAll(/\bprivate (?:[a-z]+ )*([^\s;(?]+)/g), (match) => match[1]);
    const literals = names.flatMap((name) => [...`'"\``].map((quote) => quote + name + quote));
    return files.some((file) => literals.some((literal) => this.#getOriginalText(file).includes(literal)));
  }

  #getErrors(project: string, edits: Overlay, kind: DiagnosticKind, file?: string): Diagnostic[] {
    const getLineStarts = memoize((name) => findLineStarts(edits.get(name) ?? this.#getOriginalText(name)));
    const diagnostics = this.#compileProject(project, edits).getDiagnostics(kind, file);
    const errors = diagnostics.filter(({ category }) => category === ERROR_CATEGORY);
    return errors.map((error) => {
      const { fileName, pos, code } = error;
      const lineStarts = fileName ? getLineStarts(fileName) : [0];
      // `pos` is negative for an error that has no position.
      const lineIndex = lineStarts.findLastIndex((start) => start <= Math.max(0, pos));
      const position = { line: lineIndex + 1, column: Math.max(0, pos - lineStarts[lineIndex]) + 1 };
      return { file: fileName ? toRelative(fileName) : undefined, position, code, text: flattenMessage(error) };
    });
  }
}
