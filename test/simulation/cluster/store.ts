// The API server's storage. Objects are never changed in place, and a name is unique within its kind.
import { ApiError } from '../../../actors/kubernetes/errors.ts';
import { KINDS } from '../../../protocol/kubernetes/kinds.ts';

export const pluralOf = ({ kind }) => KINDS[kind]?.plural ?? `${kind.toLowerCase()}s`;

/** RFC 7386: lists are replaced whole. */
function merge(target, patch) {
  if (patch === null || typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const merged = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else if (value !== undefined) merged[key] = merge(merged[key], value);
  }
  return merged;
}

export class Store {
  version = 0;
  /** The call of ebb's that is being served, if any. */
  caller;
  readonly #tables = new Map();
  readonly #listeners = [];
  readonly #clock;

  constructor(clock) {
    this.#clock = clock;
  }

  /** `listener` is given `{ plural, before, after, caller }` just after each write. */
  listen = (listener) => this.#listeners.push(listener);
  all = (plural) => [...this.#table(plural).values()];
  find = (plural, name) => this.#table(plural).get(name);
  timestamp = () => new Date(this.#clock.now()).toISOString().replace(/\.\d+/, '');

  get(plural, name, { uid, resourceVersion } = {}) {
    const found = this.find(plural, name);
    if (!found) throw new ApiError(404, `${plural} "${name}" not found`);
    const { metadata } = found;
    if (
      (uid ?? metadata.uid) !== metadata.uid ||
      (resourceVersion ?? metadata.resourceVersion) !== metadata.resourceVersion
    )
      throw new ApiError(409, `${plural} "${name}" has been modified`);
    return found;
  }

  create(object) {
    const [plural, { name }] = [pluralOf(object), object.metadata];
    if (this.find(plural, name)) throw new ApiError(409, `${plural} "${name}" already exists`);
    const metadata = {
      uid: `uid-${name}-${this.version}`,
      creationTimestamp: this.timestamp(),
      generation: 1,
      ...object.metadata,
    };
    return this.#write(plural, undefined, { ...object, metadata });
  }

  replace(plural, object) {
    return this.#write(plural, this.get(plural, object.metadata.name, object.metadata), object);
  }

  patch(plural, name, patch) {
    const before = this.get(plural, name, patch.metadata);
    return this.#write(plural, before, merge(before, patch));
  }

  /** For a controller, which always has the latest version. */
  update = (object, patch) => this.patch(pluralOf(object), object.metadata.name, patch);

  /** An object with a finalizer, or a pod that has a kubelet, only begins to go. */
  delete(object) {
    if (!object.metadata.finalizers?.length && !object.spec?.nodeName) this.remove(object);
    else if (!object.metadata.deletionTimestamp)
      this.update(object, { metadata: { deletionTimestamp: this.timestamp() } });
  }

  remove(object) {
    this.#write(pluralOf(object), this.get(pluralOf(object), object.metadata.name), undefined);
  }

  #table(plural) {
    if (!this.#tables.has(plural)) this.#tables.set(plural, new Map());
    return this.#tables.get(plural);
  }

  #write(plural, before, object) {
    const resourceVersion = `${++this.version}`;
    const after = object && { ...object, metadata: { ...object.metadata, resourceVersion } };
    if (after) this.#table(plural).set(after.metadata.name, after);
    else this.#table(plural).delete(before.metadata.name);
    for (const listener of this.#listeners) listener({ plural, before, after, caller: this.caller });
    return after;
  }
}
