// Every node with its load, for `ebb top`. It is large, so it is made only when somebody asks.
import type { ClusterState } from '../../protocol/cluster/state.ts';
import { dollars, stamp, type ListedNode } from '../../protocol/events.ts';
import { MARK_TAINT, PLAIN_TAINTS } from '../../protocol/names.ts';
import { subjects } from '../../protocol/subjects.ts';
import { nodeSheet } from '../../workers/market/node-sheet.ts';
import { labelsOf, PriceList } from '../../workers/market/price-list.ts';
import { loadOf, loadsOf } from '../../workers/rules/load.ts';
import { machinesOf, type Machine } from '../../workers/rules/machines.ts';
import type { Bus } from '../runtime/bus.ts';
import type { Clock } from '../runtime/clock.ts';

/** However many ask, since all hear the answer. */
const LEAST_BETWEEN_ANSWERS_MS = 1000;

type Options = { cluster: string; bus: Bus; clock: Clock; signal: AbortSignal };

/** `current` gives nothing until the cluster has been read. */
export async function answerForNodes(
  { cluster, bus, clock, signal }: Options,
  current: () => ClusterState | undefined,
) {
  for await (const _ of bus.subscribe(subjects.nodesWanted(cluster), { signal, limit: 1 })) {
    const state = current();
    if (state) bus.publish(subjects.nodes(cluster), { ...stamp(cluster, clock.now()), nodes: listNodes(state) });
    await clock.sleep(LEAST_BETWEEN_ANSWERS_MS, signal);
  }
}

function listNodes(state: ClusterState): ListedNode[] {
  const machines = machinesOf(state);
  const [prices, loads] = [new PriceList(state, machines, 'live'), loadsOf(state)];
  return machines.map((machine) => ({
    ...nodeSheet(machine),
    price: dollars(prices.priceOf(machine.pool, labelsOf(machine))),
    requested: loads.get(machine.name) ?? loadOf(),
    state: stateOf(machine),
    reason: machine.record?.reason,
  }));
}

function stateOf({ node, record, deleting, initialized }: Machine): ListedNode['state'] {
  if (deleting) return 'deleting';
  if (record) return record.phase;
  if (!node || !initialized) return 'starting';
  if (!node.ready) return 'not-ready';
  if (node.cordoned) return 'cordoned';
  return node.taints.some(({ key }) => key === MARK_TAINT || key === PLAIN_TAINTS[MARK_TAINT]) ? 'marked' : 'ready';
}
