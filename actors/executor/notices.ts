// Tells a node and a pod, by Events, that the one is kept because of the other.
import { nodeVeto } from '../../workers/rules/vetoes.ts';
import type { RecordEvent } from './kube-events.ts';
import type { View } from './view.ts';

const LOOK_EVERY_MS = 60_000;
/** The API server forgets an Event after an hour. */
const REPEAT_MS = 50 * 60_000;
/** So that these never crowd out the Events of a drain. */
const MOST_AT_ONCE = 25;

export class Notices {
  #lookedAt = -Infinity;
  /** By the node's UID. */
  #told = new Map<string, { message: string; at: number }>();

  reconcile(view: View, record: RecordEvent): void {
    const { now, state } = view;
    if (now - this.#lookedAt < LOOK_EVERY_MS) return;
    this.#lookedAt = now;
    this.#told = new Map([...this.#told].filter(([, { at }]) => now - at < REPEAT_MS));
    let left = MOST_AT_ONCE;
    for (const machine of view.machines) {
      const { name, node } = machine;
      // Nothing is written about a node that is not ebb's to remove.
      if (!node || machine.record || nodeVeto(machine, state, 'live')) continue;
      const veto = view.podVeto(machine, view.pods.on(name));
      if (!veto || veto.code === 'nominated' || this.#told.get(node.uid)?.message === veto.message) continue;
      this.#told.set(node.uid, { message: veto.message, at: now });
      record({ about: name, reason: 'RemovalBlocked', note: `ebb cannot remove this node: ${veto.message}` });
      const note = `ebb cannot remove node ${name}: ${veto.message}`;
      record({ about: state.pods.get(veto.pod!)!, reason: 'BlocksRemoval', note });
      if (--left === 0) return;
    }
  }
}
