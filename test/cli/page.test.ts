import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import { renderPage } from '../../actors/cli/html/page.ts';
import { DEFAULT_CATALOG, MACHINES } from '../../deploy/lab/catalog.ts';
import { render } from '../../deploy/lab/scenario/render.ts';
import { file, list, node, pod } from '../files/fixtures.ts';
import { startBrowser } from '../support/browser.ts';
import { ebb } from '../support/cli.ts';
import { LARGE_PLAN } from './large-plan.ts';

const pool = { name: 'default', budget: '1' };
const nodes = ['held', 'spare', 'empty'].map((name) => ({ name, pool, machine: MACHINES.small, zone: 'zone-a' }));
const [held, spare] = nodes;
const size = { milliCpu: 100, memoryMib: 100 };
const apps = [
  { name: 'db', ...size, replicas: [held], maxUnavailable: 0 },
  { name: 'web', ...size, replicas: [held, spare] },
];

let browser, small;
test.before(async () => {
  browser = await startBrowser();
  small = await planned(render({ pools: [pool], nodes, apps, daemons: [] }));
});
test.after(() => browser?.close());

async function planned(objects, name = 'cluster.json') {
  const prices = file(JSON.stringify(DEFAULT_CATALOG));
  const plan = await ebb('plan', file(JSON.stringify(list(objects)), name), '--catalog', prices, '-o', 'html');
  assert.deepEqual([plan.status, plan.stderr], [0, '']);
  return plan.stdout;
}

/** `troubles` gathers errors, refusals by the page's policy, dialogs and any request but for the page itself. */
async function open(source, options = {}) {
  const [page, url, troubles] = [await browser.newPage(options), pathToFileURL(file(source, 'plan.html')).href, []];
  page.on('pageerror', (error) => troubles.push(error.message));
  page.on('console', (message) => troubles.push(message.text()));
  page.on('dialog', (dialog) => troubles.push(dialog.message()) && dialog.dismiss());
  page.on('request', (request) => request.url() === url || troubles.push(request.url()));
  await page.goto(url);
  return { page, troubles, found: () => page.locator('summary b').allTextContents() };
}

test('the page gives the saving, the picture, the curve and the blockers, even with scripts off', async () => {
  const { page, troubles } = await open(small, { javaScriptEnabled: false });
  assert.equal(await page.getByRole('heading', { level: 1 }).innerText(), 'ebb would save $146 a month (67%)');
  const tiles = (name) => page.getByRole('img', { name }).locator('i').count();
  assert.deepEqual([await tiles('Now: 3 nodes, $219 a month'), await tiles('After: 1 node, $73 a month')], [3, 1]);
  assert.equal(await page.getByRole('img', { name: 'From $219 now to $73 after wave 2' }).count(), 1);
  const heights = (await page.locator('polyline').getAttribute('points'))
    .split(' ')
    .map((at) => 100 - at.split(',')[1]);
  assert.deepEqual(
    heights.map((height) => Math.round(height / heights[2])),
    [3, 2, 1],
  );
  assert.match(
    await page.locator('.blockers').innerText(),
    /\$73 a month\s+PodDisruptionBudget\s+held: apps\/db-0[^]*Fix:/,
  );
  assert.deepEqual(troubles, []);
});

test('the keyboard alone finds why a node stays, and where a pod goes', async () => {
  const { page, troubles, found } = await open(small);
  const { keyboard } = page;
  await page.getByRole('button', { name: 'Show 1 node' }).press('Enter');
  assert.deepEqual(await found(), ['held']);
  assert.match(await page.locator('details[open]').innerText(), /covered by PDB[^]*Fix: [^]*After: 3 pods/);

  await keyboard.press('Tab');
  await keyboard.press('Home');
  await keyboard.press('/');
  assert.deepEqual(await found(), ['held', 'empty', 'spare']);
  await keyboard.type('WEB-1');
  assert.match(await page.locator('details[open]').innerText(), /^spare[^]*apps\/web-1 → held/);
  for (const key of ['Tab', 'Tab', 'Enter']) await keyboard.press(key);
  assert.equal(await page.locator('details[open]').count(), 0);
  assert.deepEqual(troubles, []);
});

test('it follows the dark scheme, and fits a phone', async () => {
  const looks = async (colorScheme) => {
    const { page } = await open(small, { colorScheme, viewport: { width: 360, height: 640 } });
    return page.evaluate(() => [getComputedStyle(document.body).backgroundColor, document.documentElement.scrollWidth]);
  };
  assert.deepEqual(await looks('light'), ['rgb(246, 247, 249)', 360]);
  assert.deepEqual(await looks('dark'), ['rgb(15, 19, 25)', 360]);
});

test('markup in names and labels stays text', async () => {
  const name = `</script><!--"'><img src=x onerror=alert(1)>&amp;`;
  const labels = { 'node.kubernetes.io/instance-type': name, 'topology.kubernetes.io/zone': name };
  const bare = pod(`shop/${name.replace('/', '')}`, name, { metadata: { ownerReferences: [] } });
  const { page, troubles, found } = await open(
    await planned([node(name, labels), node('b'), bare], '<img src=x>.json'),
  );
  await page.locator('.tiles .held').first().click();
  assert.deepEqual(await found(), [name]);
  assert.equal(await page.getByRole('rowheader', { name }).count(), 1);
  assert.ok((await page.locator('.blockers').innerText()).includes(`${name}: shop/<script>`));
  assert.equal(await page.title(), 'ebb plan: <img src=x>.json');
  assert.deepEqual([await page.locator('img').count(), troubles], [0, []]);
});

test('at 5,000 nodes every node has a tile, and the list is drawn a page at a time', async () => {
  const { page, troubles, found } = await open(renderPage(LARGE_PLAN, { subject: 'large', time: 0, agedDump: false }));
  assert.deepEqual([await page.locator('.tiles i').count(), (await found()).length], [10_000, 15]);
  await page.locator('#more').press('Enter');
  assert.equal((await found()).length, 30);
  await page.locator('#query').fill('node-249');
  assert.deepEqual([(await found())[0], await page.locator('#count').innerText()], ['node-249', '11 of 7,500']);
  assert.deepEqual(troubles, []);
});

test.run();
