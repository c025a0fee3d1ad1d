import { KINDS, timestamp, type Kind, type KubeObject } from './objects.ts';
import { waitFor } from './wait.ts';

const base64 = (text: string) => Buffer.from(text).toString('base64');

/** Makes a claim older. The API server never lets a creation time be set, so this edits its JSON in etcd. */
export async function backdateClaim(etcd: string, kind: Kind, name: string, ageMs: number): Promise<void> {
  const { apiVersion, plural } = KINDS[kind];
  const key = base64(`/registry/${apiVersion.split('/')[0]}/${plural}/${name}`);
  async function call<Answer>(method: string, body: object): Promise<Answer> {
    const response = await fetch(`${etcd}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd refused a ${method}: ${await response.text()}`);
    return (await response.json()) as Answer;
  }

  await waitFor(`the claim ${name} to age`, async () => {
    const { kvs: [stored] = [] } = await call<{ kvs?: { value: string; mod_revision: string }[] }>('range', { key });
    if (!stored) throw new Error(`There is no claim ${name}.`);
    const claim = JSON.parse(Buffer.from(stored.value, 'base64').toString()) as KubeObject;
    claim.metadata.creationTimestamp = timestamp(Date.now() - ageMs);
    const { succeeded } = await call<{ succeeded?: boolean }>('txn', {
      compare: [{ key, target: 'MOD', mod_revision: stored.mod_revision }],
      success: [{ request_put: { key, value: base64(JSON.stringify(claim)) } }],
    });
    return succeeded;
  });
}
