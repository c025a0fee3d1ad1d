// Images are known by a hash of their name. A collision can only nudge a score.

/** FNV-1a, as a signed 32-bit integer. A node's names are taken as the kubelet reports them. */
export function imageId(name: string): number {
  let hash = 0x811c9dc5 | 0;
  for (let index = 0; index < name.length; index++) hash = Math.imul(hash ^ name.charCodeAt(index), 0x01000193);
  return hash;
}

/** The scheduler supplies a missing tag, but no registry: `nginx` does not match `docker.io/library/nginx:latest`. */
export const containerImageId = (image: string): number =>
  imageId(image.lastIndexOf(':') > image.lastIndexOf('/') ? image : `${image}:latest`);
