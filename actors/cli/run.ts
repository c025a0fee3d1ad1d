import { randomBytes, randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { once } from 'node:events';
import { BadInput, Failure } from '../../protocol/errors.ts';
import { Role } from '../../protocol/events.ts';
import { loadCatalog } from '../files/catalog.ts';
import { watchConfig } from '../files/config-watch.ts';
import { loadConfig } from '../files/config.ts';
import { checkAccess } from '../kubernetes/access.ts';
import { IN_CLUSTER } from '../kubernetes/kubeconfig.ts';
import { Roster } from '../kubernetes/roster.ts';
import { Endpoint } from '../metrics/endpoint.ts';
import type { Assignment } from '../runtime/assignment.ts';
import { connectBus, type NatsBus } from '../runtime/bus.ts';
import { systemClock as clock } from '../runtime/clock.ts';
import { Crew } from '../runtime/crew.ts';
import { every } from '../runtime/every.ts';
import { announce, createRunFolder } from '../runtime/local-runs.ts';
import { createLog, warnOfRefusals, type Log, type LogOptions } from '../runtime/log.ts';
import { findNatsServer, startPrivateNats } from '../runtime/private-nats.ts';
import { natsFiles, type RunFlags } from './flags.ts';

const REREAD_MS = 5000;
const HISTORY = { everyMs: 5000, sharedBytes: 256 * 2 ** 20, privateBytes: 32 * 2 ** 20 };

export async function run(flags: RunFlags): Promise<void> {
  const { workers, dryRun = false, roles = Role.options } = flags;
  const logOptions: LogOptions = {
    level: flags.logLevel,
    format: flags.logFormat ?? (process.stderr.isTTY ? 'text' : 'json'),
  };
  const log = createLog(logOptions);
  const endpoint = flags.listen ? await Endpoint.open(flags.listen) : undefined;
  const { roster, namespace, settings, natsServer } = await checkEverything(flags, roles, log);
  const stopping = onStopSignal();
  const named = roster ? roster.fixed : flags.clusterName ? [flags.clusterName] : flags.context;

  const nats = natsServer ? await ownNats(natsServer, roster!, log) : undefined;
  const access = nats ? { url: nats.url } : { url: flags.nats!, ...natsFiles(flags) };
  const bus = await connectBus({ ...access, name: 'ebb', onRefused: warnOfRefusals(log), onLost: stopping.fail });
  const [identity, seal] = [`${hostname()}_${randomUUID()}`, randomBytes(32).toString('hex')];
  const assignments = roles.map((role): Assignment => {
    // In a fleet, selectors also plan for the ingests of other replicas.
    const sealed = nats !== undefined || role === 'ingest' || role === 'executor';
    const common = { role, clusters: new Map(), namespace, identity, dryRun, workers, log: logOptions };
    return { ...common, bus: { ...access, ...(sealed && { seal }) }, ...(role === 'ingest' && { settings }) };
  });
  const crew = new Crew({ assignments, roster, named, shared: nats ? undefined : bus, log });
  void every(REREAD_MS, clock, stopping.signal, () => {
    for (const problem of roster?.refresh() ?? []) log.warn(problem);
    if (!roster?.fixed) nats?.tell();
  });
  if (settings && flags.config !== undefined) {
    const watch = { path: flags.config, loaded: settings.config, clock, log, signal: stopping.signal };
    void watchConfig(watch, (config) => crew.processes.get('ingest')!.update({ settings: { ...settings, config } }));
  }
  if (nats || roles.includes('monitor')) {
    void keepHistory(bus, nats ? HISTORY.privateBytes : HISTORY.sharedBytes, log, stopping.signal);
  }
  if (endpoint) {
    const { answersOf } = await import('../metrics/index.ts');
    const only = named?.length === 1 ? named[0] : undefined;
    endpoint.answers = answersOf({ bus, clock, signal: stopping.signal, processes: crew.processes, only });
    log.info({ url: endpoint.url }, 'serving /metrics, /healthz and /readyz');
  }
  log.info(
    { clusters: named, roles, prices: settings?.catalog.source },
    dryRun ? 'running dry: nothing is changed' : 'running',
  );

  if (!stopping.signal.aborted) await once(stopping.signal, 'abort');
  log.info('stopping: the executor cleans up first; press Ctrl-C again to leave at once');
  await crew.stop();
  await bus.close();
  await nats?.stop();
  endpoint?.close();
  if (stopping.signal.reason instanceof Failure) throw stopping.signal.reason;
}

/** Whatever can be found wrong is found here, once, and not by four processes over and over. */
async function checkEverything(flags: RunFlags, roles: Role[], log: Log) {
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
  const roster = ingests ? new Roster(flags) : undefined;
  if (flags.nats !== undefined && roster?.fixed?.includes(IN_CLUSTER) && !flags.clusterName) {
    throw new BadInput('On a shared NATS server, each cluster needs a name of its own. Pass --cluster-name.');
  }

  const natsServer = flags.nats === undefined ? findNatsServer() : undefined;
  if (flags.nats !== undefined) await (await connectBus({ url: flags.nats, ...natsFiles(flags) })).close();
  if (roster?.fixed)
    await checkAccess([...roster.contexts.values()], namespace, roles.includes('executor') && !flags.dryRun);
  for (const problem of roster?.refresh() ?? []) log.warn(problem);
  return { roster, settings: catalog && { catalog, config }, namespace, natsServer };
}

async function ownNats(program: string, roster: Roster, log: Log) {
  const folder = createRunFolder();
  const nats = await startPrivateNats(program, folder, log);
  const tell = () => announce(folder, { url: nats.url, clusters: [...roster.contexts.keys()] });
  const file = tell();
  log.info({ file }, 'started a private NATS server: `ebb status` finds it, and this file tells other clients how');
  return { ...nats, tell };
}

/** Over and over, since the stream goes with the server's disk. */
async function keepHistory(bus: NatsBus, bytes: number, log: Log, signal: AbortSignal): Promise<void> {
  for (let failures = 0; !signal.aborted; await clock.sleep(HISTORY.everyMs, signal)) {
    try {
      if (bus.connected) await bus.keepHistory(bytes);
      failures = 0;
    } catch (error) {
      // An election takes a few seconds.
      if (++failures === 3) log.warn(`decisions are not kept for replay: JetStream says ${(error as Error).message}`);
    }
  }
}

function onStopSignal() {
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
  return { signal: stop.signal, fail: (error: Failure) => stop.abort(error) };
}
