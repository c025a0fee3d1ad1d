import { basename } from 'node:path';
import { Readable } from 'node:stream';
import type { Catalog } from '../../protocol/cluster/prices.ts';
import { BadInput, Failure } from '../../protocol/errors.ts';
import { openFile, wholeText } from './bytes.ts';
import { parseJson } from './json.ts';
import { LIMITS } from './limits.ts';
import { startOf } from './place.ts';

const FETCH_TIMEOUT_MS = 30_000;

export const isUrl = (pathOrUrl: string) => /^https?:\/\//i.test(pathOrUrl);

/** The built-in prices if none are named. The format is told from the content. */
export async function loadCatalog(pathOrUrl?: string): Promise<Catalog> {
  if (pathOrUrl === undefined) return (await import('../../protocol/prices/aws.ts')).awsCatalog();
  if (isUrl(pathOrUrl)) {
    const { name, text } = await download(pathOrUrl);
    const prices = await parse(name, text);
    return { source: name, builtIn: false, ...prices, date: prices.date ?? new Date().toISOString().slice(0, 10) };
  }
  const text = await wholeText(pathOrUrl, openFile(pathOrUrl), LIMITS.catalogBytes);
  return { source: basename(pathOrUrl), builtIn: false, ...(await parse(pathOrUrl, text)) };
}

async function parse(name: string, text: string): Promise<Omit<Catalog, 'source' | 'builtIn'>> {
  if (text.includes('\0')) {
    throw new BadInput(
      `${name} is not a text file. If it is a spreadsheet, save it as CSV; if it is packed, unpack it.`,
    );
  }
  if (/^\s*[[{]/.test(text)) {
    const types = (await import('../../protocol/prices/kwok.ts')).parseKwok(name, parseJson(text, startOf(name)));
    return { region: null, date: null, types };
  }
  if (/^(# (HELP|TYPE) |karpenter_\w+\{)/m.test(text)) {
    return (await import('../../protocol/prices/metrics.ts')).parseMetrics(name, text);
  }
  return (await import('../../protocol/prices/csv.ts')).parsePriceList(name, text);
}

async function download(address: string): Promise<{ name: string; text: string }> {
  const url = URL.parse(address);
  if (!url) throw new BadInput('The catalog is not a valid URL. Write it as http://HOST:8080/metrics.');
  // The name is shown and published, and the rest of a URL can hold a token.
  const name = url.origin + url.pathname;
  if (url.username || url.password)
    throw new BadInput(`${name}: a URL with a password is not read. Save it to a file.`);
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
    if (!response.ok || !response.body) throw new Error(`it answered with status ${response.status}`);
    return { name, text: await wholeText(name, Readable.from(response.body), LIMITS.catalogBytes) };
  } catch (error) {
    if (error instanceof Failure || !(error instanceof Error)) throw error;
    const cause = error.cause instanceof Error && error.cause.message ? error.cause.message : error.message;
    throw new Failure(`Cannot fetch prices from ${name}: ${cause}. Check the address, or save the prices to a file.`);
  }
}
