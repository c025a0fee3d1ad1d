// Turns paths into the files that they hold: through folders, gzip and tar.
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { BadInput } from '../../protocol/errors.ts';
import { atMost, damagedArchive, openFile, peek, through, tooLarge, unreadable, type Bytes } from './bytes.ts';
import { LIMITS } from './limits.ts';

/** `named` by the user, so it must be a dump; a file that was only found may be anything. */
export type Source = { name: string; named: boolean; bytes: Bytes };
/** Need not read to the end. */
type Visitor = (source: Source) => Promise<void>;

/** A dump has one of these extensions or none, perhaps before `.gz`. Logs can hold anything, objects included. */
const CANDIDATE = /(\.(json|jsonl|ndjson|ya?ml|txt|out|dump|tar|tgz)|[\\/][^.\\/]+)(\.gz)?$/i;
const IGNORED = /(^|[\\/])(logs\.txt|\._[^\\/]*|\.git[\\/].*)$/;
/** Troubleshoot redacts addresses as `***HIDDEN***`, which leaves its YAML of other custom resources unreadable. */
const OTHER_CUSTOM_RESOURCE = /cluster-resources[\\/]custom-resources[\\/](?!.*karpenter)/;
const worthOpening = (path: string) =>
  CANDIDATE.test(`/${path}`) && !IGNORED.test(path) && !OTHER_CUSTOM_RESOURCE.test(path);

const OTHER_PACKINGS = { zip: '504b0304', xz: 'fd377a58', zstd: '28b52ffd', bzip2: '425a68' };

export async function visitSources(paths: string[], visit: Visitor): Promise<void> {
  for (const path of new Set(paths)) {
    if (path !== '-') await visitPath(path, true, visit);
    else if (process.stdin.isTTY) throw new BadInput('"-" stands for standard input, but nothing is piped into it.');
    else await unpack({ name: 'standard input', named: true, bytes: process.stdin }, 0, visit);
  }
}

async function visitPath(path: string, named: boolean, visit: Visitor): Promise<void> {
  try {
    const found = await stat(path);
    if (found.size > LIMITS.fileBytes) throw tooLarge(path, LIMITS.fileBytes);
    if (!found.isDirectory()) return await unpack({ name: path, named, bytes: openFile(path) }, 0, visit);

    const entries = await readdir(path, { withFileTypes: true });
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const inner = join(path, entry.name);
      // A link is followed to a file but not to a folder, which could be a circle.
      const isFile = entry.isFile() || (entry.isSymbolicLink() && (await stat(inner).catch(() => {}))?.isFile());
      if (entry.isDirectory() ? entry.name !== '.git' : isFile && worthOpening(inner))
        await visitPath(inner, false, visit);
    }
  } catch (error) {
    throw unreadable(path, error);
  }
}

async function unpack({ name, named, bytes }: Source, layers: number, visit: Visitor): Promise<void> {
  if (layers > LIMITS.packingLayers) {
    throw new BadInput(`${name} is packed more than the limit of ${LIMITS.packingLayers} times over. Unpack it first.`);
  }
  try {
    const { head, whole, close } = await peek(atMost(LIMITS.fileBytes, name, bytes), 512);
    const opening = Buffer.concat(head, 512);
    const magic = opening.toString('hex', 0, 4);
    const other = Object.entries(OTHER_PACKINGS).find(([, start]) => magic.startsWith(start))?.[0];
    try {
      if (magic.startsWith('1f8b')) {
        await unpack(
          { name, named, bytes: through(whole, createGunzip({ chunkSize: 256 * 1024 })) },
          layers + 1,
          visit,
        );
      } else if (opening.toString('latin1', 257, 262) === 'ustar') await untar(name, whole, layers + 1, visit);
      else if (!other) await visit({ name, named, bytes: whole });
      else if (named) throw new BadInput(`${name} is packed with ${other}. Unpack it first: ebb reads gzip and tar.`);
    } finally {
      await close();
    }
  } catch (error) {
    throw unreadable(name, error);
  }
}

async function untar(archive: string, bytes: Bytes, layers: number, visit: Visitor): Promise<void> {
  const entries = (await import('tar-stream')).extract();
  let damage: unknown;
  entries.on('error', (error) => (damage = error));
  try {
    for await (const entry of through(bytes, entries as unknown as Duplex) as unknown as typeof entries) {
      const { name, type } = entry.header;
      // Closing an entry would close the archive, so its reader is given no way to.
      const chunks = (entry as Bytes)[Symbol.asyncIterator]();
      const unclosable = { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) };
      if (type === 'file' && worthOpening(name)) {
        await unpack({ name: `${archive}/${name}`, named: false, bytes: unclosable }, layers, visit);
      }
      while (!(await chunks.next()).done);
    }
  } catch (error) {
    throw error === damage && !(error instanceof BadInput) ? damagedArchive(archive, error as Error) : error;
  }
}
