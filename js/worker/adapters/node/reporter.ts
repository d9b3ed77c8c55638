// The node:test reporter that forwards each event to the adapter.
import { Transform } from 'node:stream';

const reporter = new Transform({
  writableObjectMode: true,
  transform(event: unknown, _, done): void {
    reporter.emit('testEvent', event);
    done();
  },
});

export = reporter;
