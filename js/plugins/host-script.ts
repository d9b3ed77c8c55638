// Shared by the scripts that Rust's instrumenter starts, each in a process that answers one request.
import { createRequire } from 'node:module';
import { json as readJson } from 'node:stream/consumers';
import { reserveStdout } from '../stdio.js';

/** Reads a request from standard input, and writes Rust's `Result` of `handleRequest` to standard output. */
export async function serveRequest<T>(handleRequest: (request: T) => object | Promise<object>): Promise<void> {
  const write = reserveStdout();
  const result = await (readJson(process.stdin) as Promise<T>).then(handleRequest).then(
    (response) => ({ Ok: response }),
    (error: Error) => ({ Err: error.message }),
  );
  // The exit is explicit, since a plugin may have left a handle open.
  write(JSON.stringify(result), () => process.exit(0));
}

function resolvePackage(parentFile: string, name: string): string | undefined {
  // `require.resolve` may find only the manifest of an ESM-only package.
  for (const specifier of [name, `${name}/package.json`]) {
    try {
      return createRequire(parentFile).resolve(specifier);
    } catch {}
  }
  return undefined;
}

/** Resolves the first of `names` from `file`, and each other one from the package before it. */
export function resolveDependencyChain(file: string, names: string[]): string | undefined {
  return names.reduce<string | undefined>((parentFile, name) => parentFile && resolvePackage(parentFile, name), file);
}
