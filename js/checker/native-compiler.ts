// TypeScript 7, which runs as a child process.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { API, Project, Snapshot } from 'typescript/sync';
import { toPosixPath } from '../platform.js';
import type { Compilation, Compiler, Overlay, SourceFile, TypeChecker } from './compiler.js';
import { collectProjects, getOptionOverrides, memoize } from './compiler.js';

/** The API of TypeScript 7.0 and of its previews. */
type UnstableApi = Pick<API, 'parseConfigFile'> & { updateSnapshot(changes: object): Snapshot };

interface CompilerSession {
  api: Pick<API, 'parseConfigFile'>;
  /** `edits` replaces the edits of the previous call. */
  createSnapshot(edits: Overlay): Snapshot;
}

function startStableSession(Api: typeof API, openProjects: string[], baseOverlay: Overlay): CompilerSession {
  const toLayer = (overlay: Overlay) => ({ kind: 'layer', files: Object.fromEntries(overlay) }) as const;
  const api = new Api({ cwd: process.cwd() });
  const baseSnapshot = api.createSnapshot({ openProjects, fileSystem: toLayer(baseOverlay) });
  return { api, createSnapshot: (edits) => baseSnapshot.update({ fileSystem: toLayer(edits), ensurePrograms: true }) };
}

function startUnstableSession(
  Api: new (options: object) => UnstableApi,
  openProjects: string[],
  baseOverlay: Overlay,
): CompilerSession {
  let currentEdits: Overlay = new Map();
  const readFile = (file: string): string | undefined => currentEdits.get(file) ?? baseOverlay.get(file);
  const api = new Api({ cwd: process.cwd(), fs: { readFile } });
  api.updateSnapshot({ openProjects });
  function createSnapshot(edits: Overlay): Snapshot {
    const changed = [...currentEdits.keys(), ...edits.keys()];
    currentEdits = edits;
    return api.updateSnapshot({ fileChanges: { changed } });
  }
  return { api, createSnapshot };
}

/** Parses JSON with comments and trailing commas. The API of TypeScript 7.0 does not expose a config's references. */
function readConfig(file: string): { compilerOptions?: object; references?: { path: string }[] } {
  const withoutComments = fs.readFileSync(file, 'utf8').replace(/("(?:\\.|[^"\\])*")|\/\/.*|\/\*[^]*?\*\//g, '$1');
  try {
    return JSON.parse(withoutComments.replace(/("(?:\\.|[^"\\])*")|,(?=\s*[\]}])/g, '$1').trim() || '{}');
  } catch (error) {
    throw new Error(`${file} is not valid JSON: ${(error as Error).message}`, { cause: error });
  }
}

function createCompilation({ program, checker }: Project): Compilation {
  return {
    getTypeChecker: () => checker as TypeChecker,
    getFileNames: () => program.getSourceFileNames(),
    getSourceFile: (file) => program.getSourceFile(file) as SourceFile,
    getDiagnostics: (kind, file) => program[`get${kind}Diagnostics`](file),
    emitDeclarations(file) {
      // TypeScript 7.0 lacks this method.
      const result = program.getDeclarationEmit?.([file]);
      if (result?.diagnostics.length !== 0) return undefined;
      return result.outputFiles.entries().find(([name]) => !name.endsWith('.map'))?.[1].text;
    },
  };
}

/** `sources` applies to every compilation. */
export async function openCompiler(packageDirectory: string, rootProject: string, sources: Overlay): Promise<Compiler> {
  const getJson = memoize(readConfig);
  const listReferences = (project: string): string[] =>
    (getJson(project).references ?? [])
      .map((reference) => path.resolve(project, '..', reference.path))
      .map((target) => toPosixPath(target.endsWith('.json') ? target : path.join(target, 'tsconfig.json')));
  const projects = collectProjects(rootProject, listReferences);
  const baseOverlay = new Map(sources);
  for (const project of projects) {
    const compilerOptions = { ...getJson(project).compilerOptions, ...getOptionOverrides(project === rootProject) };
    baseOverlay.set(project, JSON.stringify({ ...getJson(project), compilerOptions }));
  }
  const { exports } = require(path.join(packageDirectory, 'package.json'));
  const apiFile: string | undefined = exports?.['./sync'] ?? exports?.['./unstable/sync'];
  if (!apiFile)
    throw new Error(`The compiler in ${packageDirectory} exports no synchronous API. Install typescript@7.`);
  const { API: Api } = await import(pathToFileURL(path.join(packageDirectory, apiFile)).href);
  const startSession = 'createSnapshot' in Api.prototype ? startStableSession : startUnstableSession;
  const { api, createSnapshot } = startSession(Api, projects, baseOverlay);
  let snapshot = createSnapshot(new Map());
  const getProject = (project: string): Project =>
    snapshot.getProjects().find(({ configFileName }) => configFileName === project)!;
  return {
    getConfig: memoize((project) => ({
      options: getProject(project).program.getCompilerOptions(),
      fileNames: api.parseConfigFile(project).fileNames,
    })),
    listReferences,
    applyEdits(edits) {
      const previousSnapshot = snapshot;
      snapshot = createSnapshot(edits);
      previousSnapshot.dispose();
      return (project) => createCompilation(getProject(project));
    },
  };
}
