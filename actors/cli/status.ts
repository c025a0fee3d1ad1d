import { compareText } from '../../protocol/selectors.ts';
import { gatherStatuses } from '../monitor/gather.ts';
import type { StatusFlags } from './flags.ts';
import { print } from './output.ts';
import { screenOf } from './report/screen.ts';
import { findServers, noMonitor, using } from './servers.ts';
import { renderStatus } from './status-text.ts';

/** Prints all that answered, even if it then fails over what did not. */
export async function status(flags: StatusFlags): Promise<void> {
  const servers = findServers(flags);
  const results = await Promise.allSettled(
    servers.map((server) => using(server, (bus) => gatherStatuses(bus, server.clusters))),
  );
  const statuses = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  statuses.sort((a, b) => compareText(a.cluster, b.cluster));

  const text = () => statuses.map((one) => renderStatus(one, screenOf(process.stdout))).join('\n');
  if (statuses.length > 0) await print(flags, { clusters: statuses }, text);
  for (const result of results) if (result.status === 'rejected') throw result.reason;
  const silent = servers
    .flatMap(({ clusters = [] }) => clusters)
    .filter((name) => !statuses.some(({ cluster }) => cluster === name));
  if (silent.length > 0 || statuses.length === 0) throw noMonitor(silent);
}
