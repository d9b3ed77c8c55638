// The reporter that patches Vitest when it runs as a plain command. It uses `require` because Vite compiles imports.
import { createRequire } from 'node:module';
import type { Internal } from '../../core/patch.js';

const require = createRequire(import.meta.url);

const countPassedTests = ({ tasks, result }: Internal): number =>
  tasks?.reduce((sum: number, task: Internal) => sum + countPassedTests(task), 0) ?? Number(result?.state === 'pass');

function logPassedTests({ state }: Internal): void {
  const tasks = state.getFiles().filter((file: Internal) => !file.meta?.typecheck);
  const { logRecord }: typeof import('../../reference/settings.js') = require('../../reference/settings.js');
  logRecord({ passedTests: countPassedTests({ tasks }) });
}

export default class {
  onInit(vitest: unknown): void {
    (require('./version-2.js') as typeof import('./version-2.js')).upgradeMainProcess(vitest);
    (require('./sandbox.js') as typeof import('./sandbox.js')).allowLinkedFiles(vitest);
    (require('./browser.js') as typeof import('./browser.js')).serveRuntime(vitest);
    if (process.env.HOTMUT_REFERENCE) process.on('exit', () => logPassedTests(vitest));
  }
}
