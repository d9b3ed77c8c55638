// The preload of every Node process of a run, on systems where the kernel does not report writes.
// Deno reads `NODE_OPTIONS` too, and may deny the access to any other module.
if (!('Deno' in globalThis)) require('./node/io/write-guard.js');
