// Where the commands that talk to a running ebb find it.
import { BadInput, Failure } from '../../protocol/errors.ts';
import { connectBus, type NatsBus } from '../runtime/bus.ts';
import { localRuns } from '../runtime/local-runs.ts';
import { natsFiles, type NatsFlags } from './flags.ts';

/** With no `clusters`, all that it carries are wanted. */
export type Server = { clusters?: string[] | undefined; connect(): Promise<NatsBus> };

/** The server of `--nats`, or else the private one of each `ebb run` on this machine that serves a wanted cluster. */
export function findServers(flags: NatsFlags & { context?: string[] }): Server[] {
  const { nats, context: wanted } = flags;
  const name = 'ebb-cli';
  if (nats !== undefined)
    return [{ clusters: wanted, connect: () => connectBus({ url: nats, name, ...natsFiles(flags) }) }];

  const runs = localRuns();
  if (runs.length === 0) {
    throw new Failure(
      'No `ebb run` of yours has a private NATS server on this machine. Start one, or pass --nats URL.',
    );
  }
  const served = runs.flatMap(({ clusters }) => clusters);
  const unknown = wanted?.find((cluster) => !served.includes(cluster));
  if (unknown !== undefined) {
    throw new BadInput(`No \`ebb run\` here serves "${unknown}". Pass --context with one of: ${served.join(', ')}.`);
  }
  return runs
    .map(({ url, clusters }) => ({
      clusters: clusters.filter((cluster) => wanted?.includes(cluster) ?? true),
      connect: () => connectBus({ url, name }),
    }))
    .filter(({ clusters }) => clusters.length > 0);
}

export function noMonitor(clusters: string[] = []): Failure {
  const about = clusters.length > 0 ? ` for ${clusters.join(', ')}` : '';
  return new Failure(`No monitor answered${about}. Check that \`ebb run\` is up, with the monitor among its --roles.`);
}

/** Connects for as long as `work` takes. */
export async function using<Result>(server: Server, work: (bus: NatsBus) => Promise<Result>): Promise<Result> {
  const bus = await server.connect();
  return work(bus).finally(() => bus.close());
}
