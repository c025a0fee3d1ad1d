import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { BadInput } from '../../protocol/errors.ts';

const root = mkdtempSync(join(tmpdir(), 'ebb-files-'));
process.on('exit', () => rmSync(root, { recursive: true, force: true }));

export function folder(files: Record<string, string | Uint8Array>): string {
  const path = mkdtempSync(join(root, 'case-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), content);
  }
  return path;
}

export const file = (content: string | Uint8Array, name = 'input') => join(folder({ [name]: content }), name);

/** The same text as Windows programs save it. */
export const WINDOWS = {
  'a byte-order mark': (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  "PowerShell's UTF-16": (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
};

export const reversedKeys = (value) =>
  JSON.parse(JSON.stringify(value), (_, inner) =>
    inner?.constructor === Object ? Object.fromEntries(Object.entries(inner).reverse()) : inner,
  );

export const refused = (promise, message: RegExp) =>
  assert.rejects(promise, (error) => {
    assert.ok(error instanceof BadInput, String(error));
    assert.match(error.message, message);
    return true;
  });

export const list = (items, more = {}) => ({ apiVersion: 'v1', items, kind: 'List', ...more });

export const node = (name, labels = {}) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, uid: `uid-${name}`, labels },
  status: { allocatable: { cpu: '4', memory: '16Gi', pods: '110' }, conditions: [{ type: 'Ready', status: 'True' }] },
});

const containers = [{ name: 'main', resources: { requests: { cpu: '100m' } } }];

export function pod(
  key,
  nodeName,
  { owner = ['ReplicaSet', 'web'], metadata = {}, spec = {} }: Record<string, object> = {},
) {
  const [namespace, name] = key.split('/');
  const ownerReferences = [{ kind: owner[0], name: owner[1], uid: `uid-${owner[1]}`, controller: true }];
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace, uid: `uid-${key}`, ownerReferences, ...metadata },
    spec: { nodeName, containers, ...spec },
    status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
  };
}

export function workload(kind, key, spec = {}) {
  const [namespace, name] = key.split('/');
  const metadata = { name, namespace, uid: `uid-${name}` };
  const selector = { matchLabels: { app: name } };
  return { apiVersion: 'apps/v1', kind, metadata, spec: { selector, template: { spec: { containers } }, ...spec } };
}

export const pdb = (namespace, app, disruptionsAllowed = 1) => ({
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  metadata: { name: app, namespace },
  spec: { selector: { matchLabels: { app } } },
  status: { disruptionsAllowed, expectedPods: 1, desiredHealthy: 1, currentHealthy: 1 },
});

/** A small cluster of which nothing is missing. */
export const WHOLE = [
  node('a'),
  node('b'),
  pod('shop/web-1', 'a'),
  pod('shop/web-2', 'b'),
  pod('kube-system/proxy-a', 'a', { owner: ['DaemonSet', 'proxy'] }),
  workload('ReplicaSet', 'shop/web', { replicas: 2 }),
  workload('DaemonSet', 'kube-system/proxy', { updateStrategy: {} }),
  pdb('shop', 'web'),
];
