import { dirname, resolve } from 'node:path';
import { Config, defaultConfig, partsOf } from '../../protocol/config.ts';
import { isActive } from '../../workers/rules/schedule.ts';
import { openFile, wholeText } from './bytes.ts';
import { isUrl } from './catalog.ts';
import { LIMITS } from './limits.ts';
import { badAt, startOf, type Place } from './place.ts';

/** The defaults if there is no file. */
export const loadConfig = async (path?: string): Promise<Config> =>
  path === undefined ? defaultConfig() : (await readConfig(path)).config;

/** A relative `catalog` is taken from the file's own folder. */
export async function readConfig(path: string): Promise<{ config: Config; placeOf: (keys: PropertyKey[]) => Place }> {
  const { parseYaml, placeOfKey } = await import('./yaml.ts');
  const start = startOf(path);
  const text = await wholeText(path, openFile(path), LIMITS.configBytes);
  const documents = parseYaml(text, start).filter((document) => document !== null);
  if (documents.length > 1) throw badAt(start, 'the file holds several YAML documents. Merge them into one');
  const placeOf = (keys: PropertyKey[]) => placeOfKey(text, start, keys);
  const bad = (keys: PropertyKey[], says: string) =>
    badAt(placeOf(keys), `${keys.length > 0 ? `"${keys.join('.')}"` : 'the file'} ${says}`);

  const { data: config, error } = Config.safeParse(documents[0]);
  if (error) {
    // A misspelt key also shows as a missing one, and is the more useful of the two.
    const issue = error.issues.find(({ code }) => code === 'unrecognized_keys') ?? error.issues[0]!;
    throw bad(issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0]!] : issue.path, issue.message);
  }
  const [schedule] = unreadableSchedules(config);
  if (schedule) throw bad(schedule, 'must be five cron fields, or a macro such as @daily');
  if (config.catalog !== undefined && !isUrl(config.catalog)) config.catalog = resolve(dirname(path), config.catalog);
  return { config, placeOf };
}

/** The path to each. One would freeze its pools without a word. */
function unreadableSchedules(config: Config): PropertyKey[][] {
  const lists = partsOf(config).flatMap(({ path, settings: { budgets, groups = [] } }) => [
    { path, budgets },
    ...groups.map((group, index) => ({ path: [...path, 'groups', index], budgets: group.budgets })),
  ]);
  return lists.flatMap(({ path, budgets }) =>
    (budgets ?? []).flatMap(({ schedule }, index) =>
      schedule !== undefined && isActive(schedule, 0, 0) === undefined ? [[...path, 'budgets', index, 'schedule']] : [],
    ),
  );
}
