import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { parseKwok } from '../../protocol/prices/kwok.ts';
import { backdateClaim } from './backdate.ts';
import { DEFAULT_CATALOG } from './catalog.ts';
import { ControlPlane } from './control-plane.ts';
import { installCrds, karpenterCrds } from './crds.ts';
import { checkKarpenter, startKarpenter } from './karpenter.ts';
import { kubeconfigText } from './kubeconfig.ts';
import { simulateKubelets } from './kubelets.ts';
import { createAll, observed, wipe } from './load.ts';
import { holds, NODE_CLASS, type KarpenterApi, type KubeObject } from './objects.ts';
import { simulateProvider } from './provider/index.ts';
import { priceOf } from './provider/offers.ts';
import { Scope } from './scope.ts';
import { DEFAULT_SETTINGS, Simulation, type Settings } from './simulation.ts';
import { tokenFor, type Rule } from './users.ts';
import { waitFor } from './wait.ts';
import { World } from './world.ts';

export type LabOptions = Partial<Settings> & {
  /** The name of its kubeconfig context. */
  name?: string;
  /** In the format of Karpenter's kwok provider. */
  catalog?: unknown[];
  /** `false` leaves it for `plane.startScheduler()`. An object holds fields of a KubeSchedulerConfiguration. */
  scheduler?: boolean | object;
  /** `false` leaves them for `plane.startControllers()`. */
  controllers?: boolean;
  /** By default the real Karpenter if KARPENTER_BIN is set. `karpenter` waits for `startKarpenter()`. */
  provider?: 'simulated' | 'karpenter' | 'none';
  /** `false` leaves pods Pending once bound, and Terminating once deleted. */
  kubelets?: boolean;
  /** Which of Karpenter's APIs the cluster serves. The real Karpenter runs only with `v1`, the default. */
  karpenterApi?: KarpenterApi;
  /** By default Karpenter's own, where they are at hand. */
  crds?: 'minimal';
};

/** A real control plane with simulated machines. */
export class Lab {
  readonly scope = new Scope();
  readonly plane = new ControlPlane(this.scope);
  readonly options: LabOptions;
  world!: World;
  /** The path of the catalog, for `--catalog`. */
  catalogFile!: string;
  karpenter: ChildProcess | undefined;
  #simulation!: Simulation;
  readonly #stopping = new AbortController();

