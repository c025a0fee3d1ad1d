import { setMaxListeners } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Bus } from '../../../actors/runtime/bus.ts';
import type { Subject } from '../../../protocol/subjects.ts';
import { MockApi } from './mock-api.ts';

export { waitFor } from '../../../deploy/lab/wait.ts';

export type Harness = ReturnType<typeof createHarness>;

/** Wraps a test so that whatever it starts through the harness ends with it. */
export const harnessed = (test: (harness: Harness) => unknown) => async () => {
  const harness = createHarness();
  try {
    await test(harness);
  } finally {
    await harness.end();
  }
};

function createHarness() {
  const ending = new AbortController();
  const { signal } = ending;
  const folder = mkdtempSync(join(tmpdir(), 'ebb-fleet-'));
  const cleanUps: (() => unknown)[] = [() => rmSync(folder, { recursive: true, force: true })];
  const defer = (cleanUp: () => unknown) => void cleanUps.unshift(cleanUp);
  setMaxListeners(0, signal);
  return {
    signal,
    folder,
    defer,
    /** Anything but a string is written as JSON, which is also YAML. */
    write(name: string, content: unknown): string {
      writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content), {
        mode: 0o700,
      });
      return join(folder, name);
    },
    async mockApi(): Promise<MockApi> {
      const api = await MockApi.start();
      defer(() => api.stop());
      return api;
    },
    /** A list that grows with each message. */
    async collect<Body>(bus: Bus, subject: Subject<Body>): Promise<Body[]> {
      const bodies: Body[] = [];
      const mailbox = bus.subscribe(subject, { signal });
      void (async () => {
        for await (const body of mailbox) bodies.push(body);
      })();
      await bus.flush();
      return bodies;
    },
    async end(): Promise<void> {
      ending.abort();
      for (const cleanUp of cleanUps) await cleanUp();
    },
  };
}

/** A context for each server, under its key. The first is current. */
export const kubeconfigOf = (servers: Record<string, string>, user = {}, cluster = {}) => ({
  'current-context': Object.keys(servers)[0],
  contexts: Object.keys(servers).map((name) => ({ name, context: { cluster: name, user: 'me' } })),
  clusters: Object.entries(servers).map(([name, server]) => ({ name, cluster: { server, ...cluster } })),
  users: [{ name: 'me', user }],
});
