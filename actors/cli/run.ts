import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { once } from 'node:events';
import { policyOf } from '../../protocol/config.ts';
import { BadInput } from '../../protocol/errors.ts';
import { Role } from '../../protocol/events.ts';
import { loadCatalog } from '../files/catalog.ts';
import { loadConfig } from '../files/config.ts';
import { checkAccess } from '../kubernetes/access.ts';
import { writtenCredentials } from '../kubernetes/credentials.ts';
import { loadContext } from '../kubernetes/kubeconfig.ts';
import type { Assignment } from '../runtime/assignment.ts';
import { connectBus, ingestKeys } from '../runtime/bus.ts';
import { announce, createRunFolder } from '../runtime/local-runs.ts';
import { createLog, type Log, type LogOptions } from '../runtime/log.ts';
import { findNatsServer, startPrivateNats } from '../runtime/private-nats.ts';
import { superviseRoles } from '../runtime/supervisor.ts';
import type { RunFlags } from './flags.ts';

export async function run(flags: RunFlags): Promise<void> {
  const { kubeconfig, workers, dryRun = false, roles = Role.options } = flags;
  const { clusters, namespace, settings, natsServer } = await checkEverything(flags, roles);
  const logOptions: LogOptions = {
    level: flags.logLevel,
    format: flags.logFormat ?? (process.stderr.isTTY ? 'text' : 'json'),
  };
  const log = createLog(logOptions);
  const stopAsked = onStopSignal();

  const nats = natsServer ? await ownNats(natsServer, clusters ?? [], log) : undefined;
  const url = nats?.url ?? flags.nats!;
  const keys = roles.includes('ingest') ? ingestKeys() : undefined;
  const identity = `${hostname()}_${randomUUID()}`;
  const assignments = roles.map((role): Assignment => {
    const common = { role, clusters, kubeconfig, namespace, identity, dryRun, workers, log: logOptions };
    if (role === 'ingest') return { ...common, settings, bus: { url, signWith: keys?.signWith } };
    return { ...common, bus: { url, trust: keys?.trust } };
  });
  const fleet = superviseRoles(assignments, log);
  log.info(
    { clusters, roles, prices: settings?.catalog.source },
    dryRun ? 'running dry: nothing is changed' : 'running',
  );

  await stopAsked;
  log.info('stopping: the executor cleans up first; press Ctrl-C again to leave at once');
  await fleet.stop();
  await nats?.stop();
}

/** Whatever can be found wrong is found here, once, and not by four processes over and over. */
async function checkEverything(flags: RunFlags, roles: Role[]) {
  const config = await loadConfig(flags.config);
  const { namespace } = config;
  const ingests = roles.includes('ingest');
  if (!ingests && roles.includes('executor')) {
    throw new BadInput('An executor trusts only the ingest that runs beside it. Add ingest to --roles.');
  }
  if (!ingests && flags.nats === undefined) {
    throw new BadInput(
      'With no ingest, nothing would reach a private NATS server. Pass --nats, or add ingest to --roles.',
    );
  }
  const catalog = ingests ? await loadCatalog(flags.catalog ?? config.catalog) : undefined;
  const names = ingests ? (flags.context ?? [undefined]) : [];
  const contexts = names.map((context) => loadContext({ kubeconfig: flags.kubeconfig, context }));
  for (const context of contexts) writtenCredentials(context);

  const natsServer = flags.nats === undefined ? findNatsServer() : undefined;
  if (flags.nats !== undefined) await (await connectBus({ url: flags.nats })).close();
  if (ingests) await checkAccess(contexts, namespace, roles.includes('executor') && !flags.dryRun);
  return {
    // By name, so that a later `kubectl config use-context` cannot send a restarted role elsewhere.
    clusters: ingests ? contexts.map(({ name }) => name) : flags.context,
    settings: catalog && { catalog, policy: policyOf(config) },
    namespace,
    natsServer,
  };
}

async function ownNats(program: string, clusters: string[], log: Log) {
  const folder = createRunFolder();
  const nats = await startPrivateNats(program, folder, log);
  const file = announce(folder, { url: nats.url, clusters });
  log.info({ file }, 'started a private NATS server: `ebb status` finds it, and this file tells other clients how');
  return nats;
}

function onStopSignal(): Promise<unknown> {
  const stop = new AbortController();
  let askedAt = Infinity;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      // npm and npx pass a signal on, so one Ctrl-C can arrive twice.
      if (signal === 'SIGINT' && Date.now() - askedAt > 500) process.exit(1);
      askedAt = Math.min(askedAt, Date.now());
      stop.abort();
    });
  }
  return once(stop.signal, 'abort');
}
