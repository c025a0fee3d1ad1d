// The entry point of a role's process. The supervisor starts it and sends its assignment.
import { EventEmitter, once } from 'node:events';
import { Failure } from '../../protocol/errors.ts';
import { CLEAN_UP_MS, REPORT_EVERY_MS, type Assignment } from './assignment.ts';
import { connectBus } from './bus.ts';
import { systemClock as clock } from './clock.ts';
import { Clusters, INSTANCE } from './clusters.ts';
import { fitHeapTo } from './footprint.ts';
import { createLog, warnOfRefusals } from './log.ts';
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

/** Changed in place. `updates` says when. */
const assignment = {} as Assignment;
const updates = new EventEmitter().setMaxListeners(0);
process.on('message', (change) => updates.emit('update', Object.assign(assignment, change)));
updates.on('update', () => fitHeapTo(assignment.clusters.size));
await once(updates, 'update');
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
  ROLES[role](assignment, updates),
  connectBus({ ...assignment.bus, name: `ebb-${role}`, onLost, onRefused: warnOfRefusals(log) }),
]);
await bus.advertise(role, INSTANCE);
const clusters = new Clusters(role, actor, { bus, clock, log });
const report = () => process.send!(clusters.report, () => {});
const serve = () => clusters.serve(stop.signal.aborted ? [] : assignment.clusters.keys()).then(report);
updates.on('update', () => void serve());
setInterval(report, REPORT_EVERY_MS);
await serve();

await stopped;
await serve();
await bus.close();
process.exit(0);
