import { Memory } from '../cluster/facts.ts';
import { EMPTY_MEMORY, type Change } from '../cluster/state.ts';
import { readJson } from '../kubernetes/config-map.ts';
import { keyOf, type KindName, KINDS, type Stripped } from '../kubernetes/kinds.ts';
import { parseObject } from '../kubernetes/parse.ts';
import { Pauses } from '../pause.ts';
import { reduceMachine, reduceProvisioner } from './karpenter-v1alpha5.ts';
import { reduceClaim, reduceOverlay, reducePool } from './karpenter.ts';
import { reduceNode } from './node.ts';
import { reducePod } from './pod.ts';
import { ShapeTable } from './shape-table.ts';
import { reduceAttachLimits, reduceStorageClass, reduceVolume, reduceVolumeClaim } from './storage.ts';
import { asWorkload, reduceNamespace, reducePdb, reduceService, reduceWorkload } from './workloads.ts';

const REDUCERS: { [Name in KindName]: (object: Stripped<Name>, shapes: ShapeTable) => Change['fact'] } = {
  Node: reduceNode,
  Pod: reducePod,
  Machine: reduceMachine,
  Provisioner: reduceProvisioner,
  NodeClaim: reduceClaim,
  NodePool: reducePool,
  NodeOverlay: reduceOverlay,
  PodDisruptionBudget: reducePdb,
  ReplicaSet: (object, shapes) => reduceWorkload('ReplicaSet', object, shapes),
  ReplicationController: (object, shapes) => reduceWorkload('ReplicationController', asWorkload(object), shapes),
  StatefulSet: (object, shapes) => reduceWorkload('StatefulSet', object, shapes),
  Job: (object, shapes) => reduceWorkload('Job', object, shapes),
  DaemonSet: (object, shapes) => reduceWorkload('DaemonSet', object, shapes),
  Service: reduceService,
  Namespace: reduceNamespace,
  PersistentVolumeClaim: reduceVolumeClaim,
  PersistentVolume: reduceVolume,
  StorageClass: reduceStorageClass,
  CSINode: reduceAttachLimits,
  ConfigMap: ({ data }) => {
    const memory = data?.memory ? readJson(Memory, data.memory) : undefined;
    return data?.pauses ? { ...(memory ?? EMPTY_MEMORY), pauses: readJson(Pauses, data.pauses) } : memory;
  },
};

/** Turns the objects of one cluster into facts. Pods that schedule alike come out sharing one shape. */
export class Reducer {
  readonly #shapes: ShapeTable;

  constructor(shapes = new ShapeTable()) {
    this.#shapes = shapes;
  }

  /** The change has no `fact` if the object no longer matters, as with a finished pod. Throws `InvalidObject`. */
  reduce<Name extends KindName>(kind: Name, raw: unknown): Change {
    const object = parseObject(kind, raw);
    const fact = REDUCERS[kind](object, this.#shapes);
    return { table: KINDS[kind].table, key: keyOf(kind, object.metadata), fact } as Change;
  }
}
