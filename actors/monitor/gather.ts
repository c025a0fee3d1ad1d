import type { Status } from '../../protocol/events.ts';
import { EVERY_CLUSTER, REPORT_MS, subjects } from '../../protocol/subjects.ts';
import type { Bus } from '../runtime/bus.ts';

/** Monitors answer together, so a pause this long means that all have. */
const QUIET_MS = 150;
/** A client that may not publish still hears each monitor's next report. */
const PATIENCE_MS = REPORT_MS + 500;

/** Asks the monitors for their statuses. Without a list of `expected` clusters it takes all that answer. */
export async function gatherStatuses(bus: Bus, expected?: string[]): Promise<Status[]> {
  const statuses = new Map<string, Status>();
  const done = new AbortController();
  const finishIn = (ms: number) => setTimeout(() => done.abort(), ms);
  const answers = bus.subscribe(subjects.status(EVERY_CLUSTER), { signal: done.signal, limit: 4096 });
  bus.publish(subjects.statusWanted(), {});

  const deadline = finishIn(PATIENCE_MS);
  let quiet: NodeJS.Timeout | undefined;
  for await (const status of answers) {
    if (!expected || expected.includes(status.cluster)) statuses.set(status.cluster, status);
    if (!expected) quiet = quiet?.refresh() ?? finishIn(QUIET_MS);
    else if (statuses.size === expected.length) done.abort();
  }
  clearTimeout(deadline);
  clearTimeout(quiet);
  return [...statuses.values()];
}
