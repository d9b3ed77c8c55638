// Intercepts calls to `fs`.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Internal, patchMethod } from '../../core/patch.js';

/** Mirrors the definition in `src/platform/access.rs`. */
export type Operation = 'write' | 'modify' | 'modifyEntry' | 'create' | 'replace' | 'remove' | 'unobserved';

/** Each function that changes files, with the operation on each of its arguments that is a path. */
const WRITING_FUNCTIONS: Record<string, (Operation | undefined)[]> = {
  appendFile: ['write'],
  chmod: ['modify'],
  chown: ['modify'],
  copyFile: [undefined, 'write'],
  cp: [undefined, 'write'],
  createWriteStream: ['write'],
  lchmod: ['modifyEntry'],
  lchown: ['modifyEntry'],
  link: ['modifyEntry', 'create'],
  lutimes: ['modifyEntry'],
  mkdir: ['create'],
  mkdtemp: ['create'],
  mkdtempDisposable: ['create'],
  open: ['write'],
  rename: ['remove', 'replace'],
  rm: ['remove'],
  rmdir: ['remove'],
  symlink: [undefined, 'create'],
  truncate: ['modify'],
  unlink: ['remove'],
  utimes: ['modify'],
  writeFile: ['write'],
};

export interface FileWrite {
  functionName: string;
  operation: Operation;
  /** The argument that names the file. */
  target: Internal;
  args: Internal[];
}

/**
 * Calls `before` with the arguments of the callback, synchronous and promise variants of `fs[name]`. It may modify
 * them. If it returns an error, the call fails with that error.
 */
export function interceptFsFunction(name: string, before: (args: Internal[]) => Error | void): void {
  const patchVariant = (owner: Internal, variant: string): void => {
    if (typeof owner[variant] !== 'function') return;
    patchMethod(owner, variant, (original, self, args) => {
      const error = before(args);
      if (!error) return original.apply(self, args);
      if (owner === fs.promises) return Promise.reject(error);
      if (typeof args.at(-1) === 'function') return process.nextTick(args.at(-1), error);
      throw error;
    });
  };
  for (const variant of [name, `${name}Sync`]) patchVariant(fs, variant);
  patchVariant(fs.promises, name);
}

function opensForWriting(flags: unknown): boolean {
  const { O_CREAT, O_RDWR, O_TRUNC, O_WRONLY } = fs.constants;
  return typeof flags === 'string'
    ? /[wa+]/.test(flags)
    : typeof flags === 'number' && (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) !== 0;
}

/** Calls `before` for each path that a call to `fs` is about to change. If it returns an error, the call fails. */
export function interceptWrites(before: (write: FileWrite) => Error | void): void {
  for (const [functionName, operations] of Object.entries(WRITING_FUNCTIONS)) {
    interceptFsFunction(functionName, (args) => {
      if (functionName === 'open' && !opensForWriting(args[1])) return;
      const reportWrite = (operation: Operation | undefined, index: number): Error | void =>
        operation && before({ functionName, operation, target: args[index], args });
      return operations.map(reportWrite).find(Boolean);
    });
  }
}

/** The unresolved path in an argument of `fs`, or `undefined` for a file descriptor. */
export function getPathText(file: Internal): string | undefined {
  if (typeof file === 'string') return file;
  if (ArrayBuffer.isView(file)) return Buffer.from(file as Uint8Array).toString();
  return file?.protocol === 'file:' ? fileURLToPath(file.href) : undefined;
}

export function getAbsolutePath(file: Internal): string | undefined {
  const text = getPathText(file);
  return text === undefined ? undefined : path.resolve(text);
}
