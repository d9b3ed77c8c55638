// The unit tests of the TypeScript layer, in one process. `hotmut.config.json` runs hotmut on its own code with them.
const fs = require('node:fs');
const path = require('node:path');
const { describe } = require('node:test');

const directory = path.join(__dirname, 'units');
for (const name of fs.globSync('**/*.test.js', { cwd: directory }).toSorted())
  describe(name, () => void require(path.join(directory, name)));
