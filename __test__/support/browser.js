// Locates the browser for the tests: `CHROME_BIN`, or Chromium or Chrome on the PATH.
const fs = require('node:fs');
const path = require('node:path');

const candidates = process.env.PATH.split(path.delimiter).flatMap((directory) =>
  ['chromium', 'chromium-browser', 'google-chrome'].map((name) => path.join(directory, name)),
);
const CHROME_PATH = process.env.CHROME_BIN ?? candidates.find(fs.existsSync);

/** Test options that skip a test if there is no browser. In CI the test fails instead. */
const NEEDS_BROWSER = { skip: !CHROME_PATH && !process.env.CI && 'no browser: install Chromium or set CHROME_BIN' };

module.exports = { CHROME_PATH, NEEDS_BROWSER };
