import type { Api } from './api.ts';
import { Mirror } from './mirror.ts';
import { KARPENTER_KINDS, keyOf } from './objects.ts';
import type { KarpenterApi, KubeObject, Node, NodeClaim, Pod, Pool } from './objects.ts';

/** What the simulated machines, and whoever watches them, know of a cluster. */
export class World {
  readonly api: Api;
  readonly kinds: (typeof KARPENTER_KINDS)[KarpenterApi];
  readonly pools: Mirror<Pool>;
  readonly claims: Mirror<NodeClaim>;
  readonly nodes: Mirror<Node>;
  readonly pods: Mirror<Pod>;
  readonly #podsByNode = new Map<string, Map<string, Pod>>();

  constructor(api: Api, version: KarpenterApi = 'v1') {
    this.api = api;
    this.kinds = KARPENTER_KINDS[version];
    this.pools = new Mirror(api.kube, this.kinds.pool);
    this.claims = new Mirror(api.kube, this.kinds.claim);
    this.nodes = new Mirror(api.kube, 'Node');
    this.pods = new Mirror(api.kube, 'Pod');
    this.pods.listen(({ type, object, previous }) => {
      if (previous) this.#podsByNode.get(previous.spec.nodeName ?? '')?.delete(keyOf(previous));
      if (type === 'DELETED') return;
      const node = object.spec.nodeName ?? '';
      this.#podsByNode.set(node, (this.#podsByNode.get(node) ?? new Map<string, Pod>()).set(keyOf(object), object));
    });
  }

  get mirrors() {
    return { [this.kinds.pool]: this.pools, [this.kinds.claim]: this.claims, Node: this.nodes, Pod: this.pods };
  }

  get isCurrent(): boolean {
    return Object.values(this.mirrors).every(({ reflector }) => reflector.doubt === undefined);
  }

  async watch(signal: AbortSignal): Promise<void> {
    await Promise.all(Object.values(this.mirrors).map(({ reflector }) => reflector.run(signal)));
  }

  /** With an empty name, the pods that are not bound. */
  podsOn = (node: string) => [...(this.#podsByNode.get(node)?.values() ?? [])];

  nodeOf = (claim: NodeClaim) => this.nodes.get(claim.status?.nodeName ?? '');

  /** Whether its watch has reached this version of the object, or its kind is not watched. */
  hasSeen(object: KubeObject): boolean {
    const mirror = this.mirrors[object.kind];
    return !mirror || mirror.version >= Number(object.metadata.resourceVersion);
  }
}
