// A message over the server's payload limit travels in parts, each labelled `<message id> <index> <count>`.
import { randomUUID } from 'node:crypto';

/** Far above a snapshot of 150,000 pods. */
const MAX_MESSAGE_BYTES = 256 * 2 ** 20;
/** Each sender has one message under way at most, so more than these are leftovers of lost parts. */
const MAX_UNFINISHED = 16;

export type Part = { bytes: Uint8Array; label?: string };

export function split(bytes: Uint8Array, size: number): Part[] {
  if (bytes.length <= size) return [{ bytes }];
  const id = randomUUID();
  const count = Math.ceil(bytes.length / size);
  return Array.from({ length: count }, (_, index) => ({
    bytes: bytes.subarray(index * size, (index + 1) * size),
    label: `${id} ${index} ${count}`,
  }));
}

export class Assembler {
  readonly #unfinished = new Map<string, { parts: Uint8Array[]; size: number }>();
  #held = 0;

  /** Returns the message that this part completes. NATS keeps a sender's order, so a part out of turn throws. */
  add({ bytes, label }: Part): Uint8Array | undefined {
    if (!label) return bytes;
    const [id = '', index, count] = label.split(' ');
    const { parts, size } = this.#take(id) ?? { parts: [] as Uint8Array[], size: 0 };
    if (Number(index) !== parts.length || bytes.length === 0) throw new Error('a part is missing');
    if (parts.push(bytes) === Number(count)) return Buffer.concat(parts);

    this.#unfinished.set(id, { parts, size: size + bytes.length });
    this.#held += size + bytes.length;
    for (const oldest of this.#unfinished.keys()) {
      if (this.#unfinished.size <= MAX_UNFINISHED && this.#held <= MAX_MESSAGE_BYTES) break;
      this.#take(oldest);
    }
    return undefined;
  }

  #take(id: string) {
    const message = this.#unfinished.get(id);
    this.#unfinished.delete(id);
    this.#held -= message?.size ?? 0;
    return message;
  }
}
