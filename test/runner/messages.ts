export type Outcome = 'passed' | 'failed' | 'skipped';

/** What the process that runs a test file tells the runner. */
export type Message =
  | { type: 'declared'; id: number; name: string }
  | { type: 'running'; name: string }
  /** With no `id`, it is about the file or a hook. */
  | { type: 'ended'; id?: number; name: string; outcome: Outcome; detail?: string }
  | { type: 'finished' };
