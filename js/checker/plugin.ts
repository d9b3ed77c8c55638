// Handles the `PluginRequest`s of src/checker/plugin.rs with a Checker plugin that was written for StrykerJS.
import { createPlugin, type Log, type PluginContext } from '../plugins/index.js';

type Mutants = { id: string }[];

interface CheckerPlugin {
  init(): Promise<void>;
  check(mutants: Mutants): Promise<Record<string, object>>;
  group?(mutants: Mutants): Promise<string[][]>;
}

export async function openChecker(request: { name: string; context: PluginContext }, log: Log): Promise<object> {
  const plugin = await createPlugin<CheckerPlugin>('Checker', request.name, { ...request.context, log });
  await plugin.init();
  return {
    groupMutants: ({ mutants }: { mutants: Mutants }) => plugin.group?.(mutants) ?? mutants.map(({ id }) => [id]),
    checkMutants: ({ mutants }: { mutants: Mutants }) => plugin.check(mutants),
  };
}
