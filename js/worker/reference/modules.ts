// Reports the project's files that a process compiles, under any loader.
import fs from 'node:fs';
import inspector from 'node:inspector';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { observeMethod } from '../core/patch.js';
import { logRecord, settings } from './settings.js';

function recordModule(file: unknown): void {
  if (typeof file === 'string' && file.startsWith(settings.workspaceRoot) && !file.includes('node_modules'))
    logRecord({ module: file });
}

/** Every loader passes the file's name to V8, including those of Jest and Vitest. */
export function recordEvaluatedModules(): void {
  // The main process of `node --test` has no inspector, unless it runs the tests itself.
  if (process.execArgv.includes('--test') && !/isolation[= ]none/.test(process.execArgv.join(' '))) return;
  const session = new inspector.Session();
  session.connect();
  session.on('Debugger.scriptParsed', ({ params: { url } }) => {
    recordModule(url.startsWith('file:///') ? fileURLToPath(url) : url);
  });
  session.post('Debugger.enable');
  session.post('Debugger.setSkipAllPauses', { skip: true });
}

/** The tests load the output of a build step, and not the sources that it reads. */
export function recordBuildInputs(): void {
  for (const [object, name] of [
    [fs, 'readFileSync'],
    [fs, 'readFile'],
    [fs.promises, 'readFile'],
  ] as const)
    observeMethod(object, name, (_, [file]) => recordModule(typeof file === 'string' && path.resolve(file)));
}
