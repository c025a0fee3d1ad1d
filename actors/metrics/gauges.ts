// How each cluster stands, read off its monitor's last status whenever Prometheus asks.
import { Gauge, type Registry } from 'prom-client';
import { CommandRecord, KeptCode, Reason } from '../../protocol/command.ts';
import { Role, type Inventory, type Status } from '../../protocol/events.ts';
import { Pause } from '../../protocol/pause.ts';
import { DEPROVISIONER_OF } from '../../workers/rules/reasons.ts';

/** The only label whose values a user chooses, besides the cluster. The adopted and the largest come first. */
const MOST_POOLS = 50;
const PHASES = CommandRecord.shape.phase.options;

/** The values of its labels, and then its own. One that is unknown is left out. */
type Sample = [...labels: string[], value: number | boolean | null | undefined];
type Figures = Omit<Inventory, 'cluster'>;
type Definition = { help: string; labels?: string[]; of(status: Status): Sample[] };

const fromInventory =
  (of: (inventory: Figures, now: number) => Sample[]) =>
  ({ inventory, time }: Status) =>
    inventory ? of(inventory, Date.parse(time)) : [];

const perPool = (of: (pool: Figures['pools'][number]) => Sample[]) =>
  fromInventory(({ pools }) =>
    pools
      .toSorted((a, b) => Number(b.adopted) - Number(a.adopted) || b.nodes - a.nodes)
      .slice(0, MOST_POOLS)
      .flatMap((pool) => of(pool).map((sample): Sample => [pool.name, ...sample])),
  );

const inPhase = ({ inFlight }: Figures, wanted: string) =>
  inFlight.flatMap(({ nodes }) => nodes).filter(({ phase }) => phase === wanted);

const isUp = ({ actors }: Status, wanted: Role) => actors.some(({ role, state }) => role === wanted && state === 'ok');

const GAUGES: Record<string, Definition> = {
  ebb_actor_up: {
    help: 'Whether a role reports that all is well with this cluster.',
    labels: ['role'],
    of: (status) => Role.options.map((role) => [role, isUp(status, role)]),
  },
  ebb_dry_run: { help: 'Whether the executor only reports.', of: ({ dryRun }) => [[dryRun]] },
  ebb_pauses: {
    help: 'Pauses that hold, by who gave them.',
    labels: ['by'],
    of: fromInventory(({ pauses }) =>
      Pause.shape.by.options.map((giver) => [giver, pauses.filter(({ by }) => by === giver).length]),
    ),
  },
  ebb_nodes: { help: 'Nodes in the cluster.', of: fromInventory(({ nodes }) => [[nodes]]) },
  ebb_pods: { help: 'Pods that have not finished.', of: fromInventory(({ pods }) => [[pods]]) },
  ebb_hourly_cost: { help: 'Of the nodes whose price is known.', of: fromInventory(({ cost }) => [[cost]]) },
  ebb_unpriced_nodes: { help: 'Nodes with no known price.', of: fromInventory(({ unpriced }) => [[unpriced]]) },
  ebb_prices_estimated: {
    help: 'Whether the built-in prices stand in for another region.',
    of: fromInventory(({ estimated }) => [[estimated]]),
  },
  ebb_eligible_nodes: {
    help: 'Nodes that would go if nothing held them.',
    labels: ['reason'],
    of: ({ eligible }) => Reason.options.map((reason) => [reason, eligible[DEPROVISIONER_OF[reason]]]),
  },
  ebb_blocked_nodes: {
    help: 'Nodes that are held, by what holds them.',
    labels: ['code'],
    of: ({ blocked }) => KeptCode.options.map((code) => [code, blocked[code]]),
  },
  ebb_nodes_in_flight: {
    help: 'Nodes that are being removed.',
    labels: ['phase'],
    of: fromInventory((inventory) => PHASES.map((phase) => [phase, inPhase(inventory, phase).length])),
  },
  ebb_oldest_in_flight_seconds: {
    help: 'The longest that any node has been in its present phase.',
    labels: ['phase'],
    of: fromInventory((inventory, now) =>
      PHASES.map((phase) => [
        phase,
        inPhase(inventory, phase).reduce((most, { since }) => Math.max(most, (now - Date.parse(since)) / 1000), 0),
      ]),
    ),
  },
  ebb_pool_nodes: { help: 'Nodes in the pool.', labels: ['pool'], of: perPool(({ nodes }) => [[nodes]]) },
  ebb_pool_adopted: { help: 'Whether it is adopted.', labels: ['pool'], of: perPool(({ adopted }) => [[adopted]]) },
  ebb_pool_fenced: {
    help: 'Whether Karpenter is fenced out of it.',
    labels: ['pool'],
    of: perPool(({ fenced }) => [[fenced]]),
  },
  ebb_pool_allowed_disruptions: {
    help: 'The whole budget of the pool, held or not.',
    labels: ['pool', 'reason'],
    of: perPool(({ budget }) => Reason.options.map((reason) => [reason, budget?.allowed[reason]])),
  },
  ebb_pool_nodes_consuming_budget: {
    help: 'Nodes that hold a place in its budget, whoever took them out of service.',
    labels: ['pool'],
    of: perPool(({ budget }) => [[budget?.held]]),
  },
};

/** `statuses` has `undefined` for a cluster of which nothing has been heard lately. */
export function registerGauges(registry: Registry, statuses: () => Iterable<[string, Status | undefined]>): void {
  const register = (name: string, help: string, labels: string[], of: (status: Status | undefined) => Sample[]) =>
    new Gauge({
      name,
      help,
      labelNames: ['cluster', ...labels],
      registers: [registry],
      collect() {
        this.reset();
        for (const [cluster, status] of statuses()) {
          for (const sample of of(status)) {
            const [values, value] = [sample.slice(0, -1) as string[], sample.at(-1) ?? undefined];
            if (value !== undefined) this.labels(cluster, ...values).set(Number(value));
          }
        }
      },
    });
  register('ebb_cluster_up', 'Whether all four roles report that all is well.', [], (status) => [
    [status !== undefined && Role.options.every((role) => isUp(status, role))],
  ]);
  for (const [name, definition] of Object.entries(GAUGES))
    register(name, definition.help, definition.labels ?? [], (status) => (status ? definition.of(status) : []));
}
