// What the executor knows of nodes and claims that the snapshot does not show yet. Watches can lag by any amount.
import type { ClaimFact, NodeFact } from '../../protocol/cluster/facts.ts';
import type { ClusterState } from '../../protocol/cluster/state.ts';
import type { CommandRecord } from '../../protocol/command.ts';
import type { Clock } from '../runtime/clock.ts';
import { ownPart, recordOf, type EditNode } from './api.ts';
import { PATIENCE } from './limits.ts';
import type { Provider } from './provider.ts';

type Known<Fact> = { fact: Fact; at: number };
type Shown = (name: string) => NodeFact | undefined;

export class Unseen {
  /** Changes whenever anything here does. */
  version = 0;
  /** Claims that were created. */
  readonly claims = new Map<string, Known<ClaimFact>>();
  /** Claims on their way out, by name. */
  readonly #terminated = new Map<string, string>();
  readonly #nodes = new Map<string, Known<NodeFact>>();
  /** Records being written. They count from before the write, and after a failure until the node has been read. */
  readonly #intents = new Map<string, { record: CommandRecord; failed: boolean }>();
  readonly #turns = new Map<string, Promise<unknown>>();
  readonly #clock: Clock;
  readonly #edit: EditNode;
  readonly #provider: Provider;
  readonly #shown: Shown;

  constructor(clock: Clock, edit: EditNode, provider: Provider, shown: Shown) {
    [this.#clock, this.#edit, this.#provider, this.#shown] = [clock, edit, provider, shown];
  }

  /** Calls on one node take turns, so that an older answer never replaces a newer one. */
  readonly editNode: EditNode = (name, decide) => {
    const edit = async () => {
      const shown = this.#shown(name);
      const fact = await this.#edit(name, decide);
      const known = fact ?? this.#nodes.get(name)?.fact ?? shown;
      if (known) this.#nodes.set(name, { fact: fact ?? { ...known, deleting: true }, at: this.#clock.now() });
      this.version++;
      return fact;
    };
    const turn = (this.#turns.get(name) ?? Promise.resolve()).then(edit, edit);
    this.#turns.set(name, turn);
    return turn.finally(() => this.#turns.get(name) === turn && this.#turns.delete(name));
  };

  async intend(names: string[], record: CommandRecord, write: () => Promise<void>): Promise<void> {
    const intent = { record, failed: false };
    for (const name of names) this.#intents.set(name, intent);
    this.version++;
    try {
      await write();
      for (const name of names) this.#intents.delete(name);
    } catch (error) {
      intent.failed = true;
      throw error;
    } finally {
      this.version++;
    }
  }

  created(fact: ClaimFact): void {
    this.claims.set(fact.name, { fact, at: this.#clock.now() });
    this.version++;
  }

  terminated({ name, uid }: ClaimFact): void {
    this.#terminated.set(name, uid);
    this.version++;
  }

  isTerminated = (claim: ClaimFact) => this.#terminated.get(claim.name) === claim.uid;
  isWriting = (name: string) => this.#intents.has(name);
  /** The node with ebb's latest taints and record. */
  latest = (node: NodeFact) => this.#nodes.get(node.name)?.fact ?? node;

  get records(): Record<string, CommandRecord | null> {
    return Object.fromEntries([
      ...[...this.#nodes].map(([name, { fact }]) => [name, recordOf(fact) ?? null] as const),
      ...[...this.#intents].map(([name, { record }]) => [name, record] as const),
    ]);
  }

  /** Forgets what the snapshot has caught up with. */
  prune({ tables: { nodes, claims } }: ClusterState): void {
    for (const [name, { fact }] of this.#nodes) {
      const shown = nodes.get(name);
      const isShown = shown && ownPart(shown) === ownPart(fact) && (shown.deleting || !fact.deleting);
      if (shown?.uid !== fact.uid || isShown) this.#nodes.delete(name);
    }
    for (const [name, { fact }] of this.claims) if (claims.get(name)?.uid === fact.uid) this.claims.delete(name);
    for (const [name, uid] of this.#terminated) {
      if (claims.get(name)?.uid !== uid && !this.claims.has(name)) this.#terminated.delete(name);
    }
  }

  /** Reads that settle what is in doubt: another writer may have changed an object before the snapshot showed it. */
  *doubts(now: number): Iterable<[key: string, read: () => Promise<unknown>]> {
    for (const [name, { failed }] of this.#intents) if (failed) yield [`node/${name}`, () => this.#resolve(name)];
    for (const [name, { at }] of this.#nodes) {
      if (now - at > PATIENCE.echoMs) yield [`node/${name}`, () => this.editNode(name, () => undefined)];
    }
    for (const [name, { at }] of this.claims) {
      if (now - at > PATIENCE.echoMs) yield [`claim/${name}`, () => this.#rereadClaim(name)];
    }
  }

  async #resolve(name: string): Promise<void> {
    await this.editNode(name, () => undefined);
    if (this.#intents.get(name)?.failed) this.#intents.delete(name);
    this.version++;
  }

  async #rereadClaim(name: string): Promise<void> {
    const fact = await this.#provider.claim(name);
    if (this.claims.delete(name) && fact) this.created(fact);
    this.version++;
  }
}
