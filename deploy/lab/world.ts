import type { Api } from './api.ts';
import { Mirror } from './mirror.ts';
import { keyOf, type KubeObject, type Node, type NodeClaim, type NodePool, type Pod } from './objects.ts';

/** What the simulated machines, and whoever watches them, know of a cluster. */
export class World {
  readonly api: Api;
  readonly pools: Mirror<NodePool>;
  readonly claims: Mirror<NodeClaim>;
  readonly nodes: Mirror<Node>;
  readonly pods: Mirror<Pod>;
  readonly #podsByNode = new Map<string, Map<string, Pod>>();

  constructor(api: Api) {
    this.api = api;
    this.pools = new Mirror(api.kube, 'NodePool');
    this.claims = new Mirror(api.kube, 'NodeClaim');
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
    return { NodePool: this.pools, NodeClaim: this.claims, Node: this.nodes, Pod: this.pods };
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
    const mirror = this.mirrors[object.kind as keyof World['mirrors']];
    return !mirror || mirror.version >= Number(object.metadata.resourceVersion);
  }
}
