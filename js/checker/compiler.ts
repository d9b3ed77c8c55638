// The interface of a TypeScript compiler that the checker uses. File names are absolute.

export interface Node {
  pos: number;
  end: number;
  forEachChild(visit: (child: Node) => undefined): unknown;
}

export interface SourceFile extends Node {
  /** The canonical file name, by which the compiler compares files. */
  path: string;
  text: string;
  imports?: readonly Node[];
  moduleAugmentations?: readonly Node[];
  externalModuleIndicator?: unknown;
  commonJsModuleIndicator?: unknown;
}

export interface TypeChecker {
  getSymbolAtLocation(node: Node): { declarations?: { path?: string; getSourceFile?(): SourceFile }[] } | undefined;
  getTypeAtLocation(node: Node): unknown;
  typeToString(type: unknown, enclosingDeclaration: undefined, flags: number): string;
}

/** In the format of TypeScript 7. */
export interface CompilerDiagnostic {
  fileName?: string;
  pos: number;
  category: number;
  code: number;
  text: string;
  messageChain?: readonly CompilerDiagnostic[];
}

export type DiagnosticKind = 'Syntactic' | 'Semantic' | 'Declaration' | 'ConfigFileParsing' | 'Program' | 'Global';

/** One project, compiled with an `Overlay`. */
export interface Compilation {
  getTypeChecker(): TypeChecker;
  getFileNames(): readonly string[];
  getSourceFile(file: string): SourceFile;
  getDiagnostics(kind: DiagnosticKind, file?: string): readonly CompilerDiagnostic[];
  /** Returns the text of the file's `.d.ts`, if it can be emitted. */
  emitDeclarations(file: string): string | undefined;
}

/** Source texts by file name, which replace the files on disk. */
export type Overlay = ReadonlyMap<string, string>;

export interface Config {
  options: { declaration?: boolean; composite?: boolean };
  fileNames: readonly string[];
}

/** A project is identified by the name of its config file. */
export interface Compiler {
  getConfig(project: string): Config;
  listReferences(project: string): string[];
  /** Returns a function that compiles a project with `edits`. This invalidates the compilations of earlier calls. */
  applyEdits(edits: Overlay): (project: string) => Compilation;
}

/** Returns `project`, followed by its transitive references, which can be circular. */
export function collectProjects(project: string, listReferences: Compiler['listReferences']): string[] {
  const projects = new Set([project]);
  for (const current of projects) listReferences(current).forEach((reference) => projects.add(reference));
  return [...projects];
}

/** Returns the compiler options that override those of each config. */
export function getOptionOverrides(isRootConfig: boolean): object {
  const lenientOptions = { allowUnreachableCode: true, noUnusedLocals: false, noUnusedParameters: false };
  // TypeScript rejects `noEmit` in a referenced project.
  return { ...lenientOptions, stripInternal: false, ...(isRootConfig && { noEmit: true, emitDeclarationOnly: false }) };
}

export function memoize<T>(compute: (key: string) => T): (key: string) => T {
  const cache = new Map<string, T>();
  return (key) => cache.getOrInsertComputed(key, compute);
}
