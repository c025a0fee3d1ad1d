// The flags of each command, as `usage/` parses them.
import type { Role } from '../../protocol/events.ts';

export type ClusterFlags = { kubeconfig?: string; context?: string };
export type OutputFlags = { output: 'text' | 'json' | 'yaml' | 'html' };

type QuestionFlags = ClusterFlags &
  OutputFlags & {
    config?: string;
    cluster?: string;
    catalog?: string;
    /** Milliseconds since the epoch. */
    now?: number;
    workers?: number;
    detail?: boolean;
  };

export type PlanFlags = QuestionFlags & { waves?: number };
export type ExplainFlags = QuestionFlags & { all?: boolean };
export type ConfigFlags = ClusterFlags & OutputFlags & { config?: string; cluster?: string; schema?: boolean };
export type DumpFlags = ClusterFlags & { config?: string };
export type ReleaseFlags = ClusterFlags & { config?: string; dryRun?: boolean };
export type AdoptFlags = ReleaseFlags & OutputFlags & { yes?: boolean };

export type NatsFlags = { nats?: string; natsCreds?: string; natsCa?: string; natsCert?: string; natsKey?: string };

export const natsFiles = ({ natsCreds: creds, natsCa: ca, natsCert: cert, natsKey: key }: NatsFlags) => ({
  files: { creds, ca, cert, key },
});

export type ClustersFlags = {
  kubeconfig?: string;
  kubeconfigDir?: string;
  allContexts?: boolean;
  /** Absent for the current context. */
  context?: string[];
};

export type RunFlags = ClustersFlags &
  NatsFlags & {
    clusterName?: string;
    config?: string;
    catalog?: string;
    roles?: Role[];
    dryRun?: boolean;
    workers?: number;
    listen?: string;
    logLevel: string;
    logFormat?: 'text' | 'json';
  };

export type PauseFlags = ClustersFlags & NatsFlags & { config?: string; fleet?: boolean; message?: string };

export type DoctorFlags = ClusterFlags &
  OutputFlags &
  NatsFlags & { config?: string; cluster?: string; catalog?: string; as?: string; dryRun?: boolean };

export type TopFlags = NatsFlags & { context?: string[] };
export type StatusFlags = TopFlags & OutputFlags;
/** `since` is in milliseconds since the epoch. */
export type EventsFlags = StatusFlags & { since?: number; follow?: boolean; node?: string };
