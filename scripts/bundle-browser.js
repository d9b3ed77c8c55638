// Bundles the scripts that `js/worker/node/browser-routes.ts` serves. An import of a Node module fails the build.
const path = require('node:path');
const esbuild = require('esbuild');

esbuild.buildSync({
  absWorkingDir: path.join(__dirname, '..'),
  entryPoints: { 'karma-page': 'js/worker/adapters/karma/page.ts', standalone: 'js/worker/browser/standalone.ts' },
  outdir: 'dist/worker/bundles',
  bundle: true,
  format: 'iife',
  target: 'es2024',
});
