// NATS's service discovery, as in `nats micro ls`.
import { createRequire } from 'node:module';
import type { NatsConnection } from 'nats';
import type { Role } from '../../../protocol/events.ts';

const { version } = createRequire(import.meta.url)('kube-ebb/package.json') as { version: string };

/** Anyone who may ask gets every answer, so it names no cluster. */
export async function advertise(nats: NatsConnection, role: Role, instance: string): Promise<void> {
  const description = `ebb's ${role} role`;
  await nats.services.add({ name: `ebb-${role}`, version, description, metadata: { role, instance, subjects: 'v1' } });
}
