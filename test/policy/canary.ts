// usage: npm run canary   On three lab clusters and one `ebb run`: a drift to a broken template must stop at the canary
// and touch no other cluster. Once it is mended and resumed, it must go through them in order.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { kubeconfigText } from '../../deploy/lab/kubeconfig.ts';
import { isClean, isTouched, launches, nodeNames, POOL } from '../e2e/support.ts';
import { TestLab } from '../support/lab.ts';
import { expression, machine, pool, workload } from '../support/objects.ts';

const OLD = ['a', 'b', 'c'];
const PATIENCE_MS = 180_000;
const neverReady = ({ metadata }) => metadata.labels.image === 'broken';
const labs = ['dev', 'eu', 'us'].map((name) => new TestLab({ name, neverReady, provider: 'simulated' }));
const [dev, ...later] = labs;

const fileWith = (soak) => `version: 1
stages:
${labs.map(({ options }) => `  - { clusters: [${options.name}], soak: ${soak}, readyWithin: 20s }`).join('\n')}
`;
const began = Date.now();
const say = (line) => console.log(`${String(Math.round((Date.now() - began) / 1000)).padStart(4)} s  ${line}`);
const oldLeft = (lab) => nodeNames(lab).filter((name) => OLD.includes(name)).length;
const isUntouched = (lab) =>
  launches(lab).length === 0 && !lab.event('EVICTED', 'Pod') && !lab.event('MODIFIED', 'Node', isTouched);

async function changeImage(image) {
  const requirements = [...pool().spec.template.spec.requirements, expression('image', 'In', image)];
  await Promise.all(labs.map(({ kube }) => kube.patch(POOL, { spec: { template: { spec: { requirements } } } })));
  say(`every cluster's pool now requires image=${image}`);
}

try {
  await Promise.all(labs.map((lab) => lab.start()));
  const objects = () => [
    pool('default', { disruption: { consolidateAfter: 'Never' } }),
    OLD.map((name) => machine(name)),
    workload('web', OLD, { cpu: 3 }),
  ];
  await Promise.all(labs.map((lab) => lab.load(objects())));
  const kubeconfig = dev.scope.write('fleet', kubeconfigText(...labs.map(({ plane }) => plane.access)));
  const file = dev.scope.write('ebb.yaml', fileWith('15s'));
  const contexts = labs.flatMap(({ options }) => ['--context', options.name]);
  const ebb = dev.ebb.start(
    'run',
    '--kubeconfig',
    kubeconfig,
    ...contexts,
    '--config',
    file,
    '--catalog',
    dev.catalogFile,
    '--workers',
    '1',
    '--log-format',
    'text',
  );
  await ebb.printed(/(holds the Lease[^]*){3}/, PATIENCE_MS);

  await changeImage('broken');
  say((await ebb.printed(/halted the drift.*/, PATIENCE_MS))[0]);
  await dev.until(() => isClean(dev) && dev.claims.size === OLD.length, PATIENCE_MS);
  await dev.stays(() => launches(dev).length === 1 && later.every(isUntouched), 20_000);
  assert.deepEqual([nodeNames(dev), dev.event('EVICTED', 'Pod')], [OLD, undefined]);
  say('dev launched one node and evicted nothing; no node of eu or us was marked, launched or drained');
  const [explained, settings] = await Promise.all([
    dev.ebb.run('explain', 'a', '--config', file),
    dev.ebb.run('config', 'default', '--config', file),
  ]);
  assert.match(explained.stdout, /halted by ebb/);
  assert.match(settings.stdout, /Settings for pool default in dev[^]*Drifted nodes here go first/);

  writeFileSync(file, fileWith('5 seconds'));
  say((await ebb.printed(/keeping the last good configuration.*/))[0]);
  writeFileSync(file, fileWith('5s'));
  await ebb.printed(/reloaded the configuration/);
  await changeImage('mended');
  await dev.stays(() => launches(dev).length === 1, 5000);
  const resumed = await dev.ebb.run('resume', '--config', file);
  assert.equal(resumed.status, 0, resumed.stderr);
  say(resumed.stdout.trim());
  for (const [index, lab] of labs.entries()) {
    await dev.until(() => {
      assert.ok(oldLeft(lab) === 0 || labs.slice(index + 1).every(isUntouched), 'a later stage began too soon');
      return oldLeft(lab) === 0;
    }, PATIENCE_MS);
    say(`${lab.options.name} has replaced all its nodes`);
  }
} finally {
  await Promise.all(labs.map((lab) => lab.stop()));
}
