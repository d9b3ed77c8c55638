// Bundles the packages that hotmut uses at run time into dist/, with their licenses, so that it has no dependencies.
// If they were installed, the MCP server's packages alone would be larger than hotmut.
const fs = require('node:fs');
const path = require('node:path');
const esbuild = require('esbuild');

const ROOT = path.join(__dirname, '..');
const REPORT_VIEWER = 'node_modules/mutation-testing-elements';
/** The modules that import a package. Each is loaded on demand, so that it does not slow down start-up. */
const ENTRY_POINTS = ['js/servers/mcp.ts', 'js/plugins/index.ts', 'js/plugins/settings.ts'];

const externalizeOwnModules = {
  name: 'externalize-own-modules',
  setup: (build) =>
    build.onResolve({ filter: /^\./ }, ({ importer }) => ({ external: importer.startsWith(path.join(ROOT, 'js/')) })),
};

/** Returns the directories of the bundled packages. */
async function bundleEntryPoints() {
  const { metafile } = await esbuild.build({
    absWorkingDir: ROOT,
    entryPoints: ENTRY_POINTS,
    outbase: 'js',
    outdir: 'dist',
    bundle: true,
    platform: 'node',
    metafile: true,
    plugins: [externalizeOwnModules],
  });
  return Object.keys(metafile.inputs).flatMap((file) => file.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
}

function readLicense(packageDirectory) {
  const { name, version, license } = require(path.join(ROOT, packageDirectory, 'package.json'));
  const [file] = fs.globSync(`${packageDirectory}/{LICENSE,license}*`, { cwd: ROOT });
  return `# ${name} ${version} (${license})\n\n${file ? fs.readFileSync(path.join(ROOT, file), 'utf8') : ''}\n`;
}

async function main() {
  const viewerScript = 'dist/mutation-test-elements.js';
  fs.copyFileSync(path.join(ROOT, REPORT_VIEWER, viewerScript), path.join(ROOT, viewerScript));
  const packageDirectories = new Set([REPORT_VIEWER, ...(await bundleEntryPoints())]);
  fs.writeFileSync(path.join(ROOT, 'dist/LICENSES.txt'), [...packageDirectories].map(readLicense).join(''));
}

main();
