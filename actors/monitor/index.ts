// Sums up what a cluster's actors say into one status, sent every few seconds and whenever it is asked for.
import { REPORT_MS, subjects, type Subject } from '../../protocol/subjects.ts';
import type { Bus } from '../runtime/bus.ts';
import type { Clock } from '../runtime/clock.ts';
import { every } from '../runtime/every.ts';
import { ClusterView } from './view.ts';

const LEAST_BETWEEN_ANSWERS_MS = 50;

export type MonitorOptions = { cluster: string; bus: Bus; clock: Clock; signal: AbortSignal };

export async function runMonitor({ cluster, bus, clock, signal }: MonitorOptions): Promise<void> {
  const view = new ClusterView();
  const publish = () => bus.publish(subjects.status(cluster), view.status(cluster, clock.now()));

  async function each<Body>(subject: Subject<Body>, limit: number, handle: (body: Body) => unknown) {
    for await (const body of bus.subscribe(subject, { signal, limit })) await handle(body);
  }

  await Promise.all([
    each(subjects.inventory(cluster), 16, (inventory) => view.noteInventory(inventory, clock.now())),
    each(subjects.decisions(cluster), 1024, (decision) => view.trend.noteDecision(decision)),
    each(subjects.progress(cluster), 4096, (progress) => view.trend.noteProgress(progress)),
    each(subjects.proposals(cluster), 16, (proposal) => view.noteProposal(proposal)),
    each(subjects.executorReport(cluster), 16, (report) => view.noteReport(report, clock.now())),
    each(subjects.health(cluster), 256, (health) => view.noteHealth(health, clock.now())),
    each(subjects.statusWanted(), 1, () => {
      publish();
      return clock.sleep(LEAST_BETWEEN_ANSWERS_MS, signal);
    }),
    every(REPORT_MS, clock, signal, publish),
  ]);
}
