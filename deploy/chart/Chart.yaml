apiVersion: v2
name: kube-ebb
description: Removes expired, drifted, empty and underused Kubernetes nodes, without hurting workloads.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.22.0-0'
keywords: [karpenter, consolidation, cost]
