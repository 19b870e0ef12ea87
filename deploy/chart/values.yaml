# docs/install.md describes every value.

image:
  # No image is published. Push one to your registry as docs/install.md says, and name it here.
  repository: lbdrift
  tag: ""  # the chart's appVersion
  digest: ""  # sha256:..., used in place of the tag
  pullPolicy: IfNotPresent
imagePullSecrets: []

# If the cloud, the cluster's name, the region, the subscription or the resource group is left
# empty, lbdrift detects it.
provider:
  name: ""  # aws or azure
clusterName: ""
aws:
  region: ""
  roleArn: ""  # for IRSA; EKS Pod Identity needs no value
azure:
  subscription: ""
  resourceGroup: ""
  clientId: ""  # turns on workload identity
  tenantId: ""
# A Secret that holds the cloud controller's configuration: azure.json, or AWS's INI file.
cloudConfig:
  secretName: ""
  key: azure.json

# These set the flags of the same names. docs/configuration.md has their meanings and defaults.
grace: ""
interval: ""
detailsInterval: ""
cloudQps: null
logLevel: ""
logFormat: ""

expect: []  # such as "db/*:exposure=internal"
ignore: []  # such as "shop/*:tags"
# A report of `lbdrift check -A -o json`, whose findings are accepted: --set-file baseline=FILE
baseline: ""

# Where to look for annotations that never reached a Service. Each lets lbdrift read more objects.
intent:
  # Argo CD's Applications, and Flux's HelmReleases and Kustomizations. Their inline values may
  # hold passwords.
  argocd:
    enabled: true
  flux:
    enabled: true
  owners:
    knownOperators: true  # the resources of the operators in docs/declared-intent.md
    apiGroups: []  # the API groups of other operators, such as redis.example.com
  helm:
    # This lets lbdrift read every Secret in those namespaces, because RBAC cannot single out Helm's.
    namespaces: []
    allNamespaces: false

extraArgs: []
env: []
envFrom: []
extraVolumes: []
extraVolumeMounts: []

replicaCount: 1
resources:
  requests:
    cpu: 5m
    memory: 24Mi
  limits:
    memory: 256Mi

nameOverride: ""
fullnameOverride: ""
commonLabels: {}
deploymentAnnotations: {}
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
topologySpreadConstraints: []

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

livenessProbe:
  httpGet:
    path: /healthz
    port: http
  timeoutSeconds: 5
  periodSeconds: 20
readinessProbe:
  httpGet:
    path: /readyz
    port: http
  timeoutSeconds: 5
  periodSeconds: 5

serviceAccount:
  create: true
  name: ""
  labels: {}
  annotations: {}
rbac:
  create: true
  additionalPermissions: []

service:
  port: 9732
  annotations: {}

networkPolicy:
  enabled: false
  from: []  # who may read the metrics; empty means anyone
  egress: []  # empty means anywhere

serviceMonitor:
  enabled: false
  apiVersion: monitoring.coreos.com/v1  # azmonitoring.coreos.com/v1 for AKS's managed Prometheus
  namespace: ""
  additionalLabels: {}
  annotations: {}
  interval: ""
  scrapeTimeout: ""
  relabelings: []
  metricRelabelings: []

prometheusRule:
  enabled: false
  namespace: ""
  additionalLabels: {}
  alertLabels: {}  # added to every alert, for routing
  disabled: []  # names of alerts to leave out
  docsBaseUrl: ""  # the https:// URL of your copy of the docs folder, for each alert's runbook_url

grafanaDashboard:
  enabled: false
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}  # such as grafana_folder

# More objects to install. An entry that is text is rendered as a template.
extraObjects: []
