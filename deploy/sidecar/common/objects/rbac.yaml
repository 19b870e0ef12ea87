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
