// The runtime under a test runner plugin, which controls instrumented code through `globalThis.__stryker__`.
import './platform.js';
import fs from 'node:fs';
import path from 'node:path';
import type { ActiveMutant } from '../../generated/protocol.js';
import { INJECTED_FAILURE_MESSAGE } from '../core/errors.js';
import type { Internal } from '../core/patch.js';
import { patchFunctionToString } from '../core/runtime/function-text.js';
import { type FileFunction, MutantRuntime } from '../core/runtime/mutant-runtime.js';
import { appendRecord, localizePaths, runDirectory } from './setup.js';

/** An item of `mutants.json`, which `src/runner/plugin.rs` writes. */
export interface PluginMutant extends Omit<ActiveMutant, 'id' | 'maxLoopCpuMs'> {
  sandboxFileName: string;
  mutant: { id: string; fileName: string };
}

/** A reserved mutant id that activates no mutant. */
export const CONTROL_ID = '-1';
/** A reserved mutant id that makes every switch throw. */
export const INJECT_FAILURE_ID = '-2';

/** Hits have their own log, because the plugin's coverage attributes them to tests. */
export const HITS_LOG = path.join(runDirectory, 'plugin-hits.log');

export function readPluginMutants(): Map<string, PluginMutant> {
  const mutants: PluginMutant[] = JSON.parse(
    localizePaths(fs.readFileSync(path.join(runDirectory, 'mutants.json'), 'utf8')),
  );
  return new Map(mutants.map((entry) => [entry.mutant.id, entry]));
}

export const getStrykerNamespace = (): Internal => ((globalThis as Internal).__stryker__ ??= {});

function recordCoverage(stryker: Internal, mutantIds: string[] = []): void {
  const coverage = (stryker.mutantCoverage ??= { static: {}, perTest: {} });
  const counts = stryker.currentTestId ? (coverage.perTest[stryker.currentTestId] ??= {}) : coverage.static;
  for (const id of mutantIds) counts[id] = (counts[id] ?? 0) + 1;
}

export function createStrykerRuntime(logFile: string): Pick<MutantRuntime, 'attach'> {
  const mutants = readPluginMutants();
  const idsBySwitch: Record<string, string[][]> = {};
  for (const [id, { fileKey, switchIndex }] of mutants) ((idsBySwitch[fileKey] ??= [])[switchIndex] ??= []).push(id);
  const log = (record: Internal): void => appendRecord(record.switchHit ? HITS_LOG : logFile, record);
  const runtime = new MutantRuntime({ log });
  patchFunctionToString(globalThis, runtime);
  let activeId: string | undefined;

  function activateMutant(id: string | undefined): void {
    const entry = mutants.get((activeId = id) ?? '');
    // A plugin's run has no limit on a loop's CPU time.
    const mutant = entry ? { ...entry, id: Number(id), maxLoopCpuMs: Infinity } : null;
    runtime.setMode({ mutant, isTraced: id === undefined });
  }

  return {
    attach(switches, key, kinds) {
      const stryker = getStrykerNamespace();
      if (process.env.__STRYKER_ACTIVE_MUTANT__) stryker.activeMutant ??= process.env.__STRYKER_ACTIVE_MUTANT__;
      activateMutant(stryker.activeMutant);
      // The plugin may change the mutant at any time, so `switches` always calls back and `shadow` keeps the state.
      const shadow = {} as FileFunction;
      const callRuntime = runtime.attach(shadow, key, kinds)!;
      Object.defineProperty(shadow, 'n', { get: () => switches.n });
      switches.n = 0;
      switches.v = shadow.v;
      for (let index = 0; index < kinds.length; index++) switches[index] = 0;
      return (index, iterations) => {
        if (stryker.activeMutant !== activeId) activateMutant(stryker.activeMutant);
        if (activeId === INJECT_FAILURE_ID) throw new Error(INJECTED_FAILURE_MESSAGE);
        if (iterations !== undefined) return iterations > shadow[index] && callRuntime(index, iterations);
        if (activeId === undefined) recordCoverage(stryker, idsBySwitch[key]?.[index]);
        const isActive = !shadow[index] && callRuntime(index);
        switches.a = shadow.a;
        return isActive;
      };
    },
  };
}
