// Every NATS subject. Each is `ebb.v1.<cluster>.<sender>.<topic>`, so one pattern grants a role or a cluster its own.
// The main entry would switch on the native string reader for frames too; see cluster/frame.ts.
import { Packr } from 'msgpackr/pack';
import { z } from 'zod';
import { Proposal } from './command.ts';
import {
  Decision,
  ExecutorReport,
  Health,
  Inventory,
  NodeList,
  Progress,
  Standing,
  Status,
  type Role,
} from './events.ts';
import { StageReport } from './policy/history.ts';
import { PauseAnswer, PauseOrder } from './pause.ts';
import { narrowed, Presence, type Duty } from './presence.ts';

const ROOT = 'ebb.v1';
/** The JetStream stream of decisions and progress. */
export const HISTORY_STREAM = 'EBB_DECISIONS';

/** In place of a cluster's name, to subscribe to all of them. */
export const EVERY_CLUSTER = Symbol('every cluster');
export type Scope = string | typeof EVERY_CLUSTER;

export type Subject<Body> = {
  name: string;
  /** A bus that has a seal sets it on these, and drops any that lack it. */
  signed: boolean;
  /** Of a subject that carries JSON, and so is part of the public interface. */
  schema?: z.ZodType;
  encode(body: Body): Uint8Array;
  /** Throws on anything malformed. `from` is the subject that it arrived on. */
  decode(bytes: Uint8Array, from: string): Body;
};

/** Letters, digits and `-` stand for themselves. Every other UTF-16 unit is escaped, so no two names share a token. */
export const clusterToken = (cluster: string): string =>
  cluster.replace(/[^A-Za-z0-9-]/g, (unit) => {
    const code = unit.charCodeAt(0);
    return code < 0x100 ? `_${code.toString(16).padStart(2, '0')}` : `_u${code.toString(16).padStart(4, '0')}`;
  }) || '_';

/** How often an ingest with no change to send says so. */
export const HEARTBEAT_MS = 1000;
/** How often health, inventory and status are sent. */
export const REPORT_MS = 2000;
/** How often a cluster says where it stands in a staged drift, and after how long what it said no longer counts. */
export const STAGE_MS = { every: 3000, silence: 10_000 };

/** A frame, or with none a heartbeat. One subject carries both, so that they arrive in order. */
export const SnapshotUpdate = z.object({
  cluster: z.string(),
  /** New each time the ingest starts. */
  epoch: z.string(),
  revision: z.number(),
  sentAt: z.number(),
  /** Why this state must not be acted on. */
  doubt: z.string().nullable(),
  frame: z
    .object({ full: z.boolean(), bytes: z.instanceof<typeof Uint8Array<ArrayBufferLike>>(Uint8Array) })
    .nullable(),
});
export type SnapshotUpdate = z.infer<typeof SnapshotUpdate>;

type Codec = { encode(body: unknown): Uint8Array; decode(bytes: Uint8Array): unknown };

const packr = new Packr({ useRecords: false, structuredClone: false });
const msgpack: Codec = { encode: (body) => packr.pack(body), decode: (bytes) => packr.unpack(bytes) };
const json: Codec = {
  encode: (body) => Buffer.from(JSON.stringify(body)),
  decode: (bytes) => JSON.parse(new TextDecoder().decode(bytes)),
};

function subject<Body extends object>(name: string, codec: Codec, schema: z.ZodType<Body>): Subject<Body> {
  return {
    name,
    signed: false,
    ...(codec === json && { schema }),
    encode: (body) => codec.encode(body),
    decode(bytes, from) {
      // JetStream can be made to deliver a stored message to any subscriber, under the subject that it was sent on.
      if (from !== name && !fits(from, name)) throw new Error('wrong subject');
      const body = schema.parse(codec.decode(bytes));
      // NATS permissions cover subjects, so a body must not speak for another cluster than its subject's.
      if ('cluster' in body && body.cluster !== undefined && !from.startsWith(at(body.cluster as string, '')))
        throw new Error('wrong cluster');
      return body;
    },
  };
}

export const at = (scope: Scope, rest: string) =>
  `${ROOT}.${scope === EVERY_CLUSTER ? '*' : clusterToken(scope)}.${rest}`;
