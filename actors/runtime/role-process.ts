// The entry point of a role's process. The supervisor starts it and sends its assignment.
import { once } from 'node:events';
import { Failure } from '../../protocol/errors.ts';
import { CLEAN_UP_MS, type Assignment } from './assignment.ts';
import { connectBus } from './bus.ts';
import { systemClock as clock } from './clock.ts';
import { Clusters } from './clusters.ts';
import { createLog } from './log.ts';
import { ROLES } from './roles.ts';

/** With the supervisor gone, nobody is left to kill a process whose cleaning up hangs. */
const ORPHAN_MS = 3000;

const stop = new AbortController();
const stopped = once(stop.signal, 'abort');
function stopWithin(ms: number): void {
  stop.abort();
  setTimeout(() => process.exit(1), ms);
}

process.on('SIGTERM', () => stopWithin(CLEAN_UP_MS));
// The channel closes however the supervisor ends, even by SIGKILL.
process.on('disconnect', () => stopWithin(ORPHAN_MS));
// A terminal signals every process at once, but the supervisor must stop them in order.
for (const signal of ['SIGINT', 'SIGHUP']) process.on(signal, () => {});
process.stderr.on('error', () => {});
if (!process.connected) process.exit(1);

const [assignment] = (await once(process, 'message')) as [Assignment];
const { role } = assignment;
const log = createLog(assignment.log).child({ role });

process.on('uncaughtException', (error) => {
  log.error(error instanceof Failure ? {} : { stack: error.stack }, error.message);
  process.exit(1);
});

function onLost(error: Failure): void {
  log.error(error.message);
  stopWithin(CLEAN_UP_MS);
}

const [actor, bus] = await Promise.all([
  ROLES[role](assignment),
  connectBus({ ...assignment.bus, name: `ebb-${role}`, onLost }),
]);
const clusters = new Clusters(role, actor, { bus, clock, log });
if (!assignment.clusters) await clusters.discover(stop.signal);
else if (!stop.signal.aborted) for (const cluster of assignment.clusters) clusters.start(cluster);

await stopped;
await clusters.stopAll();
await bus.close();
process.exit(0);
