// Divides Vitest's test files into test groups.
import fs from 'node:fs';
import path from 'node:path';
import type { GroupSpec } from '../../../generated/protocol.js';
import { toNativePath } from '../../../platform.js';
import type { Internal } from '../../core/patch.js';

const GLOBS_KEY = 'hotmut:environmentMatchGlobs';
const PRAGMAS = /@(?:vitest|jest)-environment.*|(?:\/\/|\*)\s*@module-tag\s+\S+/g;

/** Before Vitest 4, globs can select a file's environment. A worker's config lacks them, so they are provided. */
export function provideEnvironmentGlobs(projects: Internal[]): void {
  for (const project of projects) project.provide(GLOBS_KEY, project.config.environmentMatchGlobs ?? []);
}

/**
 * Test files with equal keys get the same kind of global object and the same tags, and can therefore run in the same
 * worker. `providedContext` is that of the file's project.
 */
export function getEnvironmentKey(file: string, projectName: string | undefined, providedContext: Internal): string {
  const pragmas = fs.readFileSync(file, 'utf8').match(PRAGMAS) ?? [];
  const globs: [glob: string, environment: string][] = providedContext[GLOBS_KEY];
  const environments = globs.filter(([glob]) => path.matchesGlob(file, glob)).map(([, environment]) => environment);
  return JSON.stringify([projectName ?? '', ...environments, ...pragmas]);
}

/** Each file is a group, except that with `isolate: false` all files with one environment key are. */
export function groupSpecifications(specifications: Internal[]): GroupSpec[] {
  const groups = new Map<string, GroupSpec>();
  for (const { moduleId, project } of specifications) {
    const environment = getEnvironmentKey(moduleId, project.name, project.getProvidedContext());
    const { isolate, poolOptions, pool } = project.config;
    const key = (poolOptions?.[pool]?.isolate ?? isolate) === false ? environment : environment + moduleId;
    groups.getOrInsert(key, { files: [], project: project.name, environment }).files.push(toNativePath(moduleId));
  }
  return [...groups.values()];
}
