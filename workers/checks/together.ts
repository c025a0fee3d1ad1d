// Guarantee 2: pods that are unbound at the same time must all fit, wherever each of the others lands.
import { timesIn } from '../planner/vectors.ts';
import type { PodClass } from '../simulator/model.ts';
import type { World } from '../world/world.ts';

/** Caps the work. Pods bind within a fraction of a second, so the next batch is never far off. */
export const MOST_UNBOUND = 64;

type Member = { cls: PodClass; nodes: number; seats: number; lost: number };

/** The most seats of `cls` that one pod of `other` can take from a node. */
function seatsTaken({ successor }: PodClass, other: PodClass): number {
  return successor.amounts.reduce(
    (most, amount, column) =>
      amount > 0 ? Math.max(most, Math.ceil(other.successor.amounts[column]! / amount)) : most,
    1,
  );
}

export class Together {
  readonly #world: World;
  readonly #members: Member[] = [];
  readonly #placeless = new Set<PodClass>();

  constructor(world: World) {
    this.#world = world;
  }

  #measure(cls: PodClass): Member {
    const { scheduler, hosts } = this.#world;
    // A marked node is a poor place to land, but a safe one.
    const takers = hosts
      .filter(({ sim, sound, machine }) => sim.openAt >= 0 || (sound && machine?.initialized))
      .map(({ sim }) => sim);
    const feasible = scheduler.feasible(cls, takers, 2 * MOST_UNBOUND);
    // Pods that sway a counter are kept apart, but any pod may take a port or an attachment.
    const bySizeAlone = scheduler.rulesOf(cls).every(({ reads }) => reads);
    const seats = feasible.reduce((sum, { free }) => sum + Math.floor(timesIn(free, cls.successor.amounts)), 0);
    return { cls, nodes: feasible.length, seats: bySizeAlone ? seats : 0, lost: 0 };
  }

  /** One can change where the other may go, far from where it lands. */
  #interact(a: PodClass, b: PodClass): boolean {
    const sways = (reader: PodClass, other: PodClass) =>
      this.#world.scheduler
        .rulesOf(reader)
        .some(({ reads }) => reads?.some((counter) => other.counters.includes(counter)));
    return sways(a, b) || sways(b, a);
  }

  /** For a pod that is unbound already. One that has no place at all has none to lose. */
  include(cls: PodClass): void {
    const member = this.#measure(cls);
    if (member.nodes > 0) this.#add(member);
    else this.#placeless.add(cls);
  }

  #add(member: Member): void {
    for (const other of this.#members) {
      member.lost += seatsTaken(member.cls, other.cls);
      other.lost += seatsTaken(other.cls, member.cls);
    }
    this.#members.push(member);
  }

  /** Adds a pod, which the caller has unbound, if it and all the others are sure of a place. */
  admit(cls: PodClass): boolean {
    const others = this.#members;
    if (others.length >= MOST_UNBOUND || others.some((other) => this.#interact(cls, other.cls))) return false;
    // A pending pod that this one was in the way of is ahead of its successor in the scheduler's queue.
    for (const other of this.#placeless) if (this.#interact(cls, other) && this.#measure(other).nodes > 0) return false;
    const member = this.#measure(cls);
    // Each other pod can spoil one node at most, and only so many seats on it.
    const isSure = ({ nodes, seats }: Member, lost: number) => nodes > others.length || seats > lost;
    const safe =
      isSure(
        member,
        others.reduce((sum, other) => sum + seatsTaken(cls, other.cls), 0),
      ) && others.every((other) => isSure(other, other.lost + seatsTaken(other.cls, cls)));
    if (safe) this.#add(member);
    return safe;
  }
}
