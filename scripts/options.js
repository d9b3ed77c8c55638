// Generates every description of the options from their definition in src/config/options.rs.
// The build writes the JSON Schema and the TypeScript type. `npm run docs` writes the table in the manual.
const fs = require('node:fs');
const path = require('node:path');

const ROOT = path.join(__dirname, '..');
const MANUAL = path.join(ROOT, 'docs/configuration.md');
const TABLE_PATTERN = /(?<=<!-- options: written by `npm run docs` -->\n)[^]*(?=<!-- end of options -->)/;
/** Keywords that only hotmut reads, and `format`, whose values are specific to Rust. */
const INTERNAL_KEYWORDS = ['allowsUnknownKeys', 'flag', 'flagSyntax', 'format', 'short', 'tsType'];

const readSchema = (reviver) =>
  JSON.parse(require(path.join(ROOT, `dist/hotmut.${process.platform}-${process.arch}.node`)).getSchema(), reviver);

function renderJsonSchema() {
  const schema = readSchema((key, value) => (INTERNAL_KEYWORDS.includes(key) ? undefined : value));
  // A config file may also contain plugin settings, comments and `$schema`.
  const header = { $schema: 'http://json-schema.org/draft-07/schema#', title: 'hotmut', additionalProperties: true };
  return `${JSON.stringify({ ...schema, ...header }, null, 2)}\n`;
}

function renderType(schema) {
  if (schema.tsType) return schema.tsType;
  if (schema.anyOf) return schema.anyOf.map(renderType).join(' | ');
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(' | ');
  if (Array.isArray(schema.type)) return schema.type.map((type) => renderType({ ...schema, type })).join(' | ');
  if (schema.type === 'array') return `${renderType(schema.items)}[]`;
  if (schema.type !== 'object') return schema.type === 'integer' ? 'number' : (schema.type ?? 'unknown');
  // A test runner's config type is an interface, which is not assignable to a `Record` of `unknown`.
  if (!schema.properties) return `{ [key: string]: ${schema.additionalProperties?.type ?? 'any'} }`;
  const renderField = ([name, field]) =>
    `/** ${field.description.replaceAll('*/', '*\\/')} */\n${name}?: ${renderType(field)};\n`;
  return `{\n${Object.entries(schema.properties).map(renderField).join('')}}`;
}

async function renderTypeScript(filepath) {
  const prettier = require('prettier');
  const text = `// The build writes this file from src/config/options.rs.

    /** The options of a config file. */
    export interface Options ${renderType(readSchema())}`;
  return prettier.format(text, { ...(await prettier.resolveConfig(filepath)), filepath });
}

function renderRows(properties, prefix = '') {
  const formatCodeList = (values) => values.map((value) => `\`${value}\``).join(', ');
  return Object.entries(properties).flatMap(([key, option]) => {
    const name = prefix + key;
    if (option.properties) return renderRows(option.properties, `${name}.`);
    const flags = [option.flag && `--${option.flag}`, option.short && `-${option.short}`].filter(Boolean);
    const [meaning, defaultText] = option.description.replaceAll('\n', ' ').replace(/\.$/, '').split('. Default: ');
    const defaultValues = [option.default ?? []].flat().filter((value) => typeof value !== 'object');
    const choices = option.enum ? `. One of ${formatCodeList(option.enum)}` : '';
    const cells = [formatCodeList([name, ...flags]), defaultText ?? formatCodeList(defaultValues), meaning + choices];
    return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |\n`;
  });
}

/** Returns the text of `MANUAL` with an up-to-date table of options. */
function renderManual() {
  const table = `\n| Option | Default | Meaning |\n|---|---|---|\n${renderRows(readSchema().properties).join('')}\n`;
  return fs.readFileSync(MANUAL, 'utf8').replace(TABLE_PATTERN, () => table);
}

async function main(mode) {
  if (mode === 'docs') return fs.writeFileSync(MANUAL, renderManual());
  const typesFile = path.join(ROOT, 'js/generated/options.ts');
  fs.writeFileSync(typesFile, await renderTypeScript(typesFile));
  fs.writeFileSync(path.join(ROOT, 'dist/schema.json'), renderJsonSchema());
}

if (require.main === module) main(process.argv[2]);
module.exports = { MANUAL, renderManual };
