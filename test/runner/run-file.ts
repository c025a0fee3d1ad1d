// The process that runs one test file.
import { register } from 'node:module';
import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { judge, report } from './report.ts';

const queue: (() => Promise<unknown>)[] = [];
Object.assign(globalThis, { UVU_DEFER: 1, UVU_INDEX: 0, UVU_QUEUE: [queue] });
register('./redirect.ts', import.meta.url);

// uvu prints a mark for every test that returns, and a guarded test always returns.
const UVU_MARKS = /^( .* {2}|• | {2}\(\d+ \/ \d+\)\n)$/;
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = ((...args: Parameters<typeof write>) =>
  UVU_MARKS.test(stripVTControlCharacters(String(args[0]))) || write(...args)) as typeof write;

try {
  await import(pathToFileURL(process.argv[2]!).href);
  for (const runSuite of queue) await runSuite();
} catch (error) {
  await report({ type: 'ended', name: 'loading the file', ...judge(error) });
}
// A rejection that nobody handles is raised only on the next turn of the event loop.
await setImmediate();
await report({ type: 'finished' });
process.exit(0);
