// Validates plugin settings against each module's `strykerValidationSchema`, and fills in their defaults.
import { Ajv, type ErrorObject } from 'ajv';
import { toJson } from '../serialize.js';
import type { ResolvedOptions } from '../types.js';
import type { PluginSchema } from './load.js';

/** Unknown keywords, formats and `$schema` versions are ignored. `verbose` adds the failed subschema to each error. */
const AJV_OPTIONS = { useDefaults: true, verbose: true, strict: false, validateSchema: false, validateFormats: false };

/** Updates `options.pluginOptions`, and throws if a setting is invalid. Returns a warning for each unusable schema. */
export function applySchemas(options: ResolvedOptions, schemas: PluginSchema[]): string[] {
  const warnings: string[] = [];
  for (const { entry, schema } of schemas) {
    const { definitions, $defs } = schema;
    // A plugin cannot redefine an option of hotmut.
    const properties = Object.fromEntries(Object.entries(schema.properties!).filter(([name]) => !(name in options)));
    const settings = structuredClone(options.pluginOptions ?? {});
    const ajv = new Ajv(AJV_OPTIONS);
    try {
      ajv.validate(inlineReferencedDefaults({ properties, definitions, $defs }), settings);
    } catch (error) {
      warnings.push(`The "strykerValidationSchema" of the plugin "${entry}" is ignored. ${String(error)}`);
      continue;
    }
    // The errors of the alternatives of `anyOf` or `oneOf` precede the error of the keyword itself.
    if (ajv.errors) throw new Error(formatError(ajv.errors.at(-1)!));
    options.pluginOptions = settings;
  }
  return warnings;
}

/** Copies the `default` of each `$ref` target to the referring schema, since Ajv reads it only there. */
function inlineReferencedDefaults(root: object): object {
  return JSON.parse(toJson(root), (_, schema) => {
    if (typeof schema?.$ref !== 'string' || !schema.$ref.startsWith('#/')) return schema;
    const target = parsePointer(schema.$ref).reduce((parent: any, key) => parent?.[key], root);
    return target?.default === undefined ? schema : { default: target.default, ...schema };
  });
}

function parsePointer(pointer: string): string[] {
  const [, ...tokens] = pointer.split('/');
  return tokens.map((token) => token.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function formatError({ keyword, instancePath, params, message, schema, parentSchema }: ErrorObject): string {
  const path = parsePointer(instancePath).join('.');
  if (keyword === 'required') return `The option "${path}.${params.missingProperty}" is missing. Its plugin needs it.`;
  if (keyword === 'additionalProperties') {
    const names = Object.keys(parentSchema?.properties ?? {}).map((name) => `"${name}"`);
    return `Unknown option "${path}.${params.additionalProperty}". "${path}" has: ${names.join(', ') || 'no options'}.`;
  }
  const allowedValues = ['enum', 'const', 'anyOf', 'oneOf'].includes(keyword) ? `: ${JSON.stringify(schema)}` : '';
  return `The option "${path}" ${message}${allowedValues}.`;
}
