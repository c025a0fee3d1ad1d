// Each row: the other objects, the options of the pod that is asked about, and the nodes that it fits.
// Nodes a1 and a2 are in zone-a and b1 is in zone-b. A row's own node replaces the one of the same name.
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { BETA_LABELS, CORDON_TAINT, HOSTNAME, ZONE } from '../../protocol/names.ts';
import {
  attachLimits,
  container,
  DRIVER,
  expression,
  namespace,
  node,
  object,
  pod,
  volume,
  workload,
} from '../support/objects.ts';
import { simulate } from './simulate.ts';

const NODES = [node('a1'), node('a2'), node('b1', { zone: 'zone-b' })];
const ALL = 'a1 a2 b1';
const WEB = { app: 'web' };

const web = (on, options = {}) => pod(`web-${on}`, { node: on, labels: WEB, ...options });
const tainted = (name, effect, zone?) => node(name, { zone, taints: [{ key: 'k', effect }] });
const required = (rule, terms) => ({
  spec: { affinity: { [rule]: { requiredDuringSchedulingIgnoredDuringExecution: terms } } },
});
const term = (topologyKey, fields = {}) => ({ topologyKey, labelSelector: { matchLabels: WEB }, ...fields });
const near = (...terms) => required('podAffinity', terms);
const apart = (...terms) => required('podAntiAffinity', terms);
const port = (fields = {}) => ({
  spec: { containers: [container('c', {}, { ports: [{ hostPort: 80, ...fields }] })] },
});
const spread = (fields = {}, spec = {}) => ({
  labels: WEB,
  spec: {
    topologySpreadConstraints: [{ ...term(ZONE), maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', ...fields }],
    ...spec,
  },
});
const onlyZoneA = { nodeSelector: { [ZONE]: 'zone-a' } };
const [bigTemplate] = workload('big', [], { cpu: 3 });
const zonalClass = object('storage.k8s.io/v1', 'StorageClass', 'zonal', {
  provisioner: DRIVER,
  allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ['zone-b'] }] }],
});
const scratch = { name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: { storageClassName: 'zonal' } } } };
const oneAttached = [volume('old'), volume('new'), attachLimits('a1', { [DRIVER]: 1 }), web('a1', { claims: ['old'] })];

const outsideX = term(ZONE, {
  namespaceSelector: { matchExpressions: [expression('kubernetes.io/metadata.name', 'NotIn', 'x')] },
});

