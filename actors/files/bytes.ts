// Streams of bytes, and the text in them.
import { createReadStream } from 'node:fs';
import { pipeline, type Duplex } from 'node:stream';
import { getSystemErrorMap } from 'node:util';
import { DecodeStream } from 'encoding-sniffer';
import { BadInput, Failure } from '../../protocol/errors.ts';
import { describeSize } from './limits.ts';

export type Bytes = AsyncIterable<Buffer>;

/** In chunks so small that what is parsed from one is garbage before the collector would have to move it. */
export const openFile = (path: string): Bytes => createReadStream(path, { highWaterMark: 128 * 1024 });

/** An error on either side comes out of the stream that is returned. */
export const through = (bytes: Bytes, transform: Duplex) => pipeline(bytes, transform, () => {});

/** UTF-8, unless a byte-order mark says otherwise. */
export const textOf = (bytes: Bytes): AsyncIterable<string> =>
  through(bytes, new DecodeStream({ defaultEncoding: 'utf-8', maxBytes: 3 }));

export const tooLarge = (name: string, limit: number) =>
  new BadInput(`${name} is larger than the limit of ${describeSize(limit)}. Check that it is the right file.`);

export async function* atMost(limit: number, name: string, bytes: Bytes): Bytes {
  let seen = 0;
  for await (const chunk of bytes) {
    if ((seen += chunk.length) > limit) throw tooLarge(name, limit);
    yield chunk;
  }
}

export async function wholeText(name: string, bytes: Bytes, limit: number): Promise<string> {
  let text = '';
  try {
    for await (const chunk of textOf(atMost(limit, name, bytes))) text += chunk;
  } catch (error) {
    throw unreadable(name, error);
  }
  return text;
}

/** The first chunks of a stream, at least `length` long in all if it has that much, and the stream from its start. */
export async function peek<Chunk extends Buffer | string>(stream: AsyncIterable<Chunk>, length: number) {
  const iterator = stream[Symbol.asyncIterator]();
  const head: Chunk[] = [];
  for (let seen = 0; seen < length;) {
    const next = await iterator.next();
    if (next.done) break;
    head.push(next.value);
    seen += next.value.length;
  }
  async function* whole(): AsyncIterable<Chunk> {
    yield* head;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return { head, whole: whole(), close: () => iterator.return?.() };
}

/** Puts an error of the file system or of gzip in the user's terms. Any other is a bug, and is left as it is. */
export function unreadable(name: string, error: unknown): unknown {
  if (error instanceof Failure || !(error instanceof Error)) return error;
  const { code, errno, syscall } = error as NodeJS.ErrnoException;
  if (code?.startsWith('Z_')) return damagedArchive(name, error);
  if (syscall === undefined) return error;
  return new BadInput(`Cannot read ${name}: ${getSystemErrorMap().get(errno ?? 0)?.[1] ?? code}. Check the path.`);
}

export const damagedArchive = (name: string, cause: Error) =>
  new BadInput(`${name}: the archive is cut short or damaged (${cause.message}). Copy or collect it again.`);
