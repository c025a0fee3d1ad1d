// A real Prometheus that scrapes one endpoint, and the dashboard's queries as Grafana would send them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHART } from '../../deploy/lab/chart.ts';
import { freePorts } from '../../deploy/lab/ports.ts';
import { program } from '../support/programs.ts';

export async function startPrometheus(scope, target) {
  const [port] = await freePorts(1);
  const config = {
    global: { scrape_interval: '250ms' },
    scrape_configs: [{ job_name: 'ebb', static_configs: [{ targets: [target] }] }],
  };
  const child = scope.daemon('prometheus', program('prometheus'), [
    `--config.file=${scope.write('prometheus.json', JSON.stringify(config))}`,
    `--storage.tsdb.path=${join(scope.folder, 'prometheus')}`,
    `--web.listen-address=127.0.0.1:${port}`,
  ]);
  /** The values of the answer's series; none while it is starting. */
  async function query(expression) {
    const body = new URLSearchParams({ query: expression });
    const response = await fetch(`http://127.0.0.1:${port}/api/v1/query`, { method: 'POST', body }).catch(() => {});
    if (!response || response.status === 503) return [];
    const { data, error } = await response.json();
    if (error) throw new Error(`${expression}: ${error}`);
    return data.result.map(({ value }) => Number(value[1]));
  }
  return { query, stop: () => scope.kill(child) };
}

/** Grafana's rate interval is a step and one scrape, so that no rise falls between two windows. */
const VARIABLES = {
  $cluster: '.+',
  $__range: '10m',
  $__interval: '2s',
  $__interval_ms: '2000',
  $__rate_interval: '2250ms',
};

export function dashboardQueries() {
  const { panels } = JSON.parse(readFileSync(join(CHART, 'monitoring/dashboard.json'), 'utf8'));
  return panels.flatMap(({ title, targets }) =>
    targets.map(({ expr }) => ({ title, query: expr.replace(/\$\w+/g, (name) => VARIABLES[name]) })),
  );
}
