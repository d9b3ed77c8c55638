// Maps positions in a served script to the project files that they were compiled from.
import fs from 'node:fs';
import { SourceMap } from 'node:module';
import path from 'node:path';
import type { Internal } from '../../core/patch.js';
import { isProjectFile } from '../../node/setup.js';

/** Lines and columns are zero-based. */
export interface Origins {
  hasOnlyDependencies: boolean;
  getFileAt(line: number, column: number): string | undefined;
  /** The file of the first mapped code on or after `line`: `false` for a dependency, `undefined` if unknown. */
  getFileOfLine(line: number): string | false | undefined;
}

const isDependency = (source: string): boolean => /node_modules|\bwebpack\/(bootstrap|runtime)/.test(source);

function findProjectFile(...candidates: string[]): string | undefined {
  return candidates.find((file) => isProjectFile(file) && fs.statSync(file, { throwIfNoEntry: false })?.isFile());
}

async function fetchSourceMap(scriptUrl: URL, code: string): Promise<Internal> {
  const offset = code.lastIndexOf('\n//# sourceMappingURL=');
  const url = offset < 0 ? undefined : new URL(/=(\S*)/.exec(code.slice(offset))![1], scriptUrl);
  if (url === undefined || (url.protocol !== 'data:' && url.origin !== scriptUrl.origin)) return undefined;
  return fetch(url)
    .then((response) => response.json())
    .catch(() => undefined);
}

/** `file` is the path that the script would have on disk. */
export async function loadOrigins(url: URL, code: string, file: string): Promise<Origins> {
  const payload = await fetchSourceMap(url, code);
  if (!Array.isArray(payload?.sources)) {
    const projectFile = findProjectFile(file);
    return { hasOnlyDependencies: false, getFileAt: () => projectFile, getFileOfLine: () => projectFile };
  }
  const resolveSource = (source: string): string | undefined => {
    const sourcePath = source.replace(/^webpack:\/+(?:[^./][^/]*\/(?=\.))?|^file:\/\/|\?.*/g, '');
    return findProjectFile(path.resolve(sourcePath), path.resolve(file, '..', payload.sourceRoot ?? '', sourcePath));
  };
  const files = new Map((payload.sources as string[]).map((source) => [source, resolveSource(source)]));
  let map: SourceMap | undefined;
  const findEntry = (line: number, column: number): Internal =>
    (map ??= new SourceMap(payload)).findEntry(line, column);
  return {
    hasOnlyDependencies: !files.values().some(Boolean) && payload.sources.some(isDependency),
    getFileAt: (line, column) => files.get(findEntry(line, column).originalSource),
    // The code that a bundler puts before a module has no mapping.
    getFileOfLine(firstLine) {
      for (let line = firstLine, lastLine = findEntry(Infinity, 0).generatedLine; line <= lastLine; line++) {
        const { generatedLine, originalSource } = findEntry(line, Infinity);
        if (generatedLine === line && originalSource) return !isDependency(originalSource) && files.get(originalSource);
      }
      return undefined;
    },
  };
}
