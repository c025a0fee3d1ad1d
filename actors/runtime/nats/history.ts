// Decisions and their progress, kept in JetStream for replay. Nothing that ebb does depends on them.
import { AckPolicy, DeliverPolicy, nanos, type JsMsg, type NatsConnection, type NatsError } from 'nats';
import { Failure } from '../../../protocol/errors.ts';
import { EVERY_CLUSTER, HISTORY_STREAM, subjects, type Happening } from '../../../protocol/subjects.ts';
import type { Bus } from '../bus.ts';

const KEEP = {
  max_age: nanos(30 * 24 * 3_600_000),
  /** So that a busy cluster does not push out the history of the others. */
  max_msgs_per_subject: 10_000,
  max_msg_size: 2 ** 18,
};
const BATCH = 500;
const LIVE_BACKLOG = 4096;
const [NO_STREAM, NOT_CLUSTERED] = [10_059, 10_074];

export type Replay = {
  /** Milliseconds since the epoch. By default, all that is kept. */
  since?: number;
  /** By default, all. */
  cluster?: string;
  /** Goes on with live events, with no gap and none twice. */
  follow?: boolean;
  signal?: AbortSignal;
};

const codeOf = (error: unknown) => (error as NatsError).api_error?.err_code;

/** Creates the stream unless it exists, so an administrator's own limits stand. */
export async function keepHistory(nats: NatsConnection, bytes: number): Promise<void> {
  const { streams } = await nats.jetstreamManager({ checkAPI: false });
  const create = (copies: number) =>
    streams.add({
      name: HISTORY_STREAM,
      subjects: [subjects.decisions(EVERY_CLUSTER).name, subjects.progress(EVERY_CLUSTER).name],
      ...KEEP,
      max_bytes: bytes,
      num_replicas: copies,
      // The server would send an acknowledgement to any subject that a publisher names, whatever its permissions.
      no_ack: true,
    });
  const on = (code: number, next: () => Promise<unknown>) => (error: unknown) =>
    codeOf(error) === code ? next() : Promise.reject(error as Error);
  await streams.info(HISTORY_STREAM).catch(on(NO_STREAM, () => create(3).catch(on(NOT_CLUSTERED, () => create(1)))));
}

export async function* replay(nats: NatsConnection, bus: Bus, options: Replay): AsyncIterable<Happening> {
  const ended = new AbortController();
  const signal = AbortSignal.any([ended.signal, options.signal ?? ended.signal]);
  const subject = subjects.happenings(options.cluster ?? EVERY_CLUSTER);
  const live = options.follow ? bus.subscribe(subject, { signal, limit: LIVE_BACKLOG }) : [];
  /** What happens during the replay arrives both ways. */
  const latest = new Set<string>();
  try {
    for await (const message of stored(nats, options.since ?? 0, signal)) {
      // Before 2.10, NATS cannot filter for two subjects at once.
      if (options.cluster !== undefined && !message.subject.startsWith(subject.name.slice(0, -1))) continue;
      let happening;
      try {
        happening = subject.decode(message.data, message.subject);
      } catch {
        bus.dropped.malformed++;
      }
      if (!happening) continue;
      if (message.info.pending < LIVE_BACKLOG) latest.add(JSON.stringify(happening));
      yield happening;
    }
    for await (const happening of live) if (happening && !latest.delete(JSON.stringify(happening))) yield happening;
  } finally {
    ended.abort();
  }
}

/** A batch is fetched only when the last has been read, so a slow reader holds little and delays nobody. */
async function* stored(nats: NatsConnection, since: number, signal: AbortSignal): AsyncIterable<JsMsg> {
  try {
    const { consumers } = await nats.jetstreamManager({ checkAPI: false });
    const info = await consumers.add(HISTORY_STREAM, {
      deliver_policy: DeliverPolicy.StartTime,
      opt_start_time: new Date(since).toISOString(),
      ack_policy: AckPolicy.None,
      inactive_threshold: nanos(300_000),
      mem_storage: true,
      num_replicas: 1,
    });
    const consumer = nats.jetstream().consumers.getPullConsumerFor(info);
    for (let left = info.num_pending; left > 0 && !signal.aborted;) {
      const batch: JsMsg[] = [];
      for await (const message of await consumer.fetch({ max_messages: Math.min(BATCH, left), expires: 5000 })) {
        batch.push(message);
      }
      left = batch.length === 0 ? 0 : left - batch.length;
      yield* batch;
    }
  } catch (error) {
    const cause = (error as NatsError).code === '503' ? 'JetStream is off' : (error as Error).message;
    throw new NoHistory(
      `NATS has no history to replay (${cause}). It needs JetStream, and an \`ebb run\` with the monitor role.`,
    );
  }
}

export class NoHistory extends Failure {}
