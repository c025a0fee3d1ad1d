// What a removal has to save. Money is whole micro-dollars an hour.
import type { Catalog } from '../../protocol/cluster/prices.ts';
import type { Blocker } from '../../protocol/command.ts';
import { DEFAULT_SETTINGS } from '../../protocol/policy/resolve.ts';
import { HOURS_A_MONTH, withCurrency } from '../../protocol/prices/units.ts';
import { held } from './controls/control.ts';
import type { Machine } from './machines.ts';

type Priced = { machine: Machine | undefined; price: number | null };

/** Guarantee 5: what is launched to consolidate costs at most 90% of what it replaces. */
export const spendingLimit = (removed: number) => Math.floor((removed * 9) / 10);

/** Only its autoscaler can remove a plain node, and may not. So none is replaced, or counted on to pay for a launch. */
export const isReplaceable = ({ machine }: Pick<Priced, 'machine'>) => machine?.claim !== undefined;

/** What each floor leaves to spend of a node's price, in hundredths so that sums stay exact. */
const LEFT_BY = {
  'saving.monthly': (price: number, dollars: number) => 100 * (price - Math.ceil((dollars * 1e6) / HOURS_A_MONTH)),
  'saving.percent': (price: number, percent: number) => price * (100 - percent),
};

const leftBy = (floor: keyof typeof LEFT_BY, { machine, price }: Priced) =>
  LEFT_BY[floor](price ?? 0, machine!.settings[floor]);

/** On replacements for these nodes. With no floors set, it is the `spendingLimit`. */
export function mostToSpend(nodes: readonly Priced[]): number {
  let left = 0;
  for (const node of nodes) {
    if (isReplaceable(node))
      left += Math.max(0, Math.min(leftBy('saving.monthly', node), leftBy('saving.percent', node)));
  }
  return Math.floor(left / 100);
}

export const hasFloor = ({ settings }: Machine) =>
  settings['saving.monthly'] > 0 || settings['saving.percent'] > DEFAULT_SETTINGS['saving.percent'];

/** The floor that a node would fall short of, if `spent` went on its replacements. */
export function floorMissed(node: Priced, spent: number, { currency }: Catalog): Blocker | undefined {
  const control = (['saving.monthly', 'saving.percent'] as const).find((floor) => 100 * spent > leftBy(floor, node));
  if (!control) return undefined;
  const [{ settings }, saving] = [node.machine!, (node.price ?? 0) - spent];
  const [saves, floor] =
    control === 'saving.percent'
      ? [`${Math.floor((100 * saving) / node.price!)}%`, `${settings[control]}%`]
      : [
          `${withCurrency(((saving * HOURS_A_MONTH) / 1e6).toFixed(2), currency)} a month`,
          withCurrency(settings[control], currency),
        ];
  const says =
    node.price === null ? 'its price is unknown' : `to ${spent > 0 ? 'replace' : 'remove'} it would save ${saves}`;
  return held({ code: 'saving-floor', control, says, lifts: `when it saves ${floor}` });
}
