// What each kind of NATS user may publish and subscribe to.
import type { Role } from './events.ts';
import { at, HISTORY_STREAM, jsonSubjects, subjects, type Scope } from './subjects.ts';

/** Each may do all that the one before it may. */
export const AUDIENCES = ['listener', 'viewer', 'operator'] as const;
export type Holder = Role | (typeof AUDIENCES)[number];

type Grant = { publish?: string[]; subscribe?: string[] };

const REPLIES = '_INBOX.>';
const jetStream = (...calls: string[]) => calls.map((call) => `$JS.API.${call.replace('STREAM_NAME', HISTORY_STREAM)}`);

function grantsOf(holder: Holder, scope: Scope): Grant[] {
  const own = (...topics: string[]) => topics.map((topic) => at(scope, topic));
  /** History and service discovery span the fleet, so they are closed to a user of one cluster. */
  const ifFleetWide = (grant: Grant) => (typeof scope === 'string' ? {} : grant);
  const { name: askStatus } = subjects.statusWanted();
  const reports = jsonSubjects(scope).flatMap(({ name }) => (/\.(ask|executor)\.\w+$/.test(name) ? [] : name));
  const listens = { subscribe: [...reports, ...own('executor.*')] };
  // `allow_responses` would let a user that hears itself publish anywhere, by naming the place as its reply subject.
  const serves = { publish: [...own(`${holder}.*`), REPLIES], subscribe: [...own(`${holder}.presence`), '$SRV.>'] };

  switch (holder) {
    case 'ingest':
      return [listens, serves, { subscribe: own('ask.snapshot', 'ask.nodes') }];
    case 'selectors':
      return [listens, serves, { publish: own('ask.snapshot'), subscribe: own('ingest.snapshot', 'ingest.presence') }];
    case 'executor':
      return [
        listens,
        serves,
        { publish: own('ask.snapshot'), subscribe: own('ingest.snapshot', 'selectors.*', 'ask.pause') },
      ];
    case 'monitor':
      return [
        listens,
        serves,
        { subscribe: [...own('selectors.proposal', 'ingest.presence'), askStatus] },
        ifFleetWide({
          publish: jetStream('STREAM.INFO.STREAM_NAME', 'STREAM.CREATE.STREAM_NAME'),
          subscribe: [REPLIES],
        }),
      ];
    case 'listener':
      return [listens];
    case 'viewer': {
      const replays = jetStream('CONSUMER.CREATE.STREAM_NAME', 'CONSUMER.MSG.NEXT.STREAM_NAME.*');
      const asks = { publish: [askStatus, ...own('ask.nodes')] };
      return [listens, asks, ifFleetWide({ publish: [...replays, '$SRV.>'], subscribe: [REPLIES] })];
    }
    case 'operator':
      return [...grantsOf('viewer', scope), { publish: own('ask.pause') }];
  }
}

/** As a user's `permissions` in the server's configuration. */
export function permissionsOf(holders: Holder[], scope: Scope) {
  const grants = holders.flatMap((holder) => grantsOf(holder, scope));
  const rule = (verb: keyof Grant) => {
    const allow = [...new Set(grants.flatMap((grant) => grant[verb] ?? []))].sort();
    // To NATS, an empty list of what is allowed allows everything.
    return allow.length > 0 ? { allow } : { deny: ['>'] };
  };
  return { publish: rule('publish'), subscribe: rule('subscribe') };
}
