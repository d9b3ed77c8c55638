// The module that Jest loads as its `testRunner`. It passes the environment of each test file to the adapter.
export = (...[globalConfig, config, environment, runtime, testPath]: unknown[]): unknown =>
  Reflect.get(globalThis, Symbol.for('jest.hotmut'))({ globalConfig, config, environment, runtime, testPath });
