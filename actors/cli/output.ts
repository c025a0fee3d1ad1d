import type { OutputFlags } from './flags.ts';

/** Writes `data` for a program, or else what `forPeople` makes of it. */
export async function print({ output }: OutputFlags, data: object, forPeople: () => string): Promise<void> {
  const json = () => `${JSON.stringify(data, null, 2)}\n`;
  process.stdout.write(output === 'json' ? json() : output === 'yaml' ? await toYaml(data) : forPeople());
}

export async function toYaml(data: unknown): Promise<string> {
  const { dump } = await import('js-yaml');
  return dump(data, { noRefs: true, skipInvalid: true, lineWidth: -1 });
}
