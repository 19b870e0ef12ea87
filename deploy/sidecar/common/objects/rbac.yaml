# Each component puts its controller's ServiceAccount and namespace in place of "controller".
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lbdrift-sidecar
rules:
  - {apiGroups: [""], resources: [services], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [get, list, watch, create, patch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list]}
  # Argo CD and Flux. Their inline values may hold passwords; without these rules the rest works.
  - {apiGroups: [argoproj.io], resources: [applications], verbs: [get, list]}
  - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get, list]}
  - {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: [get, list]}
  # The operators that lbdrift knows. These are optional too.
  - {apiGroups: [awx.ansible.com], resources: [awxs], verbs: [get, list]}
  - {apiGroups: [elasticsearch.k8s.elastic.co], resources: [elasticsearches], verbs: [get, list]}
  - {apiGroups: [gateway.envoyproxy.io], resources: [envoyproxies], verbs: [get, list]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [gateways, gatewayclasses], verbs: [get, list]}
  - {apiGroups: [gateway.nginx.org], resources: [nginxproxies], verbs: [get, list]}
  - {apiGroups: [kafka.strimzi.io], resources: [kafkas, kafkanodepools], verbs: [get, list]}
  - {apiGroups: [kubeless.io], resources: [functions], verbs: [get, list]}
  - {apiGroups: [listeners.stackable.tech], resources: [listeners, listenerclasses], verbs: [get, list]}
  - {apiGroups: [postgresql.cnpg.io], resources: [clusters], verbs: [get, list]}
  - {apiGroups: [psmdb.percona.com], resources: [perconaservermongodbs], verbs: [get, list]}
  - {apiGroups: [pxc.percona.com], resources: [perconaxtradbclusters], verbs: [get, list]}
  - {apiGroups: [rabbitmq.com], resources: [rabbitmqclusters], verbs: [get, list]}
  - {apiGroups: [ray.io], resources: [rayclusters, rayservices], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lbdrift-sidecar
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lbdrift-sidecar}
subjects:
  - {kind: ServiceAccount, name: controller, namespace: controller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lbdrift-sidecar
  namespace: controller
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [lbdrift], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lbdrift-sidecar
  namespace: controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lbdrift-sidecar}
subjects:
  - {kind: ServiceAccount, name: controller, namespace: controller}
