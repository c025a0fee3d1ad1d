import { Failure } from '../../protocol/errors.ts';
import { compareText } from '../../protocol/selectors.ts';
import type { Happening } from '../../protocol/subjects.ts';
import { scoped } from '../runtime/scope.ts';
import { eventWords, localTime } from './event-text.ts';
import type { EventsFlags } from './flags.ts';
import { happeningsOn } from './happenings.ts';
import { toYaml, write } from './output.ts';
import { dim, render, screenOf } from './report/screen.ts';
import { findServers, using, type Server } from './servers.ts';
import { note } from './terminal.ts';

const DEFAULT_SINCE_MS = 3_600_000;

export async function events(flags: EventsFlags): Promise<void> {
  const { follow = false, since = Date.now() - DEFAULT_SINCE_MS, node } = flags;
  const servers = findServers(flags);
  const print = printer(flags, servers);
  // Each server's are in order already.
  const unsorted: Happening[] = [];
  const take = follow || servers.length === 1 ? print : (happening: Happening) => unsorted.push(happening);
  let found = false;

  const read = (server: Server, signal: AbortSignal) =>
    using(server, async (bus) => {
      const onNoHistory = ({ message }: Failure) => note(`${message} Showing new events only.`);
      for await (const happening of happeningsOn(bus, {
        clusters: server.clusters,
        since,
        follow,
        signal,
        onNoHistory,
      })) {
        if (node !== undefined && !nodesOf(happening).includes(node)) continue;
        found = true;
        await take(happening);
      }
      if (follow && !signal.aborted)
        throw new Failure('NATS closed the connection. Check its log and your credentials.');
    });
  await scoped((signal) => Promise.all(servers.map((server) => read(server, signal))));

  for (const happening of unsorted.sort((a, b) => compareText(a.event.time, b.event.time))) await print(happening);
  if (!found) note(`No events${node ? ` for ${node}` : ''} since ${localTime(since)}. Look further back with --since.`);
}

const nodesOf = ({ kind, event }: Happening) =>
  kind === 'decision' ? [...event.nodes, ...event.launches.map(({ name }) => name)] : [event.node];

function printer({ output }: EventsFlags, servers: Server[]): (happening: Happening) => Promise<void> {
  if (output === 'json') return ({ kind, event }) => write(`${JSON.stringify({ kind, ...event })}\n`);
  if (output === 'yaml') return async ({ kind, event }) => write(`---\n${await toYaml({ kind, ...event })}`);
  const screen = { ...screenOf(process.stdout), columns: Infinity };
  let width = Math.max(0, ...servers.flatMap(({ clusters = [] }) => clusters.map(({ length }) => length)));
  return (happening) => {
    const { time, cluster } = happening.event;
    width = Math.max(width, cluster.length);
    return write(render([[[dim(localTime(time)), `  ${cluster.padEnd(width)}  `, ...eventWords(happening)]]], screen));
  };
}
