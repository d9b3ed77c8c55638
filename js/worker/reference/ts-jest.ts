// Disables the type checks of ts-jest.
import Module from 'node:module';
import path from 'node:path';
import { patchMethod } from '../core/patch.js';

/** ts-jest has no flag that disables its diagnostics. With `isolatesModules` it does not load the types either. */
export function disableTsJestDiagnostics(isolatesModules: boolean): void {
  patchMethod(Module.prototype, 'load', (load, module, [file]) => {
    load.call(module, file);
    if (!file.endsWith(path.join('ts-jest', 'dist', 'legacy', 'config', 'config-set.js'))) return;
    module.exports.ConfigSet = class extends module.exports.ConfigSet {
      constructor(...args: unknown[]) {
        super(...args);
        // Decorator metadata is derived from types, and an ES module that re-exports a type would fail to link.
        this.isolatedModules ||= isolatesModules && !this.useESM && !this.parsedTsConfig.options.emitDecoratorMetadata;
      }

      shouldReportDiagnostics(): boolean {
        return false;
      }
    };
  });
}