const CASES: Record<string, [string, ...unknown[]][]> = {
  resources: [
    ['an exact fit fits', [web('a1', { cpu: 2 }), web('a2', { cpu: '2001m' })], { cpu: 2 }, 'a1 b1'],
    ['memory counts to the byte', [web('a1', { memory: '1' })], { memory: 16 }, 'a2 b1'],
    ['a node takes only so many pods', [node('a1', { pods: 1 }), web('a1')], {}, 'a2 b1'],
    [
      'an extended resource must be there',
      [node('a1', { resources: { 'x.io/gpu': 1 } })],
      { requests: { 'x.io/gpu': 1 } },
      'a1',
    ],
    ['an overcommitted resource stops only pods that ask for it', [web('a1', { cpu: 9 })], { cpu: 0 }, ALL],
    ['a terminating pod keeps its room', [web('a1', { cpu: 4, terminating: true })], {}, 'a2 b1'],
    ['a finished pod does not', [web('a1', { cpu: 4, status: { phase: 'Succeeded' } })], {}, ALL],
    ['a successor is as large as its template', [bigTemplate, web('a1', { cpu: 2 })], { owner: bigTemplate }, 'a2 b1'],
  ],
  taint: [
    [
      'only hard effects forbid',
      [tainted('a1', 'NoSchedule'), tainted('a2', 'NoExecute'), tainted('b1', 'PreferNoSchedule')],
      {},
      'b1',
    ],
    [
      'a toleration lifts its own effect',
      [tainted('a1', 'NoSchedule'), tainted('a2', 'NoExecute')],
      { spec: { tolerations: [{ key: 'k', effect: 'NoExecute' }] } },
      'a2 b1',
    ],
    ['a cordon forbids', [node('a1', { cordoned: true })], {}, 'a2 b1'],
    [
      'a cordon can be tolerated',
      [node('a1', { cordoned: true })],
      { spec: { tolerations: [{ key: CORDON_TAINT, operator: 'Exists' }] } },
      ALL,
    ],
  ],
  'node-affinity': [
    ['by label', [], { spec: onlyZoneA }, 'a1 a2'],
    ['by hostname, among nodes otherwise alike', [], { spec: { nodeSelector: { [HOSTNAME]: 'a2' } } }, 'a2'],
    [
      'by name',
      [],
      required('nodeAffinity', { nodeSelectorTerms: [{ matchFields: [expression('metadata.name', 'NotIn', 'a1')] }] }),
      'a2 b1',
    ],
  ],
  'host-port': [
    ['is taken for its protocol', [web('a1', port()), web('a2', port({ protocol: 'UDP' }))], port(), 'a2 b1'],
    [
      'is taken for its address, or for all',
      [web('a1', port()), web('a2', port({ hostIP: '10.0.0.2' }))],
      port({ hostIP: '10.0.0.1' }),
      'a2 b1',
    ],
  ],
  volume: [
    ['node affinity holds the pod', volume('v', { zone: 'zone-b' }), { claims: ['v'] }, 'b1'],
    [
      'so does an old zone label',
      volume('v', { labels: { [BETA_LABELS[ZONE]]: 'zone-b__zone-c' } }),
      { claims: ['v'] },
      'b1',
    ],
    [
      'a node with no zone suits a zone label',
      [node('a1', { zone: null }), volume('v', { labels: { [ZONE]: 'zone-b' } })],
      { claims: ['v'] },
      'a1 b1',
    ],
    ['a missing claim fits nowhere', [], { claims: ['v'] }, ''],
    [
      'ReadWriteOncePod in use fits nowhere',
      [volume('v', { accessMode: 'ReadWriteOncePod' }), web('a1', { claims: ['v'] })],
      { claims: ['v'] },
      '',
    ],
    ['ReadWriteOncePod not in use fits', volume('v', { accessMode: 'ReadWriteOncePod' }), { claims: ['v'] }, ALL],
    ['attachments are limited', oneAttached, { claims: ['new'] }, 'a2 b1'],
    ['a volume already attached is free', oneAttached, { claims: ['old'] }, ALL],
    ['an ephemeral volume follows its class', [zonalClass], { spec: { volumes: [scratch] } }, 'b1'],
  ],
  spread: [
    ['the skew is limited', [web('a1')], spread(), 'b1'],
    ['to maxSkew', [web('a1')], spread({ maxSkew: 2 }), ALL],
    ['unless it is only preferred', [web('a1')], spread({ whenUnsatisfiable: 'ScheduleAnyway' }), ALL],
    ['a pod outside its own selector adds nothing', [web('a1')], { ...spread(), labels: {} }, ALL],
    [
      'terminating pods and other namespaces do not count',
      [web('a1', { terminating: true }), web('a2', { namespace: 'other' })],
      spread(),
      ALL,
    ],
    ['an empty selector counts no pod', [web('a1')], spread({ labelSelector: {} }), ALL],
    ['a node needs the label', [node('a1', { zone: null })], spread(), 'a2 b1'],
    ['too few domains make the minimum 0', [web('a1'), web('b1')], spread({ minDomains: 3 }), ''],
    [
      'label keys count a revision apart',
      [web('a1', { labels: { ...WEB, rev: '1' } })],
      { ...spread({ matchLabelKeys: ['rev'] }), labels: { ...WEB, rev: '2' } },
      ALL,
    ],
  ],
  'spread|node-affinity|taint': [
    ['domains outside the node selector do not count', [web('a1')], spread({}, onlyZoneA), 'a1 a2'],
    ['unless it is ignored', [web('a1')], spread({ nodeAffinityPolicy: 'Ignore' }, onlyZoneA), ''],
    ['a tainted domain counts', [web('a1'), tainted('b1', 'NoSchedule', 'zone-b')], spread(), ''],
    [
      'unless taints are honoured',
      [web('a1'), tainted('b1', 'NoSchedule', 'zone-b')],
      spread({ nodeTaintsPolicy: 'Honor' }),
      'a1 a2',
    ],
  ],
  'pod-affinity': [
    ['an excluded namespace does not attract', [web('a1', { namespace: 'x' }), web('b1')], near(outsideX), 'b1'],
    [
      'but may keep a pod from being the first of its group',
      [web('a1', { namespace: 'x' })],
      { ...near(outsideX), labels: WEB },
      'a1 a2',
    ],
    ['needs a match in the domain', [web('a1')], near(term(ZONE)), 'a1 a2'],
    ['with none it fits nowhere', [], near(term(ZONE)), ''],
    [
      'the first of a group may go to any domain',
      [node('a1', { zone: null })],
      { ...near(term(ZONE)), labels: WEB },
      'a2 b1',
    ],
    [
      'one pod must match all the terms',
      [web('a1'), pod('db', { node: 'a1', labels: { app: 'db' } })],
      near(term(ZONE), term(ZONE, { labelSelector: { matchLabels: { app: 'db' } } })),
      '',
    ],
    [
      'namespaces can be selected',
      [namespace('x', { team: 'x' }), web('b1', { namespace: 'x' }), web('a1')],
      near(term(ZONE, { namespaceSelector: { matchLabels: { team: 'x' } } })),
      'b1',
    ],
  ],
  'pod-anti-affinity': [
    [
      'an excluded namespace still repels, as it does in some releases',
      [web('a1', { namespace: 'x' })],
      apart(outsideX),
      'b1',
    ],
    ['forbids the domain of a match', [web('a1')], apart(term(ZONE)), 'b1'],
    ['even of one that is terminating', [web('a1', { terminating: true })], apart(term(HOSTNAME)), 'a2 b1'],
    ['a running pod’s terms repel too', [pod('loner', { node: 'a1', ...apart(term(ZONE)) })], { labels: WEB }, 'b1'],
    [
      'mismatched keys spare the pod’s own tenant',
      [web('a1', { labels: { ...WEB, tenant: 'p' } }), web('b1')],
      { ...apart(term(ZONE, { mismatchLabelKeys: ['tenant'] })), labels: { tenant: 'p' } },
      'a1 a2',
    ],
  ],
};

for (const [codes, rows] of Object.entries(CASES)) {
  for (const [name, objects, options, fits] of rows) {
    test(`${codes.split('|')[0]}: ${name}`, () => {
      const { nodes, feasible, refusal } = simulate([NODES, objects, pod('asked', options)]);
      assert.equal(feasible('asked').join(' '), fits);
      for (const each of nodes.keys()) {
        assert.match(refusal('asked', each)?.code ?? 'fits', new RegExp(`^(${fits.includes(each) ? 'fits' : codes})$`));
      }
    });
  }
}

test.run();
