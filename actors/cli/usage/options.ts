// The flags that commands share, and the parsers of their values.
import { InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../../protocol/duration.ts';
import type { Role } from '../../../protocol/events.ts';

export const ROLES: Role[] = ['ingest', 'selectors', 'executor', 'monitor'];

export const count = (most: number) => (text: string) => {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
};

function time(text: string): number {
  const day = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/.exec(text)?.[1];
  // Date.parse takes the 30th of February for a day in March.
  if (day && new Date(day).toJSON()?.startsWith(day) && !Number.isNaN(Date.parse(text))) return Date.parse(text);
  throw new InvalidArgumentError('Give a time with its zone, such as 2026-03-01T09:00:00Z.');
}

/** A time, or how long ago. Go's durations have no days, but people ask for them. */
export function since(text: string): number {
  if (/^\d{4}-/.test(text)) return time(text);
  const ms = /^\d+d$/.test(text) ? Number.parseInt(text) * 86_400_000 : parseDuration(text);
  if (ms !== undefined && ms >= 0) return Math.max(0, Date.now() - ms);
  throw new InvalidArgumentError('Give a duration such as 30m or 7d, or a time such as 2026-03-01T09:00:00Z.');
}

export function roles(text: string): Role[] {
  const names = text.split(',').map((name) => name.trim());
  if (names.every((name) => ROLES.includes(name as Role))) return ROLES.filter((role) => names.includes(role));
  throw new InvalidArgumentError(`Choose from ${ROLES.join(', ')}, separated by commas.`);
}

const repeated = (value: string, earlier: string[] = []) => [...new Set([...earlier, value])];

export const kubeconfig = new Option(
  '--kubeconfig <file>',
  'kubeconfig (default: $KUBECONFIG, ~/.kube/config, in-cluster)',
);
export const context = new Option('--context <name>', 'kubeconfig context (default: the current one)');
export const contexts = (help: string) => new Option('--context <name>', help).argParser(repeated);
export const cluster = new Option(
  '--cluster <name>',
  "the cluster's name in the configuration (default: its context's)",
);
export const clusters = [
  kubeconfig,
  contexts('kubeconfig context; repeat it for several clusters'),
  new Option('--all-contexts', 'every context of the kubeconfig').conflicts('context'),
  new Option('--kubeconfig-dir <folder>', 'a cluster for each kubeconfig in it, named after the file')
    .env('EBB_KUBECONFIG_DIR')
    .conflicts(['kubeconfig', 'context', 'allContexts']),
];
export const config = new Option('--config <file>', "ebb's YAML configuration").env('EBB_CONFIG');
export const catalog = new Option(
  '--catalog <file>',
  'instance types and prices, as a file or URL (default: built-in AWS)',
).env('EBB_CATALOG');
export const now = new Option('--now <time>', 'judge ages and schedules at this time').argParser(time);
export const workers = new Option('--workers <n>', 'simulation threads').argParser(count(256));
export const formats = (...names: string[]) =>
  new Option('-o, --output <format>', 'output format').choices(['text', ...names]).default('text');
export const output = formats('json', 'yaml');
export const detail = new Option('--detail', 'list every node and pod, not only the summary');
export const natsOptions = (help: string) => [
  new Option('--nats <url>', help).env('EBB_NATS'),
  new Option('--nats-creds <file>', 'NATS credentials, as a .creds file').env('EBB_NATS_CREDS'),
  new Option('--nats-ca <file>', "authority of the NATS server's certificate").env('EBB_NATS_CA'),
  new Option('--nats-cert <file>', 'client certificate for NATS').env('EBB_NATS_CERT'),
  new Option('--nats-key <file>', "that certificate's key").env('EBB_NATS_KEY'),
];
export const dryRun = (help: string) => new Option('--dry-run', help);
