// Adds variables to the environment of each child process, even if the caller passes an `env` option.
import childProcess from 'node:child_process';
import { patchMethod } from '../../core/patch.js';

/** Called with a child's environment before the child starts. Returns the variables to add. */
export type GetVariables = (env: NodeJS.ProcessEnv) => Record<string, string>;

export function extendChildEnvironments(getVariables: GetVariables): void {
  patchMethod(childProcess.ChildProcess.prototype, 'spawn', (spawn, child, [options]) => {
    const pairs: string[] = options.envPairs ?? [];
    const env = Object.fromEntries(pairs.map((pair) => pair.split(/(?<!^)=(.*)/s, 2)));
    const envPairs = Object.entries({ ...env, ...getVariables(env) }).map((entry) => entry.join('='));
    return spawn.call(child, { ...options, envPairs });
  });
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) {
    patchMethod(childProcess, name, (spawn, self, args) => {
      const index = args.findLastIndex((argument) => argument !== undefined && argument !== null);
      const hasOptions = index > 0 && !Array.isArray(args[index]);
      const options = hasOptions ? args[index] : {};
      const env = options.env ?? process.env;
      const extended = { ...options, env: { ...env, ...getVariables(env) } };
      return spawn.call(self, ...args.slice(0, hasOptions ? index : index + 1), extended);
    });
  }
}

/** Returns the given environment's `NODE_OPTIONS`, extended by `flag`, which the engine has built. */
export function addPreload({ NODE_OPTIONS = '' }: NodeJS.ProcessEnv, flag: string): { NODE_OPTIONS: string } {
  return { NODE_OPTIONS: NODE_OPTIONS.includes(flag) ? NODE_OPTIONS : `${flag} ${NODE_OPTIONS}` };
}
