// What the pool can be asked. A task names nodes and pods; the cluster itself is in the shared snapshot.
import type { PodShape } from '../protocol/cluster/scheduling.ts';
import type { ClusterState } from '../protocol/cluster/state.ts';
import type { Blocker, Command, CommandRecord, Kept, Move, Proposal, Reason } from '../protocol/command.ts';
import type { Outcome, Strategy, Tried } from './planner/strategy.ts';
import type { NextWindow } from './rules/controls/windows.ts';

/** A log of encoded frames in shared memory. A worker decodes only the bytes that it has not yet seen. */
export type SharedSnapshot = {
  cluster: string;
  log: string;
  buffer: SharedArrayBuffer;
  length: number;
  /** In place of the frames, for a worker on the same thread. */
  state?: ClusterState;
};

/** What the executor has done that the snapshot may not show yet. */
export type Recent = {
  /** By node name; `null` for a record taken off. */
  records: Record<string, CommandRecord | null>;
  /** Evicted pods whose successor has not been seen. */
  evicted: { key: string; uid: string; shape: PodShape }[];
};

export type Situation = {
  now: number;
  /** `preview` treats every pool as adopted and estimated prices as good; `live` does neither. */
  mode: 'preview' | 'live';
  recent?: Recent;
  /** How many times the usual saving an eviction has to bring, since the load is on the move. */
  caution?: number;
  /** The load has not been watched for long enough to tell whether it is on the move. */
  unproven?: boolean;
};

export type Verdict = { node: string; price: number | null; moves: Move[] } & (
  { removable: true; code: 'fits' | 'empty'; message: string } | ({ removable: false } & Blocker)
);

/** Costs are whole micro-dollars an hour, of the nodes whose price is known; `null` if none is. */
export type Plan = {
  cost: { before: number | null; after: number | null; lowerBound: number | null };
  /** How many of today's nodes have no known price. */
  unpriced: number;
  /** The prices are the built-in ones and the cluster is not known to be in their region. */
  estimated: boolean;
  waves: Command[][];
  /** Every node of today that is still there at the end. */
  kept: Kept[];
  windows: NextWindow[];
  misplaced: Tasks['misplaced']['output'];
};

/** The next steps to an end state, and all the nodes that it is without. */
export type Way = Omit<Proposal, 'from' | 'basedOn'> & { doomed: string[] };

/** `rule` is what it breaks on its node. `to` is where it would land, or `null` if there is no better place. */
export type Misplaced = {
  pod: string;
  node: string;
  code: Blocker['code'];
  rule: string;
  to: string | null;
  held?: Blocker | undefined;
};

export type Tasks = {
  /** Among these pods, or all. Each is judged alone, and those that could move come first. `more` are not listed. */
  misplaced: { input: { pods?: string[] }; output: { pods: Misplaced[]; more: number } };
  /** The nodes that should be closed to new pods until their Jobs end, and since when they have been. */
  closing: { input: null; output: { uid: string; since: number | undefined }[] };
  tryStrategies: { input: { strategies: Strategy[] }; output: Outcome[] };
  plan: { input: { strategy: Strategy; waves?: number | undefined }; output: Plan };
  /** The proposal of the best of these strategies, of which one must be sound. */
  propose: { input: { strategies: Strategy[] }; output: Tried & Way };
  /** Could each of these nodes go alone, with no replacement? */
  explain: { input: { nodes: string[] }; output: Verdict[] };
  /** The UIDs of the controllers with more shapes than the no-room cache keeps, as met by this thread so far. */
  overflowing: { input: null; output: string[] };
  /** The nodes of which a reason is true: those that may go, most overdue first, and those that are held. */
  due: { input: { reason: Reason }; output: { nodes: string[]; next: string[]; kept: Kept[] } };
  /** A command for each of these nodes alone, with replacements where its pods need them. */
  replace: { input: { nodes: string[]; reason: Reason }; output: { commands: Command[]; kept: Kept[] } };
  /**
   * Judges commands in turn, each against the cluster, the commands in flight and those admitted before it: that the
   * reason is true, vetoes, limits, the saving, and that every pod fits. Budgets are left to the executor.
   * An admitted command comes back with today's forecast as its moves.
   */
  admit: { input: { commands: Command[] }; output: ({ admitted: Command } | { refused: Blocker })[] };
  /**
   * Which of these waiting nodes could start to drain now, each after those before it: its pods fit on nodes that are
   * Ready and staying. `wait` means that they will once every replacement is up and in use.
   * The answers end once `places` nodes can start.
   */
  start: { input: { nodes: string[]; places: number }; output: ('start' | 'wait' | { stuck: Blocker })[] };
  /**
   * The pods of draining nodes that are safe to evict now, hardest first, with their forecast, and the draining nodes
   * whose other pods no longer fit. `willing` lists the pods that pacing permits, and how many of each group.
   * `wanted` is a replacement that is held for a later command, and whose room a draining node needs now.
   */
  evict: {
    input: { willing: { pods: string[]; allowed: number }[] };
    output: { evict: Move[]; stuck: ({ node: string } & Blocker)[]; wanted?: string | undefined };
  };
};

export type Request<Name extends keyof Tasks = keyof Tasks> = {
  task: Name;
  snapshot: SharedSnapshot;
  situation: Situation;
  input: Tasks[Name]['input'];
};
