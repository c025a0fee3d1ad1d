import type { Blocker, KeptCode } from '../../../protocol/command.ts';
import { compareText } from '../../../protocol/selectors.ts';
import { ADVICE } from './advice.ts';
import { toCents } from './prices.ts';

export type KeptNode = Blocker & { node: string; monthlyCost: number | null };

/** The nodes that stay for one reason. `monthlyCost` is theirs, so it is the most that the fix could save. */
export type BlockerGroup = {
  code: KeptCode;
  nodes: number;
  monthlyCost: number | null;
  /** A node held by whichever object, such as a PDB, holds the most. */
  example: { node: string; message: string };
  fix: string | null;
};

function costOf(nodes: KeptNode[]): number | null {
  const known = nodes.flatMap(({ monthlyCost }) => monthlyCost ?? []);
  return known.length > 0 ? toCents(known.reduce((sum, cost) => sum + cost, 0)) : null;
}

/** The dearest group first. */
function ranked(kept: KeptNode[], keyOf: (node: KeptNode) => string): KeptNode[][] {
  const groups = new Map<string, KeptNode[]>();
  for (const node of kept) if (!groups.get(keyOf(node))?.push(node)) groups.set(keyOf(node), [node]);
  return [...groups]
    .map(([key, nodes]) => ({ key, nodes, cost: costOf(nodes) ?? 0 }))
    .sort((a, b) => b.cost - a.cost || b.nodes.length - a.nodes.length || compareText(a.key, b.key))
    .map(({ nodes }) => nodes);
}

export function groupBlockers(kept: KeptNode[]): BlockerGroup[] {
  return ranked(kept, ({ code }) => code).map((nodes) => {
    const { code, node, message } = ranked(nodes, ({ object, node }) => object ?? node)[0]![0]!;
    return {
      code,
      nodes: nodes.length,
      monthlyCost: costOf(nodes),
      example: { node, message },
      fix: ADVICE[code].fix ?? null,
    };
  });
}
