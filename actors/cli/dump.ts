import { KIND_NAMES } from '../../protocol/kubernetes/kinds.ts';
import { stripObject } from '../../protocol/kubernetes/parse.ts';
import { loadConfig } from '../files/config.ts';
import { COUNTS_FIELD } from '../files/documents.ts';
import { connect } from '../kubernetes/client.ts';
import { listEveryKind } from '../kubernetes/sources.ts';
import type { DumpFlags } from './flags.ts';
import { write } from './output.ts';

/** Writes nothing until every list is in, so that a failure leaves no half of a dump. One object a line. */
export async function dump(flags: DumpFlags): Promise<void> {
  const { namespace } = await loadConfig(flags.config);
  const kube = connect(flags);
  const objects = await listEveryKind(kube, namespace, (kind, object) => ({
    kind,
    json: JSON.stringify(stripObject(kind, object)),
  })).finally(() => kube.close());

  const counts = Object.fromEntries(KIND_NAMES.map((kind) => [kind, 0]));
  for (const { kind } of objects) counts[kind]!++;
  await write(`{"apiVersion":"v1","kind":"List","${COUNTS_FIELD}":${JSON.stringify(counts)},"items":[`);
  for (const [index, { json }] of objects.entries()) await write(`${index > 0 ? ',' : ''}\n${json}`);
  await write('\n]}\n');
}
