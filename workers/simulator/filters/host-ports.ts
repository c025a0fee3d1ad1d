import type { HostPort, PodShape } from '../../../protocol/cluster/scheduling.ts';
import type { Rule, SimNode } from '../model.ts';

const EVERY_ADDRESS = '0.0.0.0';

const clash = (a: HostPort, b: HostPort) =>
  a.port === b.port && a.protocol === b.protocol && (a.ip === b.ip || a.ip === EVERY_ADDRESS || b.ip === EVERY_ADDRESS);

export function hostPortRules({ hostPorts }: PodShape): Rule[] {
  return hostPorts.map((port) => {
    const holder = (node: SimNode) =>
      node.pods.find(({ cls }) => cls.shape.hostPorts.some((other) => clash(port, other)));
    return {
      admits: (node) => !holder(node),
      refusal(node) {
        const object = holder(node)!.key;
        return { code: 'host-port', rule: `its host port ${port.port}/${port.protocol} is taken by ${object}`, object };
      },
    };
  });
}
