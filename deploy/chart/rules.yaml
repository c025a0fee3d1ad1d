# What ebb's account may do. A test holds this equal to actors/kubernetes/rights.ts.

read:
  cluster:
    - apiGroups: ['']
      resources: [nodes, pods, namespaces, services, replicationcontrollers, persistentvolumes, persistentvolumeclaims]
      verbs: [list, watch]
    - { apiGroups: [apps], resources: [replicasets, statefulsets, daemonsets], verbs: [list, watch] }
    - { apiGroups: [batch], resources: [jobs], verbs: [list, watch] }
    - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch] }
    - { apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes], verbs: [list, watch] }
    - apiGroups: [karpenter.sh]
      resources: [nodepools, nodeclaims, nodeoverlays, provisioners, machines]
      verbs: [list, watch]
  own:
    - { apiGroups: [''], resources: [configmaps], resourceNames: [kube-ebb], verbs: [list, watch] }

act:
  cluster:
    - { apiGroups: [''], resources: [nodes], verbs: [get, patch] }
    - { apiGroups: [''], resources: [pods/eviction], verbs: [create] }
    - { apiGroups: [karpenter.sh], resources: [nodeclaims, machines], verbs: [get, create, patch, delete] }
    - { apiGroups: [karpenter.sh], resources: [nodepools], verbs: [get] }
    - { apiGroups: [karpenter.sh], resources: [provisioners], verbs: [get, patch] }
    - { apiGroups: [events.k8s.io], resources: [events], verbs: [create] }
  own:
    - { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [kube-ebb], verbs: [get, update, patch] }
    - { apiGroups: [''], resources: [configmaps], resourceNames: [kube-ebb], verbs: [get, patch] }
    # A role cannot grant `create` by name. The admission policy narrows these.
    - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
    - { apiGroups: [''], resources: [configmaps], verbs: [create] }

surge:
  - { apiGroups: [apps], resources: [deployments], verbs: [get] }
  - { apiGroups: [''], resources: [pods], verbs: [get, patch] }
