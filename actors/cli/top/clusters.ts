// A row for each cluster.
import { REPORT_MS } from '../../../protocol/subjects.ts';
import { grouped } from '../../files/words.ts';
import { green, red, yellow, type Span } from '../report/screen.ts';
import { lapse, money, perMonth, sum } from '../report/words.ts';
import { changeOf, type Period } from './costs.ts';
import type { Column } from './grid.ts';
import type { Heard } from './watch.ts';

const SILENT_MS = 3 * REPORT_MS;

const count = (amount: number | undefined) => (amount === undefined ? '' : grouped(amount));

export function clusterColumns(period: Period): Column<Heard>[] {
  const saved = ({ status: { trend, inventory } }: Heard) => {
    const { saving } = changeOf([trend], period);
    return saving > 0 ? green(money(saving, inventory)) : '';
  };
  const cost = ({ status: { inventory } }: Heard) =>
    inventory
      ? `${inventory.estimated && inventory.cost !== null ? '~' : ''}${money(perMonth(inventory.cost), inventory)}`
      : '';
  return [
    { title: 'CLUSTER', cell: ({ status }) => shortName(status.cluster) },
    { title: 'NODES', right: true, cell: ({ status }) => count(status.inventory?.nodes) },
    { title: 'PODS', right: true, from: 70, cell: ({ status }) => count(status.inventory?.pods) },
    { title: 'A MONTH', right: true, cell: cost },
    { title: 'SAVED', right: true, from: 60, cell: saved },
    {
      title: 'GOING',
      right: true,
      cell: ({ status }) => count(status.inventory?.inFlight.flatMap(({ nodes }) => nodes).length),
    },
    { title: 'HELD', right: true, from: 70, cell: ({ status }) => count(sum(Object.values(status.blocked))) },
    { title: 'STATE', cell: (one) => stateOf(one, period.to) },
  ];
}

/** It is the end of an ARN, or of a GKE context, that tells clusters apart. */
export const shortName = (name: string) => (name.length > 28 ? `…${name.slice(-27)}` : name);

/** The worst that is true of it. */
function stateOf({ status: { actors, inventory, dryRun }, heardAt }: Heard, now: number): Span {
  if (now - heardAt > SILENT_MS) return red(`not heard from for ${lapse((now - heardAt) / 1000)}`);
  const unwell = actors.find(({ state }) => state !== 'ok');
  if (unwell) return red(`${unwell.role} is ${unwell.state}${unwell.message ? `: ${unwell.message}` : ''}`);
  if (!inventory) return yellow('not read yet');
  if (inventory.pauses.length > 0)
    return yellow(inventory.pauses.every(({ pool }) => pool) ? 'partly paused' : 'paused');
  if (dryRun) return yellow('dry run');
  return inventory.pools.some(({ adopted, fenced }) => adopted && fenced) ? green('ok') : yellow('no pool is adopted');
}
