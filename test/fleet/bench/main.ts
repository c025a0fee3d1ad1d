// usage: npm run fleet:bench -- [--clusters 100] [--nodes 200] [--seconds 1800]   See docs/fleet.md.
import { parseArgs } from 'node:util';
import { measureRun } from './measure.ts';
import { scenario } from './scenario.ts';

const TARGET = { p99Ms: 2000, mib: 2048, growth: 1.05 };

const defaults = { clusters: '100', nodes: '200', seconds: '1800' };
const options = Object.fromEntries(
  Object.entries(defaults).map(([key, value]) => [key, { type: 'string', default: value }]),
);
const [count, nodes, seconds] = ['clusters', 'nodes', 'seconds'].map((key) =>
  Number(parseArgs({ options }).values[key]),
);

const result = await measureRun(scenario(nodes), { count, seconds, changesPerSecond: 5 });
console.log(JSON.stringify(result, null, 2));
const [, middle, last] = result.medianMibByThird;
const met = result.worstClusterP99Ms <= TARGET.p99Ms && result.peakMib < TARGET.mib && last <= TARGET.growth * middle;
process.exit(met ? 0 : 1);
