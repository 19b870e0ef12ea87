apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../common/objects
patches:
  - target: {kind: Deployment, name: aws-load-balancer-controller}
    patch: |-
      - {op: copy, from: /spec/template/spec/containers/0, path: /spec/template/spec/containers/-}
      - {op: add, path: /spec/template/spec/containers/-1/name, value: lbdrift}
  - target: {kind: Deployment, name: aws-load-balancer-controller}
    path: patch.yaml
transformers:
  - ../common/container
replacements:
  - source: {kind: Deployment, name: aws-load-balancer-controller, fieldPath: spec.template.spec.serviceAccountName}
    targets:
      - select: {name: lbdrift-sidecar}
        reject: [{kind: ClusterRole}, {kind: Role}, {kind: Service}]
        fieldPaths: [subjects.0.name]
  - source: {kind: Deployment, name: aws-load-balancer-controller, fieldPath: metadata.namespace}
    targets:
      - select: {name: lbdrift-sidecar}
        reject: [{kind: ClusterRole}, {kind: Role}, {kind: Service}]
        fieldPaths: [subjects.0.namespace]
      - select: {name: lbdrift-sidecar, namespace: controller}
        fieldPaths: [metadata.namespace]
