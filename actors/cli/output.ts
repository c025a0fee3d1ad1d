import type { OutputFlags } from './flags.ts';

/** Writes `data` for a program, or else what `forPeople` makes of it. */
export async function print({ output }: OutputFlags, data: object, forPeople: () => string): Promise<void> {
  const json = () => `${JSON.stringify(data, null, 2)}\n`;
  process.stdout.write(output === 'json' ? json() : output === 'yaml' ? await toYaml(data) : forPeople());
}

/** Waits for a slow reader, so that a long output is not held in memory. Ends the process once the reader has left. */
export async function write(text: string): Promise<void> {
  const error = await new Promise<NodeJS.ErrnoException | null | undefined>((done) => process.stdout.write(text, done));
  if (error?.code === 'EPIPE') process.exit(0);
}

export async function toYaml(data: unknown): Promise<string> {
  const { dump } = await import('js-yaml');
  return dump(data, { noRefs: true, skipInvalid: true, lineWidth: -1 });
}
