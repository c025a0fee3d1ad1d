import { CPU, MEMORY, type SimNode } from './model.ts';

/**
 * The acceptable destinations. In a well-packed cluster nearly all are too full for any given pod, so their free CPU
 * and memory are mirrored side by side, where a search can pass over them without touching the nodes.
 */
export class OpenNodes {
  readonly list: SimNode[] = [];
  room = new Float64Array(64);
  /** Their allocatable CPU and memory, laid out like `room`. */
  readonly size: number[] = [];

  update({ openAt, free }: SimNode): void {
    if (openAt < 0) return;
    this.room[2 * openAt] = Math.max(0, free[CPU]!);
    this.room[2 * openAt + 1] = Math.max(0, free[MEMORY]!);
  }

  #put(node: SimNode, at: number): void {
    this.list[at] = node;
    node.openAt = at;
    this.size[2 * at] = node.allocatable[CPU]!;
    this.size[2 * at + 1] = node.allocatable[MEMORY]!;
    this.update(node);
  }

  /** Adding a node where `delete` said it was restores the order exactly. */
  add(node: SimNode, at = this.list.length): void {
    if (this.room.length <= 2 * this.list.length) {
      const room = new Float64Array(2 * this.room.length);
      room.set(this.room);
      this.room = room;
    }
    if (at < this.list.length) this.#put(this.list[at]!, this.list.length);
    this.#put(node, at);
  }

  delete(node: SimNode): number {
    const [at, last] = [node.openAt, this.list.pop()!];
    if (last !== node) this.#put(last, at);
    node.openAt = -1;
    return at;
  }
}
