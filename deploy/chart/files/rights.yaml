# What the chart grants. docs/permissions.md says what each rule is for.
cluster:
  - {apiGroups: [""], resources: [services], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [get, list, watch, create, patch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list]}
argocd:
  - {apiGroups: [argoproj.io], resources: [applications], verbs: [get, list]}
flux:
  - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get, list]}
  - {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: [get, list]}
knownOperators:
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
lease:
  # RBAC cannot hold a create to one name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [lbdrift], verbs: [get, update]}
helm:
  - {apiGroups: [""], resources: [secrets], verbs: [get, list]}
