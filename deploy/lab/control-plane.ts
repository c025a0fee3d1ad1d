import type { ChildProcess } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../../protocol/errors.ts';
import { Api } from './api.ts';
import { kubeconfigText, type Access } from './kubeconfig.ts';
import { freePorts } from './ports.ts';
import { program, type Program } from './programs.ts';
import type { Scope } from './scope.ts';
import { waitFor } from './wait.ts';

export type Component = Extract<Program, 'etcd' | `kube-${string}`>;

// The node lifecycle controller is left out, so simulated kubelets need send no heartbeats.
const CONTROLLERS =
  'deployment,replicaset,replicationcontroller,statefulset,daemonset,job,disruption,garbagecollector,podgc';
// Each of these adds something that only a controller which the lab does not run would supply or remove.
const UNWANTED_ADMISSION = 'ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection';

const flags = (values: Record<string, string | number | boolean>) =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/** Real etcd, kube-apiserver, kube-scheduler and kube-controller-manager, on loopback. */
export class ControlPlane {
  access!: Access;
  kubeconfig!: string;
  api!: Api;
  etcd!: string;
  readonly #scope: Scope;
  readonly #running = new Map<Component, ChildProcess>();
  #apiServerFlags: string[] = [];

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  /** Starts etcd and the API server. */
  async start(name: string): Promise<void> {
    const scope = this.#scope;
    const [etcdPort, peerPort, port] = await freePorts(3);
    const etcd = (this.etcd = `http://127.0.0.1:${etcdPort}`);
    this.#run(
      'etcd',
      flags({
        'data-dir': join(scope.folder, 'etcd'),
        'listen-client-urls': etcd,
        'advertise-client-urls': etcd,
        'listen-peer-urls': `http://127.0.0.1:${peerPort}`,
        'unsafe-no-fsync': true,
      }),
    );

    const token = randomUUID();
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const key = scope.write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());
    this.#apiServerFlags = flags({
      'etcd-servers': etcd,
      'cert-dir': scope.folder,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': port!,
      'endpoint-reconciler-type': 'none',
      'service-cluster-ip-range': '10.96.0.0/16',
      'token-auth-file': scope.write('tokens.csv', `${token},admin,admin,system:masters\n`),
      'authorization-mode': 'RBAC',
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-account-key-file': key,
      'service-account-signing-key-file': key,
      'disable-admission-plugins': UNWANTED_ADMISSION,
      'enable-priority-and-fairness': false,
    });
    this.#run('kube-apiserver', this.#apiServerFlags);

    // The server signs its own certificate, and writes the key after it.
    await this.#waitFor('a certificate', () => existsSync(join(scope.folder, 'apiserver.key')));
    const certificate = readFileSync(join(scope.folder, 'apiserver.crt'), 'utf8');
    this.access = { name, server: `https://127.0.0.1:${port}`, certificate, token };
    this.kubeconfig = scope.write('kubeconfig', kubeconfigText(this.access));
    this.api = new Api(this.kubeconfig);
    await this.#waitFor('the API server', this.api.isReady);
  }

  /** After `stop('kube-apiserver')`, brings it back at the same address with the same objects. */
  async startApiServer(): Promise<void> {
    this.#run('kube-apiserver', this.#apiServerFlags);
    await this.#waitFor('the API server', this.api.isReady);
  }

  /** `configuration` holds fields of a KubeSchedulerConfiguration, such as `profiles`. */
  startScheduler(configuration: object = {}): void {
    const text = JSON.stringify({
      apiVersion: 'kubescheduler.config.k8s.io/v1',
      kind: 'KubeSchedulerConfiguration',
      clientConnection: { kubeconfig: this.kubeconfig, qps: 200, burst: 300 },
      leaderElection: { leaderElect: false },
      ...configuration,
    });
    this.#run('kube-scheduler', flags({ config: this.#scope.write('scheduler.json', text), 'secure-port': 0 }));
  }

  startControllers(): void {
    this.#run(
      'kube-controller-manager',
      flags({
        kubeconfig: this.kubeconfig,
        controllers: CONTROLLERS,
        'leader-elect': false,
        'secure-port': 0,
        'kube-api-qps': 200,
        'kube-api-burst': 300,
      }),
    );
  }

  isRunning = (component: Component) => this.#running.has(component);

  async stop(component: Component): Promise<void> {
    const child = this.#running.get(component);
    this.#running.delete(component);
    if (child) await this.#scope.kill(child);
  }

  /** Throws if a component has ended unasked. */
  check(): void {
    for (const [component, child] of this.#running) this.#scope.expectAlive(component, child);
  }

  #run(component: Component, args: string[]): void {
    if (this.isRunning(component)) throw new Failure(`${component} is already running.`);
    // Rarer garbage collection trades some memory for CPU.
    this.#running.set(component, this.#scope.daemon(component, program(component), args, { GOGC: '200' }));
  }

  async #waitFor(what: string, condition: () => unknown): Promise<void> {
    await waitFor(what, () => {
      this.check();
      return condition();
    });
  }
}
