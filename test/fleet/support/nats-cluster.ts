// Three real servers on loopback, with the configuration that ships in deploy/nats.
import type { ChildProcess } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { dial } from '../../../actors/runtime/nats/dial.ts';
import { freePorts } from '../../../deploy/lab/ports.ts';
import { program } from '../../../deploy/lab/programs.ts';
import { Scope } from '../../../deploy/lab/scope.ts';
import { waitFor } from '../../../deploy/lab/wait.ts';
import { permissionsOf } from '../../../protocol/permissions.ts';
import { certificate } from './certificate.ts';

const NAMES = ['a', 'b', 'c'];
const USERS = ['hub', 'selectors', 'monitor', 'listener', 'viewer', 'operator'];
const shipped = (name: string) => readFileSync(new URL(`../../../deploy/nats/${name}`, import.meta.url), 'utf8');
const passwordOf = (user: string) => `secret-of-${user}`;

export class NatsCluster {
  readonly scope = new Scope();
  readonly servers = new Map<string, ChildProcess>();
  ca = '';
  #ports: number[] = [];

  /** Each of `agents` is a cluster, and the name of a user that may run its ingest and executor. */
  async start(agents: string[] = []): Promise<this> {
    const tls = join(this.scope.folder, 'tls');
    mkdirSync(tls);
    this.ca = certificate(tls, 'server').cert;
    copyFileSync(certificate(tls, 'route').cert, join(tls, 'route-ca.crt'));
    const users = agents.map((user) =>
      JSON.stringify(
        { user, password: passwordOf(user), permissions: permissionsOf(['ingest', 'executor'], user) },
        null,
        2,
      ),
    );
    for (const name of ['nats.conf', 'permissions.conf']) this.scope.write(name, shipped(name));
    this.scope.write(
      'users.conf',
      shipped('users.conf').replace('users: [', () => `users: [\n${users.join('\n')}`),
    );
    this.#ports = await freePorts(2 * NAMES.length);
    await this.revive();
    return this;
  }

  access(user: string) {
    const url = NAMES.map((_, index) => `tls://${user}:${passwordOf(user)}@localhost:${this.#ports[index]}`).join();
    return { url, files: { ca: this.ca } };
  }

  /** The environment of an `ebb` that logs in as this user. */
  env = (user: string) => ({ EBB_NATS: this.access(user).url, EBB_NATS_CA: this.ca });

  /** Starts those that are not running. */
  async revive(): Promise<void> {
    const routes = this.#ports.slice(NAMES.length).map((port) => `127.0.0.1:${port}`);
    for (const [index, name] of NAMES.entries()) {
      if (this.servers.has(name)) continue;
      const env = {
        NATS_NAME: name,
        NATS_LISTEN: `"127.0.0.1:${this.#ports[index]}"`,
        NATS_ROUTE_LISTEN: `"${routes[index]}"`,
        NATS_ROUTES: JSON.stringify(routes.map((route) => `nats://${route}`)),
        NATS_STORE: `data-${name}`,
        ...Object.fromEntries(USERS.map((user) => [`${user.toUpperCase()}_PASSWORD`, passwordOf(user)])),
      };
      const command = ['-c', 'cd "$0" && exec "$1" -c nats.conf', this.scope.folder, program('nats-server')];
      this.servers.set(name, this.scope.daemon(name, '/bin/sh', command, env));
    }
    await waitFor('NATS', async () => {
      for (const [name, server] of this.servers) this.scope.expectAlive(name, server);
      const connection = await dial(this.access('listener')).catch(() => undefined);
      return connection?.close().then(() => true);
    });
  }

  async kill(name: string, { andDisk = false } = {}): Promise<void> {
    await this.scope.kill(this.servers.get(name)!);
    this.servers.delete(name);
    if (andDisk) rmSync(join(this.scope.folder, `data-${name}`), { recursive: true });
  }
}