  constructor(options: LabOptions = {}) {
    this.options = options;
    setMaxListeners(0, this.#stopping.signal);
  }

  get api() {
    return this.plane.api;
  }

  get kubeconfig(): string {
    return this.plane.kubeconfig;
  }

  get usesKarpenter(): boolean {
    const { provider, karpenterApi = 'v1' } = this.options;
    return provider ? provider === 'karpenter' : karpenterApi === 'v1' && Boolean(process.env.KARPENTER_BIN);
  }

  /** Dollars an hour. A machine is paid for from its launch until its claim is gone. */
  get cost(): number {
    const launched = this.world.claims.all().filter((claim) => holds(claim, 'Launched'));
    return launched.reduce((total, { metadata }) => total + priceOf(this.#simulation.types, metadata.labels), 0);
  }

  async start(): Promise<this> {
    try {
      await this.#start();
      return this;
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  async #start(): Promise<void> {
    const { name = 'lab', scheduler = true, kubelets = true, provider, karpenterApi = 'v1' } = this.options;
    const crds = this.options.crds ? undefined : karpenterCrds(karpenterApi);
    if (this.usesKarpenter) checkKarpenter(process.env.KARPENTER_BIN ?? '', crds);
    await this.plane.start(name);
    if (scheduler) this.plane.startScheduler(scheduler === true ? {} : scheduler);
    await installCrds(this.api, karpenterApi, crds);
    if (karpenterApi === 'v1') await this.api.create({ ...this.#nodeClass, spec: {} });

    this.world = new World(this.api, karpenterApi);
    this.#simulation = new Simulation(this.world);
    if (kubelets) simulateKubelets(this.#simulation);
    if (!this.usesKarpenter && provider !== 'none') simulateProvider(this.#simulation);
    this.world.watch(this.#stopping.signal).catch((error: unknown) => (this.#simulation.error ??= error));
    await this.until(() => this.world.isCurrent);
    this.#restoreOptions();
  }

  /** Changes how the machines behave, for waits that have begun too. */
  set(settings: Partial<Settings>): void {
    this.#simulation.settings = { ...this.#simulation.settings, ...settings };
    this.#simulation.resume();
  }

  /** The real Karpenter reads its catalog only as it starts. */
  setCatalog(catalog: unknown[]): void {
    this.catalogFile = this.scope.write('catalog.json', JSON.stringify(catalog));
    this.#simulation.types = parseKwok(this.catalogFile, catalog);
  }

  /**
   * Creates objects as a dump has them, and returns them as stored. The controllers are started afresh afterwards:
   * one that saw a ReplicaSet before its pods would make pods of its own.
   */
  async load(objects: KubeObject[]): Promise<KubeObject[]> {
    const controlled = this.plane.isRunning('kube-controller-manager');
    await this.#simulation.pause();
    await this.#stopKarpenter();
    await this.plane.stop('kube-controller-manager');
    const stored = await createAll(this.api, objects, { controlled });
    if (controlled) this.plane.startControllers();
    await this.until(() => stored.every((object) => this.world.hasSeen(object)));
    this.#simulation.resume();
    if (controlled) await observed(this.api, stored);
    if (this.usesKarpenter && !this.options.provider) await this.startKarpenter();
    return stored;
  }

  /** Back to an empty cluster with the settings that the lab began with. */
  async reset(): Promise<void> {
    await this.#simulation.pause();
    await this.#stopKarpenter();
    await this.plane.stop('kube-controller-manager');
    if (!this.plane.isRunning('kube-apiserver')) await this.plane.startApiServer();
    if (this.options.scheduler === false) await this.plane.stop('kube-scheduler');
    await wipe(this.api);
    this.#simulation.error = undefined;
    await this.until(() => Object.values(this.world.mirrors).every(({ size }) => size === 0));
    this.#restoreOptions();
  }

  /** Makes a claim this old, so that it need not be waited for to near its expiry. */
  backdate = (claim: string, ageMs: number) => backdateClaim(this.plane.etcd, this.world.kinds.claim, claim, ageMs);

  async startKarpenter(): Promise<void> {
    const { bootMs } = this.#simulation.settings;
    const seconds = typeof bootMs === 'number' ? Math.ceil(bootMs / 1000) : 0;
    await this.api.patch(this.#nodeClass, { spec: { nodeRegistrationDelay: `${seconds}s` } });
    this.karpenter = await startKarpenter(this.scope, process.env.KARPENTER_BIN!, this);
  }

  /** `meanwhile` runs while the server is down. */
  async restartApiServer(meanwhile?: () => Promise<unknown>): Promise<void> {
    await this.plane.stop('kube-apiserver');
    await meanwhile?.();
    await this.plane.startApiServer();
    await this.until(() => this.world.isCurrent);
  }

  /** A user who may do what `rules` allow and no more: a token, and the path of a kubeconfig that holds it. */
  async user(rules: Rule[]): Promise<{ token: string; kubeconfig: string }> {
    const token = await tokenFor(this.api, rules);
    const text = kubeconfigText({ ...this.plane.access, token });
    return { token, kubeconfig: this.scope.write(`kubeconfig-${randomUUID()}`, text) };
  }

  /** Resolves with the first truthy value of `condition`. Fails early if a part of the lab has failed. */
  until<T>(condition: () => T | Promise<T>, timeoutMs?: number) {
    const checked = () => {
      this.check();
      return condition();
    };
    return waitFor(String(condition), checked, timeoutMs);
  }

  check(): void {
    this.plane.check();
    if (this.karpenter) this.scope.expectAlive('karpenter', this.karpenter);
    if (this.#simulation.error) throw this.#simulation.error;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    const paused = this.#simulation?.pause();
    await this.scope.close();
    this.api?.close();
    await paused;
  }

  get #nodeClass() {
    const { group, kind, name } = NODE_CLASS;
    return { apiVersion: `${group}/v1alpha1`, kind, metadata: { name } };
  }

  #restoreOptions(): void {
    if (this.options.controllers !== false) this.plane.startControllers();
    this.setCatalog(this.options.catalog ?? DEFAULT_CATALOG);
    this.set({ ...DEFAULT_SETTINGS, ...this.options });
  }

  async #stopKarpenter(): Promise<void> {
    const { karpenter } = this;
    this.karpenter = undefined;
    if (karpenter) await this.scope.kill(karpenter);
  }
}
