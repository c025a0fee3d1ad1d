/** One way to go about a plan. The search plays out several and keeps the best. */
export type Strategy = {
  /** In each pool the best nodes stay, until their room is this many times what its pods need. */
  keep: number;
  /** Names of nodes that go in any case, since an end state that was chosen earlier is without them. */
  doomed: string[];
  /** Whether to launch nodes in order to consolidate. */
  buys: boolean;
  /** The room that each node is expected to be left with, in average pods. */
  gap: number;
  /** How much of the room that does not match the pods' mix of resources is expected to be used all the same. */
  optimism: number;
  /** Nodes go in order of price, or with 1 of their largest pod: large pods that come late find no room. */
  largeFirst: number;
  /** How many of the next nodes in line are considered for each turn, in square roots of the number doomed. */
  lookahead: number;
  /** With 1, turns are chosen to use up both CPU and memory; with 0, to give every node the pods' average mix. */
  thrift: number;
  /** What the last passes do, which try each remaining node alone. */
  lastPasses: 'nothing' | 'delete' | 'replace';
};

/** What the search compares. Costs are micro-dollars an hour, with size standing in for unknown prices. */
export type Outcome = {
  cost: number;
  saving: number;
  /** What the evictions count for. */
  toll: number;
  evictions: number;
  /** What the evictions have to save, if launches are the cause of them. */
  leastSaving: number;
  launches: number;
  /** The price of what is launched to consolidate. */
  bought: number;
  /** Nodes that have to go and do not. */
  missed: number;
  /** Whether every launch is paid for by the nodes that follow it. */
  sound: boolean;
};

export type Tried = { strategy: Strategy; outcome: Outcome };

const burden = ({ cost, toll }: Outcome) => cost + toll;

/** The sound ones, best first. */
export const ranked = <One extends Tried>(tried: readonly One[]) =>
  tried
    .filter(({ outcome }) => outcome.sound)
    .sort(({ outcome: a }, { outcome: b }) => a.missed - b.missed || burden(a) - burden(b) || a.launches - b.launches);
