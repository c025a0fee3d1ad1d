// `ebb config`: the settings in force, and where each came from.
import type { PoolFact } from '../../protocol/cluster/facts.ts';
import { defaultConfig, policyOf } from '../../protocol/config.ts';
import { BadInput } from '../../protocol/errors.ts';
import { configSchema } from '../../protocol/policy/json-schema.ts';
import { resolve } from '../../protocol/policy/resolve.ts';
import type { SettingName } from '../../protocol/policy/settings.ts';
import { nearest } from '../../protocol/policy/spelling.ts';
import { budgetsOf } from '../../workers/rules/pace.ts';
import { readConfig } from '../files/config.ts';
import type { ConfigFlags } from './flags.ts';
import { print } from './output.ts';
import { renderSettings, type SettingsReport } from './report/settings-text.ts';
import { screenOf } from './report/screen.ts';

export async function config(name: string | undefined, paths: string[], flags: ConfigFlags): Promise<void> {
  if (flags.schema) return void process.stdout.write(`${JSON.stringify(configSchema(), null, 2)}\n`);
  const file = flags.config === undefined ? undefined : await readConfig(flags.config);
  const { pools, context = flags.context } = name === undefined ? {} : await readPools(paths, flags);
  const cluster = flags.cluster ?? context;
  const policy = policyOf(file?.config ?? defaultConfig(), cluster);
  const known = [...(pools ?? []), ...(policy.groups ?? []).map(({ pool }) => pool)];
  const pool = known.find((one) => one.name === name);
  if (name !== undefined && pools && !pool) {
    const names = known.map((one) => one.name);
    throw new BadInput(`There is no pool "${name}".${names[0] ? ` The nearest is "${nearest(name, names)}".` : ''}`);
  }

  const { settings, sources } = resolve(policy.layers, name === undefined ? undefined : (pool ?? { name }));
  const from = (setting: SettingName) => {
    const source = sources[setting];
    if (!Array.isArray(source)) return source ? `pool ${name}` : 'default';
    const { file: path, line } = file!.placeOf([...source, ...setting.split('.')]);
    return `${path}, line ${line}`;
  };
  const values = { ...settings, ...(pool && { budgets: budgetsOf(pool, policy) }) };
  const report: SettingsReport = {
    cluster: cluster ?? null,
    pool: name ?? null,
    poolWasRead: pool !== undefined,
    stage: policy.stage ?? null,
    settings: Object.entries(values).map(([setting, value]) => ({
      name: setting,
      value,
      from: from(setting as SettingName),
    })),
  };
  await print(flags, report, () => renderSettings(report, screenOf(process.stdout)));
}

/** A cluster that is only named is not read. */
async function readPools(paths: string[], flags: ConfigFlags): Promise<{ pools?: PoolFact[]; context?: string }> {
  if (paths.length > 0) {
    const { state } = await (await import('../files/dumps.ts')).readDumps(paths);
    return { pools: [...state.tables.pools.values()] };
  }
  if (flags.cluster !== undefined && flags.context === undefined) return {};
  const [{ connect }, { listEveryKind }, { Reducer }] = await Promise.all([
    import('../kubernetes/client.ts'),
    import('../kubernetes/sources.ts'),
    import('../../protocol/reduce/reducer.ts'),
  ]);
  const [kube, reducer] = [connect(flags), new Reducer()];
  const read = listEveryKind(kube, '', (kind, object) => reducer.reduce(kind, object), ['NodePool', 'Provisioner']);
  const changes = await read.finally(() => kube.close());
  return { pools: changes.flatMap((one) => (one.table === 'pools' && one.fact) || []), context: kube.cluster };
}
