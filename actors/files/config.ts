import { dirname, resolve } from 'node:path';
import { Config, defaultConfig } from '../../protocol/config.ts';
import { isActive } from '../../workers/rules/schedule.ts';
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
  checkSchedules(config, (keys, says) => badAt(placeOfKey(text, start, keys), `"${keys.join('.')}" ${says}`));
  if (config.catalog === undefined || isUrl(config.catalog)) return config;
  return { ...config, catalog: resolve(dirname(path), config.catalog) };
}

/** A schedule that cannot be read would freeze its pools without a word. */
function checkSchedules(config: Config, bad: (keys: PropertyKey[], says: string) => Error): void {
  const lists = [
    { path: ['budgets'], budgets: config.budgets },
    ...(config.groups ?? []).map(({ budgets }, index) => ({ path: ['groups', index, 'budgets'], budgets })),
  ];
  for (const { path, budgets = [] } of lists) {
    for (const [index, { schedule }] of budgets.entries()) {
      if (schedule !== undefined && isActive(schedule, 0, 0) === undefined)
        throw bad([...path, index, 'schedule'], 'must be five cron fields, or a macro such as @daily');
    }
  }
}
