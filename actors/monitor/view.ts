// The latest word from each of a cluster's actors, and the status that they add up to.
import type { Blocker, Deprovisioner, Proposal } from '../../protocol/command.ts';
import { stamp, type ExecutorReport, type Health, type Inventory, type Status } from '../../protocol/events.ts';
import { REPORT_MS } from '../../protocol/subjects.ts';
import { Trend } from './trend.ts';

const SILENT_MS = 5 * REPORT_MS;
const MOST_ACTORS = 64;
/** Keeps a status within one NATS message, which any client can read. */
const MOST_BLOCKERS = 200;

export class ClusterView {
  readonly trend = new Trend();
  readonly #proposals = new Map<Deprovisioner, Pick<Proposal, 'eligible' | 'kept'>>();
  readonly #actors = new Map<string, { health: Health; heardAt: number }>();
  #inventory?: Inventory;
  #executor?: { report: ExecutorReport; heardAt: number };

  noteInventory(inventory: Inventory, now: number): void {
    this.#inventory = inventory;
    this.trend.noteCost(inventory.cost, now);
  }

  noteProposal({ from, eligible, kept }: Proposal): void {
    this.#proposals.set(from, { eligible, kept });
  }

  noteReport(report: ExecutorReport, now: number): void {
    const leaderSpeaks = this.#executor?.report.leader && now - this.#executor.heardAt <= SILENT_MS;
    if (report.leader || !leaderSpeaks) this.#executor = { report, heardAt: now };
  }

  noteHealth(health: Health, now: number): void {
    // A role's last word stays on show until a successor speaks.
    for (const [key, other] of this.#actors) {
      const gone = other.health.state === 'stopped' || now - other.heardAt > SILENT_MS;
      if (gone && other.health.role === health.role) this.#actors.delete(key);
    }
    const key = `${health.role}/${health.instance}`;
    if (this.#actors.has(key) || this.#actors.size < MOST_ACTORS) this.#actors.set(key, { health, heardAt: now });
  }

  status(cluster: string, now: number): Status {
    const report = this.#executor?.report;
    const { hits, misses } = report?.forecast ?? { hits: 0, misses: 0 };
    const blockers = this.#blockers();
    const blocked: Record<string, number> = {};
    for (const { code } of blockers) blocked[code] = (blocked[code] ?? 0) + 1;
    return {
      ...stamp(cluster, now),
      inventory: this.#inventory ? withoutCluster(this.#inventory) : null,
      dryRun: report?.dryRun ?? false,
      eligible: Object.fromEntries([...this.#proposals].map(([from, { eligible }]) => [from, eligible])),
      blocked,
      blockers: blockers.slice(0, MOST_BLOCKERS),
      forecast: { hits, misses, hitRate: hits + misses > 0 ? hits / (hits + misses) : null },
      actors: [...this.#actors.values()].map(({ health, heardAt }) => ({
        ...withoutCluster(health),
        state: health.state !== 'stopped' && now - heardAt > SILENT_MS ? 'silent' : health.state,
      })),
      trend: this.trend.points,
    };
  }

  /** One for each node. The executor has the last word on a node, so its reason is the one shown. */
  #blockers(): Status['blockers'] {
    const byNode = new Map<string, Blocker & { node: string }>();
    const proposed = [...this.#proposals.values()].flatMap(({ kept }) => kept);
    for (const { node, code, message, pod, object } of [...(this.#executor?.report.blockers ?? []), ...proposed]) {
      if (!byNode.has(node)) byNode.set(node, { node, code, message, pod, object });
    }
    return [...byNode.values()];
  }
}

function withoutCluster<Event extends { cluster: string }>(event: Event): Omit<Event, 'cluster'> {
  const { cluster: _cluster, ...rest } = event;
  return rest;
}
