// The few names that generated objects draw on. With so few, rules meet each other often.
import { HOSTNAME, ZONE } from '../../protocol/names.ts';
import { DRIVER, ZONES } from '../support/objects.ts';

export const NAMESPACES = ['red', 'green', 'blue'];
export const NAMESPACE_LABELS = { team: ['x', 'y'] };
export const POD_LABELS = {
  app: ['web', 'db', 'cache'],
  tier: ['front', 'back'],
  revision: ['1', '2'],
  tenant: ['p', 'q'],
};
export const NODE_LABELS = {
  [ZONE]: ZONES,
  rack: ['r1', 'r2', 'r3', 'r4'],
  disk: ['ssd', 'hdd'],
  generation: ['3', '4', '10'],
};
export const TOPOLOGY_KEYS = [HOSTNAME, ZONE, 'rack'];
export const TAINT_KEYS = ['dedicated', 'flaky'];
export const EFFECTS = ['NoSchedule', 'NoExecute', 'PreferNoSchedule'];
export const DRIVERS = [DRIVER, 'ebs.csi.aws.com'];
export const STORAGE_CLASSES = ['fast', 'slow'];
export const GPU = 'example.com/gpu';
export const OVERHEAD = { cpu: '250m', memory: '120Mi' };
/** As a kubelet reports them, with their sizes in MiB. */
export const IMAGES = { 'app:1': 900, 'example.com:5000/big:latest': 2500, 'docker.io/library/small:2': 300 };
