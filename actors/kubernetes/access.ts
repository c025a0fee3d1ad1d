import { Failure } from '../../protocol/errors.ts';
import { KIND_NAMES } from '../../protocol/kubernetes/kinds.ts';
import { systemClock } from '../runtime/clock.ts';
import { scoped } from '../runtime/scope.ts';
import { clientFor, hasStatus } from './client.ts';
import type { Context } from './kubeconfig.ts';
import { deniedOf, describeRights, neededWith, rightsTo } from './rights.ts';
import { sourceOf } from './sources.ts';

/** Resolves as soon as one cluster lets ebb list every kind and, if it `writes`, act. The others are retried once it is running. */
export async function checkAccess(contexts: Context[], namespace: string, writes: boolean): Promise<void> {
  try {
    await scoped((signal) => Promise.any(contexts.map((context) => probe(context, namespace, writes, signal))));
  } catch (error) {
    const errors = (error as AggregateError).errors as Error[];
    if (errors.length === 1) throw errors[0];
    const causes = errors.map(({ message }, index) => `  ${contexts[index]!.name}: ${message}`);
    throw new Failure(['None of the clusters can be used.', ...causes].join('\n'));
  }
}

async function probe(context: Context, namespace: string, writes: boolean, signal: AbortSignal): Promise<void> {
  const kube = clientFor(context, systemClock);
  const firstPages = KIND_NAMES.map(async (kind) => {
    const source = sourceOf(kind, namespace);
    try {
      for await (const _ of kube.list(source, { fieldSelector: source.fieldSelector, pageSize: 1, signal })) break;
      return [source.plural];
    } catch (error) {
      if (!source.optional || !hasStatus(error, 404)) throw error;
      return [];
    }
  });
  try {
    const served = (await Promise.all(firstPages)).flat();
    // Finding out by trying would be half-way through a drain.
    const denied = writes ? await deniedOf(kube, neededWith(served, rightsTo.act(namespace)), signal) : [];
    if (denied.length > 0) {
      const missing = describeRights(denied);
      throw new Failure(`${kube.server} forbids ebb to ${missing}. Grant that with a role binding, or pass --dry-run.`);
    }
  } finally {
    kube.close();
  }
}
