// The `event-recorder` reporter: one JSON file for each of StrykerJS's events.
import fs from 'node:fs';
import path from 'node:path';
import { native } from '../native.js';
import type { ResolvedOptions } from '../types.js';
import { EVENT_NAMES, type Reporter } from './events.js';

export function createEventRecorder(projectDirectory: string, { eventReporter }: ResolvedOptions): Reporter {
  const outputDirectory = path.resolve(projectDirectory, eventReporter.baseDir!);
  try {
    fs.mkdirSync(outputDirectory, { recursive: true });
  } catch (cause) {
    throw new Error(`Cannot create ${outputDirectory}. Check "eventReporter.baseDir". ${String(cause)}`, { cause });
  }
  let eventCount = 0;
  const recordEvent = (name: string, event: unknown): void => {
    // The directory may contain the user's files too, so only the event files of the previous run are removed.
    const staleFiles = eventCount === 0 ? fs.readdirSync(outputDirectory).filter(native.isEventFile) : [];
    for (const file of staleFiles) fs.rmSync(path.join(outputDirectory, file));
    const fileName = `${String(eventCount++).padStart(5, '0')}-${name}.json`;
    fs.writeFileSync(path.join(outputDirectory, fileName), JSON.stringify(event));
  };
  return Object.fromEntries(EVENT_NAMES.map((name) => [name, (event: unknown) => recordEvent(name, event)]));
}
