import { z } from 'zod';
import { Failure } from '../../protocol/errors.ts';

/** The body of a refusal. A proxy in the way may answer with anything else. */
export const Status = z.object({
  code: z.number().optional(),
  reason: z.string().default(''),
  message: z.string().default(''),
  details: z
    .object({
      retryAfterSeconds: z.number().optional(),
      causes: z.array(z.object({ reason: z.string().optional(), message: z.string().optional() })).optional(),
    })
    .optional(),
});
export type Status = z.infer<typeof Status>;

/** The API server answered, and refused. */
export class ApiError extends Failure {
  /** The HTTP status. */
  readonly status: number;
  /** Such as `AlreadyExists` or `Conflict`, which share a status. */
  readonly reason: string;
  /** An eviction that a PDB holds has the cause `DisruptionBudget`; a throttled one, also a 429, has none. */
  readonly causes: { reason?: string; message?: string }[];
  readonly retryAfterMs: number | undefined;

  constructor(status: number, message: string, { reason = '', details }: Partial<Status> = {}) {
    super(message);
    this.status = status;
    this.reason = reason;
    this.causes = details?.causes ?? [];
    this.retryAfterMs = details?.retryAfterSeconds === undefined ? undefined : details.retryAfterSeconds * 1000;
  }
}

/** No usable answer came, so a write may or may not have happened. */
export class Unreachable extends Failure {}

export const hasStatus = (error: unknown, ...statuses: number[]): error is ApiError =>
  error instanceof ApiError && statuses.includes(error.status);

/** For a read or a delete where the object's absence is an answer. */
export const unlessMissing = <T>(request: Promise<T>): Promise<T | undefined> =>
  request.catch((error: unknown) => {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  });

export function refusal(server: string, action: string, code: number, status: Partial<Status>): ApiError {
  const said = status.message || `HTTP status ${code}`;
  const advice: Record<number, string> = {
    401: `${server} did not accept the credentials. Log in again, or renew the token or certificate in the kubeconfig.`,
    403: `${server} forbids ebb to ${action}: ${said}. Grant that with a role binding, or choose another --context.`,
  };
  return new ApiError(code, advice[code] ?? `${server} refused to ${action}: ${said}`, status);
}

export function unreachable(server: string, error: unknown): Unreachable {
  const { code = '', message } = error as NodeJS.ErrnoException;
  const cause = message || code;
  return new Unreachable(
    /CERT|SIGNATURE|ISSUER/.test(code)
      ? `TLS with ${server} failed over a certificate (${cause}). Check the certificates and the server's name in the kubeconfig, or fetch a new one.`
      : `Cannot reach ${server} (${cause}). Check that the cluster is up and your network or VPN reaches it, or choose another --context.`,
    { cause: error },
  );
}
