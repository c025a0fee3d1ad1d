// Images are known by a hash of their name. A collision can only nudge a score.
import { hashOf } from '../hash.ts';

/** A node's names are taken as the kubelet reports them. */
export const imageId = hashOf;

/** The scheduler supplies a missing tag, but no registry: `nginx` does not match `docker.io/library/nginx:latest`. */
export const containerImageId = (image: string): number =>
  imageId(image.lastIndexOf(':') > image.lastIndexOf('/') ? image : `${image}:latest`);
