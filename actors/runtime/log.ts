import { pino, type Logger } from 'pino';
import { printable } from '../cli/terminal.ts';

/** Log an error's message, never the error or a whole object: either may hold a credential or a pod's environment. */
export type Log = Logger;
export type LogOptions = { level: string; format: 'text' | 'json' };

export const silentLog: Log = pino({ level: 'silent' });

/** One line for each entry, on standard error. */
export function createLog({ level, format }: LogOptions): Log {
  const render = format === 'json' ? (line: string) => line : asText;
  return pino(
    { level, base: null, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (name) => ({ level: name }) } },
    { write: (line) => void process.stderr.write(render(line)) },
  );
}

const MOST_REFUSALS = 50;

/** Says once of each subject that NATS's permissions refuse it. */
export function warnOfRefusals(log: Log): (refusal: string) => void {
  const told = new Set<string>();
  return (refusal) => {
    if (told.has(refusal) || told.size >= MOST_REFUSALS) return;
    told.add(refusal);
    log.warn(`NATS refused a ${refusal}. Check this user's permissions against its --roles and --cluster-name.`);
  };
}

function asText(line: string): string {
  const { time, level, role, cluster, msg, ...fields } = JSON.parse(line) as Record<string, string | undefined>;
  const details = Object.entries(fields).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  const words = [time?.slice(11, 19), level?.padEnd(5), cluster && `[${cluster}]`, role && `${role}:`, msg, ...details];
  return `${printable(words.filter(Boolean).join(' '))}\n`;
}
