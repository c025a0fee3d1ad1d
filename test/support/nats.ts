import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connectBus, type NatsBus, type BusOptions } from '../../actors/runtime/bus.ts';
import { silentLog } from '../../actors/runtime/log.ts';
import { startPrivateNats } from '../../actors/runtime/private-nats.ts';
import { program } from './programs.ts';

export type TestNats = Awaited<ReturnType<typeof startNats>>;

/** A real nats-server on loopback, as `ebb run` starts it. `stop` also closes every bus that `connect` made. */
export async function startNats() {
  const executable = program('nats-server');
  const folder = mkdtempSync(join(tmpdir(), 'ebb-nats-'));
  const server = await startPrivateNats(executable, folder, silentLog);
  const buses: NatsBus[] = [];
  return {
    url: server.url,
    async connect(options: Partial<BusOptions> = {}): Promise<NatsBus> {
      const bus = await connectBus({ url: server.url, ...options });
      buses.push(bus);
      return bus;
    },
    async stop(): Promise<void> {
      await Promise.all(buses.map((bus) => bus.close()));
      await server.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
