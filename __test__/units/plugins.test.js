const assert = require('node:assert/strict');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { test } = require('node:test');
const { createInjector, createPlugin } = require('../../dist/plugins/index.js');
const { applySchemas } = require('../../dist/plugins/settings.js');

/** `declaration` is the source text of the plugin's `factory`, `injectableClass` or `value` property. */
async function createReporter(declaration, context = {}) {
  using project = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'hotmut-plugin-'));
  const code = `exports.strykerPlugins = [{ kind: 'Reporter', name: 'chat', ${declaration} }];`;
  fs.writeFileSync(path.join(project.path, 'chat.cjs'), code);
  const options = { plugins: ['./chat.cjs'], appendPlugins: [], logLevel: 'info', pluginOptions: { room: 'dev' } };
  return await createPlugin('Reporter', 'Chat', { dir: project.path, options, ...context });
}

test('injects the options, and a logger that is named after the class', async () => {
  const messages = [];
  const declaration = `injectableClass: class Chat {
    static inject = ['options', 'logger'];
    constructor(options, logger) { logger.info('room %s', options.room); logger.debug('disabled'); }
  }`;
  await createReporter(declaration, { log: (...message) => messages.push(message) });
  assert.deepEqual(messages, [['info', 'Chat: room dev']]);
});

test('disposing the parent injector disposes the values that a plugin provides', async () => {
  const injector = createInjector();
  const declaration = `factory: Object.assign(
    (injector) => injector.provideClass('client', class { dispose() { this.isDisposed = true; } }).resolve('client'),
    { inject: ['$injector'] },
  )`;
  const client = await createReporter(declaration, { injector });
  await injector.dispose();
  assert.equal(client.isDisposed, true);
});

test('names the plugin and the token if a token is unknown', () =>
  assert.rejects(
    createReporter("factory: Object.assign(() => ({}), { inject: ['sandbox'] })"),
    /Cannot create the Reporter "Chat" of \.\/chat\.cjs\..*"sandbox"/,
  ));

function applySchema(schema, pluginOptions) {
  const options = { concurrency: 2, pluginOptions };
  const warnings = applySchemas(options, [{ entry: 'stryker-chat', schema }]);
  return { settings: options.pluginOptions, warnings };
}

test('fills in defaults, also through $ref, but not those of built-in options', () => {
  const chat = { default: {}, properties: { room: { default: 'dev' }, url: { format: 'custom', unknownKeyword: 1 } } };
  const schema = {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    properties: { chat: { $ref: '#/definitions/chat' }, concurrency: { default: 9 } },
    definitions: { chat },
    additionalProperties: false,
  };
  assert.deepEqual(applySchema(schema, undefined), { settings: { chat: { room: 'dev' } }, warnings: [] });
  const settings = { chat: { url: 'a' }, other: 1 };
  assert.deepEqual(applySchema(schema, settings).settings, { chat: { url: 'a', room: 'dev' }, other: 1 });
});

test('rejects an invalid setting with its path and the expected value', () => {
  const properties = {
    room: { enum: ['dev'] },
    tries: { type: 'integer', minimum: 1 },
    to: { anyOf: [{ type: 'string' }, { type: 'array', items: { type: 'string' } }] },
  };
  const chat = { type: 'object', additionalProperties: false, required: ['room'], properties };
  const validate = (value) => applySchema({ properties: { chat } }, { chat: value });
  assert.deepEqual(validate({ room: 'dev', tries: 2, to: ['a'] }).warnings, []);
  for (const [value, message] of [
    [1, 'The option "chat" must be object.'],
    [{}, 'The option "chat.room" is missing. Its plugin needs it.'],
    [{ room: 'ops' }, 'The option "chat.room" must be equal to one of the allowed values: ["dev"].'],
    [{ room: 'dev', tries: 0 }, 'The option "chat.tries" must be >= 1.'],
    [{ room: 'dev', tries: 1.5 }, 'The option "chat.tries" must be integer.'],
    [{ room: 'dev', to: [1] }, /^The option "chat.to" must match a schema in anyOf: \[{"type":"string"},/],
    [{ room: 'dev', trys: 1 }, 'Unknown option "chat.trys". "chat" has: "room", "tries", "to".'],
  ])
    assert.throws(() => validate(value), { message });
});

test('warns about a schema with an unresolved reference or circular defaults, and keeps the settings', () => {
  const definitions = { node: { default: {}, properties: { child: { $ref: '#/definitions/node' } } } };
  for (const $ref of ['#/definitions/missing', '#/definitions/node']) {
    const { settings, warnings } = applySchema({ properties: { chat: { $ref } }, definitions }, { chat: {} });
    assert.deepEqual(settings, { chat: {} });
    assert.match(warnings.join(), /"strykerValidationSchema" of the plugin "stryker-chat" is ignored/);
  }
});
