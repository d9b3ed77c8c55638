// Renders `docs/output.svg` from a run on a copy of `example/`. util-linux's `script` provides the pseudo-terminal.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { stripVTControlCharacters: stripAnsi } = require('node:util');

const ROOT = path.join(__dirname, '..');
const COLORS_BY_SGR_CODE = { 2: '#9198a1', 31: '#ff7b72', 32: '#56d364', 33: '#e3b341', 36: '#76e3ea', 90: '#9198a1' };
const [COLUMN_COUNT, CHARACTER_WIDTH, LINE_HEIGHT, MARGIN] = [100, 7.3, 16, 16];

function runExample() {
  using project = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'hotmut-picture-'));
  for (const name of ['package.json', 'src', 'test'])
    fs.cpSync(path.join(ROOT, 'example', name), path.join(project.path, name), { recursive: true });
  const env = { PATH: process.env.PATH, TERM: 'xterm-256color', BIN: path.join(ROOT, 'bin/hotmut.js') };
  return execFileSync('script', ['-qec', 'node "$BIN"', '/dev/null'], { cwd: project.path, env, encoding: 'utf8' });
}

const escapeXml = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

function renderColors(line) {
  const [unstyledPart, ...styledParts] = line.split('\x1b[');
  const spans = styledParts.map((part) => {
    const [text, color] = [escapeXml(stripAnsi(`\x1b[${part}`)), COLORS_BY_SGR_CODE[/^(\d+)m/.exec(part)?.[1]]];
    return color ? `<tspan fill="${color}">${text}</tspan>` : text;
  });
  return escapeXml(unstyledPart) + spans.join('');
}

let rowCount = 0;

function renderLine(line) {
  const text = stripAnsi(line);
  const rows = text.length > COLUMN_COUNT ? text.match(new RegExp(`.{1,${COLUMN_COUNT}}( |$)`, 'g')) : [line];
  const renderRow = (row) =>
    `<tspan x="${MARGIN}" y="${MARGIN - 4 + ++rowCount * LINE_HEIGHT}">${renderColors(row)}</tspan>`;
  return `<text xml:space="preserve">${rows.map(renderRow).join('')}</text>`;
}

// The progress bar is overwritten after a carriage return, so only the last part of each line is visible.
const lines = ['$ npx hotmut', ...runExample().trimEnd().split('\r\n')].map((line) => line.split('\r').at(-1));
const textElements = lines.map(renderLine).join('\n');
const [width, height] = [Math.ceil(COLUMN_COUNT * CHARACTER_WIDTH) + 2 * MARGIN, rowCount * LINE_HEIGHT + 2 * MARGIN];
fs.writeFileSync(
  path.join(ROOT, 'docs/output.svg'),
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
<g font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="12" fill="#e6edf3">
${textElements}
</g>
</svg>
`,
);
