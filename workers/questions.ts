// The questions that take the whole pool to answer.
import type { Reason } from '../protocol/command.ts';
import { hashOf } from '../protocol/hash.ts';
import { searchAfresh } from './planner/search.ts';
import type { Pool } from './pool.ts';
import type { Plan, SharedSnapshot, Situation, Tasks, Verdict } from './tasks.ts';

/** A node always goes to the same thread, which holds the hints for its pods. */
function byLane({ threads }: Pool, nodes: readonly string[]): [lane: number, nodes: string[]][] {
  const shares = Array.from({ length: threads }, (): string[] => []);
  for (const node of nodes) shares[hashOf(node) % threads]!.push(node);
  return [...shares.entries()].filter(([, share]) => share.length > 0);
}

function inOrderOf<Item>(nodes: readonly string[], items: Item[], nodeOf: (item: Item) => string): Item[] {
  const byNode = new Map(items.map((item) => [nodeOf(item), item]));
  return nodes.flatMap((node) => byNode.get(node) ?? []);
}

export async function plan(
  pool: Pool,
  snapshot: SharedSnapshot,
  situation: Situation,
  { waves }: { waves?: number | undefined } = {},
): Promise<Plan> {
  const { strategy } = await searchAfresh({ pool, snapshot, situation });
  return pool.run('plan', snapshot, situation, { strategy, waves });
}

export async function explain(
  pool: Pool,
  snapshot: SharedSnapshot,
  situation: Situation,
  nodes: readonly string[],
): Promise<Verdict[]> {
  const shares = await Promise.all(
    byLane(pool, nodes).map(([lane, share]) => pool.run('explain', snapshot, situation, { nodes: share }, lane)),
  );
  return inOrderOf(nodes, shares.flat(), ({ node }) => node);
}

/** Asked after `explain`, of the threads that judged these nodes. */
export async function overflowingControllers(
  pool: Pool,
  snapshot: SharedSnapshot,
  situation: Situation,
  nodes: readonly string[],
): Promise<number> {
  const shares = await Promise.all(
    byLane(pool, nodes).map(([lane]) => pool.run('overflowing', snapshot, situation, null, lane)),
  );
  return new Set(shares.flat()).size;
}

export async function replace(
  pool: Pool,
  snapshot: SharedSnapshot,
  situation: Situation,
  nodes: readonly string[],
  reason: Reason,
): Promise<Tasks['replace']['output']> {
  const shares = await Promise.all(
    byLane(pool, nodes).map(([lane, share]) =>
      pool.run('replace', snapshot, situation, { nodes: share, reason }, lane),
    ),
  );
  return {
    commands: inOrderOf(
      nodes,
      shares.flatMap(({ commands }) => commands),
      ({ remove }) => remove[0]!.name,
    ),
    kept: inOrderOf(
      nodes,
      shares.flatMap(({ kept }) => kept),
      ({ node }) => node,
    ),
  };
}
