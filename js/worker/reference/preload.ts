// The preload of every Node process that the reference command starts.
// Deno reads `NODE_OPTIONS` too, and may deny the access to any other module.
if (!('Deno' in globalThis)) require('./step.js');
