import { Failure } from '../../protocol/errors.ts';
import { KIND_NAMES } from '../../protocol/kubernetes/kinds.ts';
import { systemClock } from '../runtime/clock.ts';
import { scoped } from '../runtime/scope.ts';
import { clientFor, hasStatus } from './client.ts';
import type { Context } from './kubeconfig.ts';
import { sourceOf } from './sources.ts';

/** Resolves as soon as one cluster lets ebb list every kind. The others are retried once it is running. */
export async function checkAccess(contexts: Context[], namespace: string): Promise<void> {
  try {
    await scoped((signal) => Promise.any(contexts.map((context) => probe(context, namespace, signal))));
  } catch (error) {
    const errors = (error as AggregateError).errors as Error[];
    if (errors.length === 1) throw errors[0];
    const causes = errors.map(({ message }, index) => `  ${contexts[index]!.name}: ${message}`);
    throw new Failure(['None of the clusters can be read.', ...causes].join('\n'));
  }
}

async function probe(context: Context, namespace: string, signal: AbortSignal): Promise<void> {
  const kube = clientFor(context, systemClock);
  const firstPages = KIND_NAMES.map(async (kind) => {
    const source = sourceOf(kind, namespace);
    try {
      for await (const _ of kube.list(source, { fieldSelector: source.fieldSelector, pageSize: 1, signal })) break;
    } catch (error) {
      if (!source.optional || !hasStatus(error, 404)) throw error;
    }
  });
  await Promise.all(firstPages).finally(() => kube.close());
}
