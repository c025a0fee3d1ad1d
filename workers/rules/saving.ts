/** Guarantee 5, in whole micro-dollars: what is launched to consolidate costs at most 90% of what it replaces. */
export const spendingLimit = (removed: number) => Math.floor((removed * 9) / 10);
