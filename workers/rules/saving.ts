import type { Machine } from './machines.ts';

/** Guarantee 5, in whole micro-dollars: what is launched to consolidate costs at most 90% of what it replaces. */
export const spendingLimit = (removed: number) => Math.floor((removed * 9) / 10);

/** Only its autoscaler can remove a plain node, and may not. So none is replaced, or counted on to pay for a launch. */
export const isReplaceable = ({ machine }: { machine: Machine | undefined }) => machine?.claim !== undefined;
