{{- $identityLabels := dict }}
{{- if or .Values.azure.clientId (hasKey (.Values.serviceAccount.annotations | default dict) "azure.workload.identity/client-id") }}
{{- $identityLabels = dict "azure.workload.identity/use" "true" }}
{{- end }}
{{- $volumes := .Values.extraVolumes | default list }}
{{- $mounts := .Values.extraVolumeMounts | default list }}
{{- with .Values.cloudConfig.secretName }}
{{- $volumes = append $volumes (dict "name" "cloud-config" "secret" (dict "secretName" .)) }}
{{- $mounts = append $mounts (dict "name" "cloud-config" "mountPath" "/etc/lbdrift" "readOnly" true) }}
{{- end }}
{{- $checksums := dict }}
{{- with .Values.baseline }}
{{- $volumes = append $volumes (dict "name" "baseline" "configMap" (dict "name" (printf "%s-baseline" (include "lbdrift.fullname" $)))) }}
{{- $mounts = append $mounts (dict "name" "baseline" "mountPath" "/etc/lbdrift-baseline" "readOnly" true) }}
{{- /* It is read once, at the start. */}}
{{- $checksums = dict "checksum/baseline" (sha256sum .) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "lbdrift.fullname" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "lbdrift.labels" (list .) | nindent 4 }}
  {{- with .Values.deploymentAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels: {{- include "lbdrift.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "lbdrift.labels" (list . .Values.podLabels $identityLabels) | nindent 8 }}
      {{- /* Identities are handed to a Pod when it is made, so a new one needs a new Pod. */}}
      {{- $identity := list .Values.aws.roleArn .Values.azure.clientId .Values.azure.tenantId .Values.serviceAccount.annotations }}
      annotations: {{- merge (dict "checksum/identity" (toJson $identity | sha256sum)) $checksums (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "lbdrift.serviceAccountName" . | quote }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      {{- range $field, $value := dict
            "securityContext" .Values.podSecurityContext "imagePullSecrets" .Values.imagePullSecrets
            "priorityClassName" .Values.priorityClassName "nodeSelector" .Values.nodeSelector
            "tolerations" .Values.tolerations "affinity" .Values.affinity
            "topologySpreadConstraints" .Values.topologySpreadConstraints "volumes" $volumes }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: lbdrift
          image: {{ include "lbdrift.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: {{- include "lbdrift.args" . | nindent 12 }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: POD_UID
              valueFrom: {fieldRef: {fieldPath: metadata.uid}}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: {{ .Values.service.port }}
          terminationMessagePolicy: FallbackToLogsOnError
          {{- range $field, $value := dict
                "envFrom" .Values.envFrom "securityContext" .Values.securityContext
                "resources" .Values.resources "volumeMounts" $mounts
                "livenessProbe" .Values.livenessProbe "readinessProbe" .Values.readinessProbe }}
          {{- if $value }}
          {{- dict $field $value | toYaml | nindent 10 }}
          {{- end }}
          {{- end }}
