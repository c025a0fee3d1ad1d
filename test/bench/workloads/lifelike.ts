const managedFields = ['kube-controller-manager', 'kubelet'].map((manager) => ({
  manager,
  fieldsV1: Object.fromEntries(Array.from({ length: 50 }, (_, at) => [`f:field-${at}`, { '.': {}, 'f:value': {} }])),
}));

/** A real pod is some 5 KB, most of which ebb reads only to drop. */
export const lifelike = (object) =>
  object.kind === 'Pod' ? { ...object, metadata: { ...object.metadata, managedFields } } : object;
