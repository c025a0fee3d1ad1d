import { BadInput, Failure } from '../../protocol/errors.ts';
import type { Status } from '../../protocol/events.ts';
import { compareText } from '../../protocol/selectors.ts';
import { gatherStatuses } from '../monitor/gather.ts';
import { connectBus } from '../runtime/bus.ts';
import { localRuns } from '../runtime/local-runs.ts';
import type { StatusFlags } from './flags.ts';
import { screenOf } from './report/screen.ts';
import { renderStatus } from './status-text.ts';

type Source = { url: string; clusters?: string[] };

/** Prints all that answered, even if it then fails over what did not. */
export async function status({ nats, context, output }: StatusFlags): Promise<void> {
  const sources = nats === undefined ? localSources(context) : [{ url: nats, clusters: context }];
  const results = await Promise.allSettled(sources.map(ask));
  const statuses = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  statuses.sort((a, b) => compareText(a.cluster, b.cluster));

  if (statuses.length > 0) {
    const json = () => `${JSON.stringify({ clusters: statuses }, null, 2)}\n`;
    const text = () => statuses.map((one) => renderStatus(one, screenOf(process.stdout))).join('\n');
    process.stdout.write(output === 'json' ? json() : text());
  }
  for (const result of results) if (result.status === 'rejected') throw result.reason;
  const silent = sources
    .flatMap(({ clusters = [] }) => clusters)
    .filter((name) => !statuses.some(({ cluster }) => cluster === name));
  if (silent.length > 0 || statuses.length === 0) {
    const about = silent.length > 0 ? ` for ${silent.join(', ')}` : '';
    throw new Failure(`No monitor answered${about}. Check that \`ebb run\` is up, with the monitor among its --roles.`);
  }
}

function localSources(wanted: string[] | undefined): Source[] {
  const runs = localRuns();
  if (runs.length === 0) {
    throw new Failure(
      'No `ebb run` of yours has a private NATS server on this machine. Start one, or pass --nats URL.',
    );
  }
  const served = runs.flatMap(({ clusters }) => clusters);
  const unknown = wanted?.find((name) => !served.includes(name));
  if (unknown !== undefined) {
    throw new BadInput(`No \`ebb run\` here serves "${unknown}". Pass --context with one of: ${served.join(', ')}.`);
  }
  return runs
    .map(({ url, clusters }) => ({ url, clusters: clusters.filter((name) => wanted?.includes(name) ?? true) }))
    .filter(({ clusters }) => clusters.length > 0);
}

async function ask({ url, clusters }: Source): Promise<Status[]> {
  const bus = await connectBus({ url, name: 'ebb-status' });
  return gatherStatuses(bus, clusters).finally(() => bus.close());
}
