// What one `ebb run` tells Prometheus and the kubelet.
import { Gauge, Registry } from 'prom-client';
import type { Role } from '../../protocol/events.ts';
import type { Answers } from './endpoint.ts';
import { exportFleet, type FleetMetricsOptions } from './fleet.ts';

type Options = FleetMetricsOptions & { processes: ReadonlyMap<Role, { isUp: boolean }> };

export function answersOf(options: Options): Answers {
  const { bus, signal, processes } = options;
  const registry = new Registry();
  new Gauge({
    name: 'ebb_nats_connected',
    help: 'Whether this replica is connected to NATS.',
    registers: [registry],
    collect() {
      this.set(Number(bus.connected));
    },
  });
  new Gauge({
    name: 'ebb_process_up',
    help: "Whether this replica's process for a role is running.",
    labelNames: ['role'],
    registers: [registry],
    collect() {
      for (const [role, { isUp }] of processes) this.set({ role }, Number(isUp));
    },
  });
  // Other roles' credentials need not let them read the monitoring subjects.
  if (processes.has('monitor')) void exportFleet(registry, options);

  // A cluster's troubles are no reason: restarting or replacing this replica would not mend them.
  const unready = () => [
    ...(signal.aborted ? ['ebb is stopping'] : []),
    ...(bus.connected ? [] : ['NATS is unreachable']),
    ...[...processes].flatMap(([role, { isUp }]) => (isUp ? [] : `the ${role} process is not running`)),
  ];
  return { registry, unready };
}
