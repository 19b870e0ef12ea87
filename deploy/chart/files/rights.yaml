# What the chart grants. docs/permissions.md says what each rule is for.
cluster:
  - {apiGroups: [""], resources: [services], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [get, list, watch, create, patch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list]}
lease:
  # RBAC cannot hold a create to one name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [lbdrift], verbs: [get, update]}
helm:
  - {apiGroups: [""], resources: [secrets], verbs: [get, list]}
