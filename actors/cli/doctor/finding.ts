export type Check = 'access' | 'versions' | 'permissions' | 'fence' | 'activity' | 'prices' | 'nats';

/** A `failure` keeps ebb from working as asked. Anything but `ok` comes with its `fix`, unless its message has one. */
export type Finding = { check: Check; state: 'ok' | 'warning' | 'failure'; message: string; fix?: string };

export const findingsOf = (check: Check) => ({
  ok: (message: string): Finding => ({ check, state: 'ok', message }),
  warning: (message: string, fix: string): Finding => ({ check, state: 'warning', message, fix }),
  failure: (message: string, fix?: string): Finding => ({ check, state: 'failure', message, fix }),
});