const fits = (name: string, pattern: string) => {
  const tokens = name.split('.');
  return pattern.split('.').every((token, index) => token === '*' || token === tokens[index]);
};
const Empty = z.object({});

/** On a cluster's subject, a presence counts for that cluster alone. */
function presence(name: string): Subject<Presence> {
  const plain = subject(name, msgpack, Presence);
  return {
    ...plain,
    decode(bytes, from) {
      const body = plain.decode(bytes, from);
      if (body.cluster !== undefined) return narrowed(body, body.cluster);
      if (!from.startsWith(`${ROOT}._all.`)) throw new Error('it speaks for the fleet');
      return body;
    },
  };
}

export const fleetPresence = (duty: Duty) => presence(`${ROOT}._all.${duty}.presence`);

export type Happening = { kind: 'decision'; event: Decision } | { kind: 'progress'; event: Progress };

export const subjects = {
  /** For every cluster, it takes in the fleet's too. */
  presence: (cluster: Scope, duty: Duty) => presence(at(cluster, `${duty}.presence`)),
  snapshot: (cluster: string): Subject<SnapshotUpdate> => ({
    ...subject(at(cluster, 'ingest.snapshot'), msgpack, SnapshotUpdate),
    signed: true,
  }),
  /** Asks the ingest for a full frame. */
  snapshotWanted: (cluster: string) => subject(at(cluster, 'ask.snapshot'), msgpack, Empty),
  /** All four deprovisioners' proposals: `from` tells them apart. */
  proposals: (cluster: string) => subject(at(cluster, 'selectors.proposal'), msgpack, Proposal),
  /** The fifth selector's pods, as `namespace/name`. */
  misplaced: (cluster: string) =>
    subject(at(cluster, 'selectors.misplaced'), msgpack, z.object({ pods: z.array(z.string()).max(100) })),

  standing: (cluster: Scope) => subject(at(cluster, 'selectors.standing'), json, Standing),
  inventory: (cluster: Scope) => subject(at(cluster, 'ingest.inventory'), json, Inventory),
  nodes: (cluster: Scope) => subject(at(cluster, 'ingest.nodes'), json, NodeList),
  /** Asks the ingest for that list. */
  nodesWanted: (cluster: string) => subject(at(cluster, 'ask.nodes'), json, Empty),
  decisions: (cluster: Scope) => subject(at(cluster, 'executor.decision'), json, Decision),
  progress: (cluster: Scope) => subject(at(cluster, 'executor.progress'), json, Progress),
  /** Both of those, in order, to read. The executor's other topics decode as `undefined`. */
  happenings: (cluster: Scope): Subject<Happening | undefined> => ({
    name: at(cluster, 'executor.*'),
    signed: false,
    encode: (happening) => json.encode(happening?.event),
    decode(bytes, from) {
      if (from.endsWith('.decision'))
        return { kind: 'decision', event: subjects.decisions(cluster).decode(bytes, from) };
      if (from.endsWith('.progress'))
        return { kind: 'progress', event: subjects.progress(cluster).decode(bytes, from) };
      return undefined;
    },
  }),
  stage: (cluster: Scope) => subject(at(cluster, 'ingest.stage'), json, StageReport),
  /** What every cluster has last said on that subject, relayed to this one. */
  stages: (cluster: string) =>
    subject(at(cluster, 'monitor.stages'), json, z.object({ clusters: z.array(StageReport) })),
  pauseOrders: (cluster: string) => subject(at(cluster, 'ask.pause'), json, PauseOrder),
  pauseAnswers: (cluster: Scope) => subject(at(cluster, 'executor.pause'), json, PauseAnswer),
  executorReport: (cluster: Scope) => subject(at(cluster, 'executor.report'), json, ExecutorReport),
  health: (cluster: Scope, role: Role | '*' = '*') => subject(at(cluster, `${role}.health`), json, Health),
  status: (cluster: Scope) => subject(at(cluster, 'monitor.status'), json, Status),
  /** Asks every monitor to send its statuses now. No cluster's token is `_all`. */
  statusWanted: () => subject(`${ROOT}._all.ask.status`, json, Empty),
};

export const jsonSubjects = (scope: Scope) =>
  Object.values(subjects)
    .map((make) => (make as (scope: Scope) => Subject<unknown>)(scope))
    .flatMap(({ name, schema }) => (schema ? { name, schema } : []));
