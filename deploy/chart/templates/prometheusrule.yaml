{{- if .Values.prometheusRule.enabled }}
{{- $settings := .Values.prometheusRule }}
{{- $spec := .Files.Get "files/alerts.yaml" | fromYaml }}
{{- $unmatched := $settings.disabled | default list }}
{{- /* An inventory is overdue nine minutes after its interval, whatever that is. */}}
{{- $start := toDate "2006" "2000" }}
{{- $interval := sub (mustDateModify (.Values.interval | default "1m") $start | unixEpoch) (unixEpoch $start) }}
{{- range $group := $spec.groups }}
{{- $kept := list }}
{{- range $group.rules }}
{{- $unmatched = without $unmatched .alert }}
{{- if not (has .alert $settings.disabled) }}
{{- $_ := set . "labels" (merge (dict) ($settings.alertLabels | default dict) .labels) }}
{{- if eq .alert "LbdriftStale" }}
{{- $_ := set . "expr" (replace "> 600" (printf "> %d" (add $interval 540)) .expr) }}
{{- end }}
{{- if regexMatch "^https?://" ($settings.docsBaseUrl | default "") }}
{{- $page := trimPrefix "docs/" .annotations.docs }}
{{- $_ := set .annotations "runbook_url" (printf "%s/%s" (trimSuffix "/" $settings.docsBaseUrl) $page) }}
{{- end }}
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
