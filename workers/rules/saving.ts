// What a removal has to save. Money is whole micro-dollars an hour.
import type { Blocker } from '../../protocol/command.ts';
import { DEFAULT_SETTINGS } from '../../protocol/policy/resolve.ts';
import { HOURS_A_MONTH } from '../../protocol/prices/units.ts';
import { held } from './controls/control.ts';
import type { Machine } from './machines.ts';

type Priced = { machine: Machine | undefined; price: number | null };

/** Guarantee 5: what is launched to consolidate costs at most 90% of what it replaces. */
export const spendingLimit = (removed: number) => Math.floor((removed * 9) / 10);

/** Only its autoscaler can remove a plain node, and may not. So none is replaced, or counted on to pay for a launch. */
export const isReplaceable = ({ machine }: Pick<Priced, 'machine'>) => machine?.claim !== undefined;

/** What each floor leaves to spend of a node's price, in hundredths so that sums stay exact. */
function leftBy({ machine, price }: Priced) {
  const settings = machine?.settings ?? DEFAULT_SETTINGS;
  return {
    'saving.percent': (price ?? 0) * (100 - settings['saving.percent']),
    'saving.monthly': 100 * ((price ?? 0) - Math.ceil((settings['saving.monthly'] * 1e6) / HOURS_A_MONTH)),
  };
}

/** On replacements for these nodes. With no floors set, it is the `spendingLimit`. */
export function mostToSpend(nodes: readonly Priced[]): number {
  const left = nodes.filter(isReplaceable).map((node) => Math.max(0, Math.min(...Object.values(leftBy(node)))));
  return Math.floor(left.reduce((sum, each) => sum + each, 0) / 100);
}

export const hasFloor = ({ settings }: Machine) =>
  settings['saving.monthly'] > 0 || settings['saving.percent'] > DEFAULT_SETTINGS['saving.percent'];

/** The floor that a node would fall short of, if `spent` went on its replacements. */
export function floorMissed(node: Priced, spent: number): Blocker | undefined {
  const left = leftBy(node);
  const control = (['saving.monthly', 'saving.percent'] as const).find((floor) => 100 * spent > left[floor]);
  if (!control) return undefined;
  const [{ settings }, saving] = [node.machine!, (node.price ?? 0) - spent];
  const [saves, floor] =
    control === 'saving.percent'
      ? [`${Math.floor((100 * saving) / node.price!)}%`, `${settings[control]}%`]
      : [`$${((saving * HOURS_A_MONTH) / 1e6).toFixed(2)} a month`, `$${settings[control]}`];
  const says =
    node.price === null ? 'its price is unknown' : `to ${spent > 0 ? 'replace' : 'remove'} it would save ${saves}`;
  return held({ code: 'saving-floor', control, says, lifts: `when it saves ${floor}` });
}
