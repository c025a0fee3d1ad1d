// `ebb doctor`. It changes nothing, and goes on past a failure so that one run shows all that there is to mend.
import { policyOf, type Config } from '../../../protocol/config.ts';
import type { Catalog } from '../../../protocol/cluster/prices.ts';
import { ONLY } from '../../../protocol/cluster/state.ts';
import { BadInput, Failure } from '../../../protocol/errors.ts';
import { Reducer } from '../../../protocol/reduce/reducer.ts';
import { isUrl, loadCatalog } from '../../files/catalog.ts';
import { loadConfig } from '../../files/config.ts';
import { orderedState } from '../../files/inventory.ts';
import { plural } from '../../files/words.ts';
import { clientFor } from '../../kubernetes/client.ts';
import { loadContext, type Context } from '../../kubernetes/kubeconfig.ts';
import { listEveryKind } from '../../kubernetes/sources.ts';
import { systemClock } from '../../runtime/clock.ts';
import type { DoctorFlags } from '../flags.ts';
import { print } from '../output.ts';
import { dim, green, red, render, screenOf, yellow, type Line } from '../report/screen.ts';
import { checkActivity, checkFences, checkPrices } from './cluster.ts';
import { findingsOf, type Check, type Finding } from './finding.ts';
import { checkNats } from './nats.ts';
import { checkPermissions } from './permissions.ts';
import { checkVersions, discover } from './versions.ts';

export async function doctor(flags: DoctorFlags): Promise<void> {
  const config = await loadConfig(flags.config);
  const findings: Finding[] = [];
  /** A failure's own message says how to mend it. */
  const attempt: Attempt = async (check, work) => {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      return void findings.push(findingsOf(check).failure(error.message));
    }
  };
  const source = flags.catalog ?? config.catalog;
  // A file that is wrong is bad input, as everywhere. An address that does not answer is a finding.
  const catalog = await (source && isUrl(source) ? attempt('prices', () => loadCatalog(source)) : loadCatalog(source));
  const context = contextOf(flags);
  if (context instanceof BadInput) findings.push(findingsOf('access').failure(context.message));
  else for await (const found of examine(context, { config, catalog, flags, attempt })) findings.push(...found);
  findings.push(...((await attempt('nats', () => checkNats(flags))) ?? []));

  const failures = findings.filter(({ state }) => state === 'failure').length;
  await print(flags, { ok: failures === 0, findings }, () =>
    render([findings.flatMap(linesOf)], screenOf(process.stdout)),
  );
  if (failures > 0)
    throw new Failure(`${plural(failures, 'check')} failed. Mend what is marked FAIL, and run this again.`);
}

type Attempt = <Result>(check: Check, work: () => Promise<Result>) => Promise<Result | undefined>;
type Examination = { config: Config; catalog: Catalog | undefined; flags: DoctorFlags; attempt: Attempt };

/** Having no kubeconfig at all is a finding. Naming one that is wrong is bad input. */
function contextOf(flags: DoctorFlags): Context | BadInput {
  try {
    const context = loadContext(flags);
    return flags.as ? { ...context, user: { ...context.user, as: flags.as, 'as-groups': undefined } } : context;
  } catch (error) {
    if (error instanceof BadInput && (flags.kubeconfig ?? flags.context) === undefined) return error;
    throw error;
  }
}

async function* examine(context: Context, { config, catalog, flags, attempt }: Examination) {
  const server = await attempt('access', () => discover(context));
  if (!server) return;
  const kube = clientFor(context, systemClock);
  try {
    const { namespace } = config;
    const [policy, dryRun] = [policyOf(config, flags.cluster ?? context.name), Boolean(flags.dryRun)];
    yield [findingsOf('access').ok(`${context.name} answers at ${kube.server}${flags.as ? `, as ${flags.as}` : ''}`)];
    yield checkVersions(server, policy);
    const asked = { namespace, served: server.served, policy, dryRun };
    const permissions = await attempt('permissions', () => checkPermissions(kube, asked));
    yield permissions?.findings ?? [];
    if (!permissions?.mayRead) return;

    const reducer = new Reducer();
    const changes = await attempt('access', () =>
      listEveryKind(kube, namespace, (kind, raw) => reducer.reduce(kind, raw)),
    );
    if (!changes) return;
    const state = orderedState(changes);
    state.apply({ table: 'policy', key: ONLY, fact: policy });
    state.apply({ table: 'catalog', key: ONLY, fact: catalog });
    yield checkFences(state);
    yield (await attempt('activity', () => checkActivity(kube, namespace, state))) ?? [];
    if (catalog) yield checkPrices(state);
  } finally {
    kube.close();
  }
}

const MARKS = { ok: green('ok   '), warning: yellow('warn '), failure: red('FAIL ') };

const linesOf = ({ check, state, message, fix }: Finding): Line[] => [
  [MARKS[state], dim(check.padEnd(12)), message],
  ...(fix ? [[' '.repeat(17), fix]] : []),
];
