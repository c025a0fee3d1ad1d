// Reads whatever a user has collected of a cluster.
import type { ClusterState } from '../../protocol/cluster/state.ts';
import { BadInput } from '../../protocol/errors.ts';
import { peek, textOf } from './bytes.ts';
import { DocumentReader } from './documents.ts';
import { collectCommand, findGaps, type Gap } from './gaps.ts';
import { Inventory } from './inventory.ts';
import { jsonSyntax } from './json-syntax.ts';
import { withoutLogs } from './logs.ts';
import { piecesOf } from './pieces.ts';
import { visitSources, type Source } from './sources.ts';

export type ReadCluster = {
  state: ClusterState;
  /** Objects read, finished pods included. */
  counts: { nodes: number; pods: number };
  gaps: Gap[];
};

const HEAD_LENGTH = 16 * 1024;
/** A file that was only found is held to be a dump, and so must be whole, if it has a key of one and opens like one. */
const KUBERNETES_KEY =
  /(^|[\s{,])["']?(apiVersion|items|metadata)["']?\s*:|^\s*\[\s*(\]\s*$|\{\s*"(kind|spec|status)")/;
const OPENS_LIKE_DUMP = /^\s*(\{\s*"(apiVersion|kind|items|metadata)"|\[\s*\{|(---\s+)?(apiVersion|kind|items):)/;
const STRUCTURED_NAME = /\.(json|jsonl|ndjson|ya?ml)(\.gz)?$/i;

/** `paths` are files, folders, or `-` for standard input. */
export async function readDumps(paths: string[], onObject?: () => void): Promise<ReadCluster> {
  const inventory = new Inventory(onObject);
  await visitSources(paths, (source) => readSource(source, inventory));

  const counts = { nodes: inventory.count('Node'), pods: inventory.count('Pod') };
  const where = paths.map((path) => (path === '-' ? 'standard input' : path)).join(', ');
  if (counts.nodes === 0) {
    throw new BadInput(
      `There are no nodes in ${where}. Add the output of \`${collectCommand('Node')}\`, or use \`ebb dump\`.`,
    );
  }
  if (counts.pods === 0 && inventory.promised?.Pod !== 0) {
    throw new BadInput(
      `There are no pods in ${where}, so every node would look empty. ` +
        `Add the output of \`${collectCommand('Pod')}\`, or use \`ebb dump\`.`,
    );
  }
  const state = inventory.toState();
  return { state, counts, gaps: findGaps(state, inventory) };
}

async function readSource({ name, named, bytes }: Source, inventory: Inventory): Promise<void> {
  const { head, whole, close } = await peek(textOf(bytes), HEAD_LENGTH);
  try {
    const opening = head.join('').slice(0, HEAD_LENGTH);
    const looksLikeDump = KUBERNETES_KEY.test(opening) && (STRUCTURED_NAME.test(name) || OPENS_LIKE_DUMP.test(opening));
    if (!named && !looksLikeDump) return;

    const isYaml = !/^\s*[[{]/.test(opening);
    const syntax = isYaml ? (await import('./yaml-syntax.ts')).yamlSyntax : jsonSyntax;
    const reader = new DocumentReader(name, inventory);
    for await (const piece of piecesOf(name, withoutLogs(name, whole), syntax)) reader.read(piece, isYaml);
    reader.end();
    if (named && !reader.recognised) {
      const holds = opening.trim() === '' ? 'is empty' : 'holds no Kubernetes objects';
      throw new BadInput(`${name} ${holds}. Give the output of \`ebb dump\` or of \`kubectl get -o json\`.`);
    }
  } finally {
    await close();
  }
}
