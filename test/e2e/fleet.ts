// The real actors in this process, on a real NATS server, so that a test can come between them and the API server.
import { runExecutor } from '../../actors/executor/index.ts';
import { loadCatalog } from '../../actors/files/catalog.ts';
import { runIngest } from '../../actors/ingest/index.ts';
import { runMonitor } from '../../actors/monitor/index.ts';
import { systemClock } from '../../actors/runtime/clock.ts';
import { silentLog } from '../../actors/runtime/log.ts';
import { scoped } from '../../actors/runtime/scope.ts';
import { runSelectors } from '../../actors/selectors/index.ts';
import { Config, policyOf } from '../../protocol/config.ts';
import { subjects } from '../../protocol/subjects.ts';
import { startNats } from '../support/nats.ts';
import { inlinePool } from '../support/workers.ts';

export const clockAhead = (ms) => ({ ...systemClock, now: () => Date.now() + ms });

export function fastClock(speed) {
  const start = Date.now();
  return {
    now: () => start + (Date.now() - start) * speed,
    sleep: (ms, signal) => systemClock.sleep(ms / speed, signal),
    jitter: Math.random,
  };
}

/** `lagMs` is asked for each event, by its kind's plural. Events keep their order. */
function lagging(kube, lagMs) {
  const queues = new Map();
  const watch = (collection, options) =>
    kube.watch(collection, {
      ...options,
      onEvent(event) {
        const due = systemClock.sleep(lagMs(collection.plural), options.signal);
        const earlier = queues.get(collection.plural);
        queues.set(
          collection.plural,
          Promise.all([earlier, due]).then(() => options.onEvent(event)),
        );
      },
    });
  return { ...kube, watch };
}

/** `before(verb, target, body)` may delay a call, or throw in the server's place. */
function intercepted(kube, before) {
  const calls = ['get', 'create', 'replace', 'patch', 'delete'].map((verb) => [
    verb,
    async (target, ...rest) => (await before(verb, target, rest[0]), kube[verb](target, ...rest)),
  ]);
  async function* list(target, options) {
    await before('list', target);
    yield* kube.list(target, options);
  }
  return { ...kube, ...Object.fromEntries(calls), list };
}

/** Returns a function that starts a fleet, which is stopped after the test. */
export function useFleet(suite, lab) {
  let stop = async () => {};
  suite.after.each(() => stop());

  return async ({
    clock = systemClock,
    lagMs = () => 0,
    before = (): unknown => undefined,
    deprovisioners = {},
    config = {},
    monitor = false,
    beforeTask = (): unknown => undefined,
    onWarning = () => {},
  } = {}) => {
    const [nats, catalog] = await Promise.all([startNats(), loadCatalog(lab.catalogFile)]);
    const [bus, executorBus] = await Promise.all([nats.connect(), nats.connect()]);
    const stopping = new AbortController();
    const running: Promise<unknown>[] = [];
    const policy = policyOf(Config.parse({ version: 1, deprovisioners, ...config }));
    const pool = inlinePool();
    const common = {
      cluster: 'lab',
      namespace: 'kube-system',
      clock,
      log: Object.assign(silentLog.child({}), { warn: onWarning, error: onWarning }),
      pool: { ...pool, run: async (task, ...rest) => (await beforeTask(task), pool.run(task, ...rest)) },
      onProblem() {},
    };
    const start = (actor) => running.push(scoped(actor, stopping.signal));
    const collect = (subject) => {
      const heard = [];
      start(async (signal) => {
        for await (const body of bus.subscribe(subject('lab'), { signal })) heard.push(body);
      });
      return heard;
    };

    /** Returns a function that ends this executor as `kill -9` would: none of its calls gets through again. */
    function startExecutor(identity = 'executor') {
      const killed = new AbortController();
      const kube = intercepted(lab.account.kube, (...call) => {
        killed.signal.throwIfAborted();
        return before(...call);
      });
      start((signal) =>
        runExecutor({
          ...common,
          bus: executorBus,
          kube,
          identity,
          dryRun: false,
          signal: AbortSignal.any([signal, killed.signal]),
        }),
      );
      return () => killed.abort();
    }

    stop = async () => {
      stopping.abort();
      await Promise.all(running).finally(() => nats.stop());
      stop = async () => {};
    };
    const heard = {
      decisions: collect(subjects.decisions),
      progress: collect(subjects.progress),
      reports: collect(subjects.executorReport),
      statuses: collect(subjects.status),
    };
    if (monitor) start((signal) => runMonitor({ ...common, bus, signal }));
    start((signal) => runIngest({ ...common, bus, kube: lagging(lab.account.kube, lagMs), catalog, policy, signal }));
    start((signal) => runSelectors({ ...common, bus, signal }));
    return { ...heard, stop, startExecutor, kill: startExecutor(), cutOffNats: () => executorBus.close() };
  };
}
