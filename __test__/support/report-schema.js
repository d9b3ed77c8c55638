// Validates a report against `mutation-testing-report-schema`.
const Ajv = require('ajv');
const addFormats = require('ajv-formats');
const schema = require('../../node_modules/mutation-testing-report-schema/dist/src/mutation-testing-report-schema.json');

module.exports = { isValidReport: addFormats(new Ajv({ strict: false })).compile(schema) };
