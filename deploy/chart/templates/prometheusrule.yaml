{{- if .Values.prometheusRule.enabled }}
{{- $settings := .Values.prometheusRule }}
{{- $spec := .Files.Get "files/alerts.yaml" | fromYaml }}
{{- $unmatched := $settings.disabled }}
{{- range $group := $spec.groups }}
{{- $kept := list }}
{{- range $group.rules }}
{{- $unmatched = without $unmatched .alert }}
{{- if not (has .alert $settings.disabled) }}
{{- $_ := set . "labels" (merge (dict) $settings.alertLabels .labels) }}
{{- $page := trimPrefix "docs/" .annotations.runbook_url }}
{{- $_ := set .annotations "runbook_url" (printf "%s/%s" (trimSuffix "/" $settings.docsBaseUrl) $page) }}
{{- $kept = append $kept . }}
{{- end }}
{{- end }}
{{- $_ := set $group "rules" $kept }}
{{- end }}
{{- with $unmatched }}
{{- fail (printf "prometheusRule.disabled: there is no alert named %s" (join ", " .)) }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "lbdrift.fullname" . | quote }}
  namespace: {{ $settings.namespace | default .Release.Namespace | quote }}
  labels: {{- include "lbdrift.labels" (list . $settings.additionalLabels) | nindent 4 }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
