import { spawnSync } from 'node:child_process';
import { dial } from '../../runtime/nats/dial.ts';
import { findNatsServer } from '../../runtime/private-nats.ts';
import { natsFiles, type NatsFlags } from '../flags.ts';
import { findingsOf, type Finding } from './finding.ts';

const { ok, warning, failure } = findingsOf('nats');

const TESTED = '2.9';
const ifOld = (version: string) =>
  version.localeCompare(TESTED, 'en', { numeric: true }) < 0
    ? [warning(`NATS ${version} is older than any that ebb is tested with`, `Upgrade to ${TESTED} or later.`)]
    : [];

export async function checkNats(flags: NatsFlags): Promise<Finding[]> {
  if (flags.nats === undefined) return checkProgram(findNatsServer());
  const nats = await dial({ url: flags.nats, ...natsFiles(flags) }, 'ebb-doctor');
  const [{ version, jetstream, auth_required: asks, tls_required: encrypts }, address] = [nats.info!, nats.getServer()];
  await nats.close();
  const isLocal = /^(localhost|127\.[\d.]+|\[::1\]):/.test(address);
  return [
    ok(`NATS ${version} at ${address} lets ebb in`),
    ...ifOld(version),
    ...(jetstream
      ? []
      : [warning('JetStream is off, so decisions are not kept for replay', 'Enable it on the server.')]),
    ...(asks
      ? []
      : [
          warning(
            'it asks for no credentials, so whoever reaches it can read and pause the fleet',
            'Give each role a user.',
          ),
        ]),
    ...(encrypts || isLocal
      ? []
      : [warning('it does not require TLS', 'Give the server a certificate, and use tls://.')]),
  ];
}

function checkProgram(program: string): Finding[] {
  const { stdout } = spawnSync(program, ['--version'], { encoding: 'utf8', timeout: 10_000 });
  const version = /v(\d+\.\d+\S*)/.exec(stdout ?? '')?.[1];
  if (!version) return [failure(`${program} does not run`, 'Install a working nats-server, or pass --nats URL.')];
  return [ok(`nats-server ${version} is at hand for a private server`), ...ifOld(version)];
}
