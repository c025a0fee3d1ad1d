// ebb's real actors, each in a simulated process that is started again when it ends.
import { runExecutor } from '../../../actors/executor/index.ts';
import { runIngest } from '../../../actors/ingest/index.ts';
import { Relay } from '../../../actors/monitor/relay.ts';
import { runSelectors } from '../../../actors/selectors/index.ts';
import { Config, policyOf } from '../../../protocol/config.ts';
import { createWorker } from '../../../workers/entry.ts';
import { Api } from './api.ts';
import { Nats } from './bus.ts';
import { Process } from './process.ts';

const ACTORS = {
  ingest: runIngest,
  selectors: runSelectors,
  executor: runExecutor,
  monitor: (options) => new Relay().serve(options),
};
/** How long a task takes, so that the cluster can change under it. Selectors rest for ten times as long as they work. */
const TASK_MS = { executor: [1, 60], selectors: [20, 200] };

export class Fleet {
  readonly api;
  readonly nats;
  /** The latest process of each name. An executor's name is its identity in the Lease. */
  readonly processes = new Map();
  policy;
  halted = false;
  readonly #options;

  constructor(options) {
    this.#options = options;
    this.configure(options.config);
    this.api = new Api(options.cluster);
    this.nats = options.nats ?? new Nats(options.cluster.dice, options.overhear);
  }

  configure(config) {
    this.policy = policyOf(Config.parse({ version: 1, ...config }), this.#options.name);
  }

  start(role, name = role) {
    if (this.halted) return undefined;
    const { cluster, dryRun = false, note, fail } = this.#options;
    const process = new Process(role, name, cluster.clock);
    this.processes.set(name, process);
    const say = (...words) => process.dead || note(`${name}: ${words.at(-1)}`);
    ACTORS[role]({
      cluster: this.#options.name,
      namespace: 'kube-system',
      identity: name,
      dryRun,
      policy: this.policy,
      latestPolicy: () => this.policy,
      catalog: { source: 'simulation', region: null, date: null, builtIn: false, types: cluster.types },
      clock: process.clock,
      signal: process.stop.signal,
      kube: this.api.clientOf(process),
      bus: this.nats.busOf(process),
      pool: this.#poolOf(process),
      log: { debug: say, info: say, warn: say, error: say },
      onProblem() {},
    }).then(
      () => (process.dead = true),
      (error) => fail(`${name} threw ${error.stack}`),
    );
    return process;
  }

  /** Kills it, and starts its successor after `downMs`. */
  crash(process, downMs) {
    process.dead = true;
    this.#options.cluster.clock.after(downMs, () => {
      if (this.processes.get(process.name) === process) this.start(process.role, process.name);
    });
  }

  /** Kills every process, for good. */
  halt() {
    this.halted = true;
    for (const process of this.processes.values()) process.dead = true;
  }

  #poolOf(process) {
    const { cluster, fail } = this.#options;
    const worker = createWorker();
    const work = async (request) => worker(request);
    return {
      threads: 1,
      async run(task, snapshot, situation, input) {
        const answer = await work({ task, snapshot, situation, input }).catch((error) =>
          fail(`task ${task} threw ${error.stack}`),
        );
        await process.clock.sleep(cluster.dice.between(...TASK_MS[process.role]));
        return answer;
      },
    };
  }
}
