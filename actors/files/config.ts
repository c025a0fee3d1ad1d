import { dirname, resolve } from 'node:path';
import { Config, defaultConfig } from '../../protocol/config.ts';
import { openFile, wholeText } from './bytes.ts';
import { isUrl } from './catalog.ts';
import { LIMITS } from './limits.ts';
import { badAt, startOf } from './place.ts';

/** The defaults if there is no file. A relative `catalog` is taken from the file's own folder. */
export async function loadConfig(path?: string): Promise<Config> {
  if (path === undefined) return defaultConfig();
  const { parseYaml, placeOfKey } = await import('./yaml.ts');
  const start = startOf(path);
  const text = await wholeText(path, openFile(path), LIMITS.configBytes);
  const documents = parseYaml(text, start).filter((document) => document !== null);
  if (documents.length > 1) throw badAt(start, 'the file holds several YAML documents. Merge them into one');

  const { data: config, error } = Config.safeParse(documents[0]);
  if (error) {
    // A misspelt key also shows as a missing one, and is the more useful of the two.
    const issue = error.issues.find(({ code }) => code === 'unrecognized_keys') ?? error.issues[0]!;
    const keys = issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0]!] : issue.path;
    throw badAt(
      placeOfKey(text, start, keys),
      `${keys.length > 0 ? `"${keys.join('.')}"` : 'the file'} ${issue.message}`,
    );
  }
  if (config.catalog === undefined || isUrl(config.catalog)) return config;
  return { ...config, catalog: resolve(dirname(path), config.catalog) };
}
