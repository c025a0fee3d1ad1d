import { KINDS, type Kind, type Metadata } from '../objects.ts';

/** Fixed, so that one seed always gives the same bytes. */
export const BORN = '2025-01-01T00:00:00Z';

/** An object with nothing but its identity. */
export const blank = (kind: Kind, metadata: Metadata) => ({
  apiVersion: KINDS[kind].apiVersion,
  kind,
  metadata: { uid: `${kind}-${metadata.name}`, creationTimestamp: BORN, ...metadata },
});
