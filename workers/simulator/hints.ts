import type { SimNode, SimPod } from './model.ts';
import type { Scheduler } from './scheduler.ts';

/** Chooses a node for an unbound pod, or none. */
export type Chooser = (pod: SimPod) => SimNode | undefined;

/** Each pod's last simulated node, by name, so that hints outlive a snapshot. */
export class Hints {
  #current = new Map<string, string>();
  #previous = new Map<string, string>();

  get(pod: string): string | undefined {
    return this.#current.get(pod) ?? this.#previous.get(pod);
  }

  set(pod: string, node: string): void {
    this.#current.set(pod, node);
  }

  /** Called once a pass. A hint that is not used dies at the second call. */
  rotate(): void {
    [this.#previous, this.#current] = [this.#current, new Map<string, string>()];
  }

  /** Answers "does it still fit?": the hint is tried first, and always checked again. */
  chooser(scheduler: Scheduler, nodeNamed: (name: string) => SimNode | undefined): Chooser {
    return (pod) => {
      const name = this.get(pod.key);
      const hinted = name === undefined ? undefined : nodeNamed(name);
      const node = hinted && hinted.openAt >= 0 && scheduler.fits(pod.cls, hinted) ? hinted : scheduler.forecast(pod);
      if (node) this.set(pod.key, node.name);
      return node;
    };
  }
}
