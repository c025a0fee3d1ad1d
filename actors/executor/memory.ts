// Failures to back off from, and the controls' history. They are kept in a ConfigMap, so that a restart does not forget them.
import { Memory } from '../../protocol/cluster/facts.ts';
import { EMPTY_MEMORY } from '../../protocol/cluster/state.ts';
import type { History } from '../../protocol/policy/history.ts';
import type { KubeClient } from '../kubernetes/client.ts';
import { editEntry, loadEntry } from '../kubernetes/own-config-map.ts';
import type { Clock } from '../runtime/clock.ts';
import { mergeHistories } from './controls/history.ts';
import { BACKOFFS, PATIENCE } from './limits.ts';

export type Topic = keyof typeof BACKOFFS;
const TOPICS = Object.keys(BACKOFFS) as Topic[];

/** Four full topics take under a third of the 1 MiB that a ConfigMap holds. */
const MOST_ENTRIES = 250;
const MOST_MESSAGE = 200;
const STORED_YET_MS = 50;

const entry = (memory: Memory, topic: Topic, key: string) =>
  Object.hasOwn(memory[topic], key) ? memory[topic][key] : undefined;

export function backoff(memory: Memory, topic: Topic, key: string, now: number): string | undefined {
  const found = entry(memory, topic, key);
  return found && now < found.until ? found.message : undefined;
}

/** The later entry for each key. One that has run out is kept a while, so that a repeat backs off for longer. */
export function merge(memories: Memory[], now: number): Memory {
  const history = mergeHistories(
    memories.map((memory) => memory.history),
    now,
  );
  const merged = { ...EMPTY_MEMORY, ...(history && { history }) };
  for (const topic of TOPICS) {
    const entries = memories
      .flatMap((memory) => Object.entries(memory[topic]))
      .filter(([, { until }]) => now < until + BACKOFFS[topic].mostMs)
      .sort(([, a], [, b]) => a.until - b.until);
    const latest = [...new Map(entries)].sort(([, a], [, b]) => b.until - a.until);
    merged[topic] = Object.fromEntries(latest.slice(0, MOST_ENTRIES));
  }
  return merged;
}

/** Failures during one backoff count once: they are one outage, met by several commands. */
export function remember(memory: Memory, topic: Topic, key: string, message: string, now: number, leastMs = 0): Memory {
  if (backoff(memory, topic, key, now) !== undefined) return memory;
  const { firstMs, mostMs } = BACKOFFS[topic];
  const failures = (entry(memory, topic, key)?.failures ?? 0) + 1;
  const until = now + Math.max(leastMs, Math.min(mostMs, firstMs * 2 ** (failures - 1)));
  const added = { [key]: { until, failures, message: message.slice(0, MOST_MESSAGE) } };
  return merge([memory, { ...EMPTY_MEMORY, [topic]: added }], now);
}

const MEMORY = { key: 'memory', schema: Memory, empty: EMPTY_MEMORY };

export const loadMemory = (kube: KubeClient, namespace: string) => loadEntry(kube, namespace, MEMORY);

/** Adds to what is stored. Resolves to false, and writes nothing, if that is damaged or from a later release. */
export async function saveMemory(kube: KubeClient, namespace: string, memory: Memory, now: number): Promise<boolean> {
  return (await editEntry(kube, namespace, MEMORY, (stored) => merge([stored, memory], now))) !== undefined;
}

/** The snapshot's memory, with what has been added since. */
export class Recollection {
  /** Not yet stored. */
  unsaved: Memory | undefined;
  #own = EMPTY_MEMORY;
  #shown = EMPTY_MEMORY;
  #all = EMPTY_MEMORY;

  over(shown: Memory, now: number): Memory {
    if (shown !== this.#shown) [this.#shown, this.#all] = [shown, merge([shown, this.#own], now)];
    return this.#all;
  }

  note(entries: Partial<History>, now: number): void {
    this.#all = this.#own = this.unsaved = { ...this.#all, history: mergeHistories([this.#all.history, entries], now) };
  }

  add(topic: Topic, key: string, message: string, now: number, leastMs?: number): void {
    const added = remember(this.#all, topic, key, message, now, leastMs);
    if (added !== this.#all) this.#all = this.#own = this.unsaved = added;
  }

  /** Resolves once all that was added is stored, or that has taken too long. */
  async stored(clock: Clock, signal: AbortSignal): Promise<void> {
    for (const end = clock.now() + PATIENCE.noteMs; this.unsaved && clock.now() < end && !signal.aborted;)
      await clock.sleep(STORED_YET_MS, signal);
  }
}
