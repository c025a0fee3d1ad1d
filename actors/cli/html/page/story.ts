/** A node is `held` if it stays for a cause that has a fix. */
export type Fate = 'held' | 'stays' | 'new' | 'goes';

/** All that the page's script is told of a node, ready to show. */
export type Story = {
  name: string;
  type: string;
  cost: string;
  fate: Fate;
  /** A few words, which nodes with the same cause share. */
  cause: string;
  why: string;
  fix?: string | undefined;
  facts: string[];
  pods: string[];
};
