// The clusters that a replica has credentials for, as its kubeconfigs now stand.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { BadInput, Failure } from '../../protocol/errors.ts';
import { MOST_CLUSTERS } from '../../protocol/presence.ts';
import { writtenCredentials } from './credentials.ts';
import { openKubeconfig, type Context } from './kubeconfig.ts';

const EXTENSION = /\.(ya?ml|json|conf|config|kubeconfig)$/i;
/** Dot files are the workings of a mounted Secret. The rest are what kubeconfigs refer to, and what editors leave. */
const NO_KUBECONFIG = /^[.#]|~$|\.(crt|key|pem|token|bak|tmp|swp|lock|md)$/i;

export type RosterChoice = {
  kubeconfig?: string;
  context?: string[];
  allContexts?: boolean;
  kubeconfigDir?: string;
  clusterName?: string;
  /** Lets in several names for one server. */
  twins?: boolean;
};

/** How to read each cluster's context, by the cluster's name. */
type Listing = Map<string, () => Context>;

export class Roster {
  contexts = new Map<string, Context>();
  /** The clusters, unless they may come and go. */
  readonly fixed?: string[];
  readonly #list: () => Listing;
  readonly #twins: boolean;
  #problems = new Set<string>();
  #missed = new Set<string>();

  /** Throws if the choice itself is wrong. In a changing roster, one bad entry does not keep out the others. */
  constructor(choice: RosterChoice) {
    const { kubeconfig, kubeconfigDir, allContexts } = choice;
    if (kubeconfigDir !== undefined) this.#list = folderOf(kubeconfigDir);
    else if (allContexts) this.#list = () => contextsOf(kubeconfig);
    else {
      // By name, so that a later `kubectl config use-context` cannot send ebb elsewhere.
      const chosen = chosenContexts(choice);
      this.fixed = [...chosen.keys()];
      this.#list = () => contextsOf(kubeconfig, chosen);
    }
    this.#twins = Boolean(this.fixed ?? choice.twins);
    for (const [name, read] of this.#list()) if (this.fixed) this.contexts.set(name, usable(read(), name));
  }

  /** Returns the problems that are new. A cluster whose kubeconfig is broken keeps the one that it had. */
  refresh(): string[] {
    const problems = new Set<string>();
    const attempt = <T>(read: () => T) => {
      try {
        return read();
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        return void problems.add(error.message);
      }
    };
    const listing = attempt(this.#list);
    if (listing) {
      // A file that is being replaced may be gone, or empty, for a moment.
      const missing = [...this.contexts.keys()].filter((name) => !listing.has(name));
      for (const name of missing) if (this.#missed.has(name)) this.contexts.delete(name);
      this.#missed = new Set(missing);
      const servers = new Map([...this.contexts.values()].map(({ name, cluster }) => [cluster.server, name]));
      for (const [name, read] of listing) attempt(() => this.#admit(name, read(), servers));
      if (listing.size === 0) problems.add('There is no cluster to serve yet. ebb keeps looking for kubeconfigs.');
    }
    const news = [...problems].filter((problem) => !this.#problems.has(problem));
    this.#problems = problems;
    return news;
  }

  #admit(name: string, context: Context, servers: Map<string, string>): void {
    const known = this.contexts.get(name);
    const twin = servers.get(context.cluster.server) ?? name;
    if (twin !== name && !this.#twins)
      throw new BadInput(`"${name}" is left out: it is the same cluster as "${twin}".`);
    if (!known && this.contexts.size >= MOST_CLUSTERS)
      throw new BadInput(`ebb serves ${MOST_CLUSTERS} clusters at most.`);
    if (!isDeepStrictEqual(known, { ...context, name })) this.contexts.set(name, usable(context, name));
    servers.set(context.cluster.server, name);
  }
}

function usable(context: Context, name: string): Context {
  writtenCredentials({ ...context, name });
  return { ...context, name };
}

/** Context names, by cluster name. */
function chosenContexts({ kubeconfig, context, clusterName }: RosterChoice): Map<string, string> {
  const { choose } = openKubeconfig(kubeconfig);
  const names = (context ?? [undefined]).map((name) => choose(name).name);
  if (clusterName && names.length > 1) throw new BadInput('--cluster-name names one cluster. Pass one --context.');
  return new Map(names.map((name) => [clusterName || name, name]));
}

function contextsOf(kubeconfig: string | undefined, chosen?: Map<string, string>): Listing {
  const { names, choose } = openKubeconfig(kubeconfig);
  const entries = chosen ? [...chosen] : names.map((name) => [name, name] as const);
  return new Map(entries.map(([cluster, context]) => [cluster, () => choose(context)]));
}

/** A file is parsed again only when it has changed. */
function folderOf(folder: string): () => Listing {
  let parsed = new Map<string, Context>();
  return () => {
    const earlier = parsed;
    const listing: Listing = new Map();
    parsed = new Map();
    for (const { file, name, version } of filesIn(folder)) {
      const read = () => {
        const context = earlier.get(version) ?? soleContextOf(file);
        parsed.set(version, context);
        return context;
      };
      if (!listing.has(name)) listing.set(name, read);
    }
    return listing;
  };
}

function soleContextOf(file: string): Context {
  const { names, choose } = openKubeconfig(file);
  return choose(names.length === 1 ? names[0] : undefined);
}

function filesIn(folder: string) {
  try {
    const entries = readdirSync(folder).filter((entry) => !NO_KUBECONFIG.test(entry));
    return entries.sort().flatMap((entry) => {
      const file = join(folder, entry);
      const found = statSync(file, { throwIfNoEntry: false });
      if (!found?.isFile()) return [];
      return { file, name: entry.replace(EXTENSION, ''), version: [file, found.ino, found.ctimeMs, found.size].join() };
    });
  } catch (error) {
    throw new BadInput(
      `Cannot read ${folder}: ${(error as Error).message}. Give --kubeconfig-dir a folder of kubeconfigs.`,
    );
  }
}
