{{- define "lbdrift.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "lbdrift.fullname" -}}
{{- $name := include "lbdrift.name" . }}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $joined | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* For objects outside the release's namespace, where two releases may meet. */}}
{{- define "lbdrift.globalName" -}}
{{ include "lbdrift.fullname" . }}:{{ .Release.Namespace }}
{{- end }}

{{- define "lbdrift.serviceAccountName" -}}
{{- if .Values.serviceAccount.create }}
{{- .Values.serviceAccount.name | default (include "lbdrift.fullname" .) }}
{{- else }}
{{- required "serviceAccount.name is needed when serviceAccount.create is false" .Values.serviceAccount.name }}
{{- end }}
{{- end }}

{{- define "lbdrift.selectorLabels" -}}
app.kubernetes.io/name: {{ include "lbdrift.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes a list: the chart's context, then any maps of further labels. No key comes out twice. */}}
{{- define "lbdrift.labels" -}}
{{- $top := first . }}
{{- $labels := include "lbdrift.selectorLabels" $top | fromYaml }}
{{- $usual := dict
      "app.kubernetes.io/version" $top.Chart.AppVersion
      "app.kubernetes.io/managed-by" $top.Release.Service
      "helm.sh/chart" (printf "%s-%s" $top.Chart.Name $top.Chart.Version | replace "+" "_") }}
{{- range concat (rest .) (list $top.Values.commonLabels $usual) }}
{{- $labels = merge $labels (. | default dict) }}
{{- end }}
{{- toYaml $labels }}
{{- end }}

{{- define "lbdrift.image" -}}
{{- with .Values.image }}
{{- if .digest }}{{ .repository }}@{{ .digest }}{{ else }}{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{/* The parts of files/rights.yaml that are on by default, and not switched off. With
--reuse-values, the values of an older release lack the switches. */}}
{{- define "lbdrift.defaultGrants" -}}
{{- range list "argocd" "flux" }}
{{- if dig . "enabled" true $.Values.intent }}
- {{ . }}
{{- end }}
{{- end }}
{{- if dig "owners" "knownOperators" true .Values.intent }}
- knownOperators
{{- end }}
{{- end }}

{{- define "lbdrift.args" -}}
{{- $v := .Values -}}
- run
- --leader-elect
- --listen=:{{ $v.service.port }}
{{- range $flag, $value := dict
      "cloud" $v.provider.name "cluster-name" $v.clusterName "region" $v.aws.region
      "subscription" $v.azure.subscription "resource-group" $v.azure.resourceGroup
      "grace" $v.grace "interval" $v.interval "details-interval" $v.detailsInterval
      "cloud-qps" $v.cloudQps "log-level" $v.logLevel "log-format" $v.logFormat }}
{{- if $value }}
- {{ printf "--%s=%v" $flag $value | quote }}
{{- end }}
{{- end }}
{{- if $v.cloudConfig.secretName }}
- {{ printf "--cloud-config=/etc/lbdrift/%s" $v.cloudConfig.key | quote }}
{{- end }}
{{- $sources := without (include "lbdrift.defaultGrants" . | fromYamlArray) "knownOperators" }}
{{- if or $v.intent.helm.namespaces $v.intent.helm.allNamespaces }}
{{- $sources = append $sources "helm" }}
{{- end }}
{{- if ne (join "," $sources) "argocd,flux" }}
- --intent={{ concat (list "owner" "last-applied") $sources | join "," }}
{{- end }}
{{- if $v.baseline }}
- --baseline=/etc/lbdrift-baseline/baseline.json
{{- end }}
{{- range $v.expect }}
- {{ printf "--expect=%s" . | quote }}
{{- end }}
{{- range $v.ignore }}
- {{ printf "--ignore=%s" . | quote }}
{{- end }}
{{- range $v.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{/* A role and its binding. Takes top, name, rules, and a namespace unless it is cluster-wide. */}}
{{- define "lbdrift.grant" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" .name "labels" (include "lbdrift.labels" (list .top) | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "lbdrift.serviceAccountName" .top | quote }}
    namespace: {{ quote .top.Release.Namespace }}
{{- end }}
