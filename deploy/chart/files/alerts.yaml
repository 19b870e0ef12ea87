# A plain Prometheus rule file; the chart wraps it in a PrometheusRule. See docs/alerts.md.
#
# Every replica is scraped, hence `max by`. `max_over_time` carries an alert across a restart or a
# change of leader. `cluster` keeps clusters apart where several share a Prometheus.
groups:
  - name: lbdrift.findings
    rules:
      - alert: LoadBalancerCriticalDrift
        expr: max by (cluster, namespace, service, check) (max_over_time(lbdrift_finding{severity="critical"}[3m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "Service {{ $labels.namespace }}/{{ $labels.service }} exposes or loses traffic: {{ $labels.check }}"
          description: "For the cause and the fix: kubectl -n {{ $labels.namespace }} describe service {{ $labels.service }}"
          runbook_url: "docs/checks.md#{{ $labels.check }}"

      - alert: LoadBalancerDrift
        expr: max by (cluster, namespace, service, check) (max_over_time(lbdrift_finding{severity!="critical"}[3m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Service {{ $labels.namespace }}/{{ $labels.service }} did not get what it asks for: {{ $labels.check }}"
          description: "For the cause and the fix: kubectl -n {{ $labels.namespace }} describe service {{ $labels.service }}"
          runbook_url: "docs/checks.md#{{ $labels.check }}"

      - alert: LoadBalancerBecamePublic
        expr: time() - max by (cluster, namespace, service) (max_over_time(lbdrift_became_public_timestamp_seconds[1h])) < 3600
        labels:
          severity: critical
        annotations:
          summary: "The internal load balancer of Service {{ $labels.namespace }}/{{ $labels.service }} became public"
          description: "This alert ends after an hour, whether or not it is still public. To see: kubectl -n {{ $labels.namespace }} describe service {{ $labels.service }}"
          runbook_url: "docs/checks.md#became-public"

      - alert: LoadBalancerOrphaned
        expr: max by (cluster, namespace, service, name) (max_over_time(lbdrift_orphan_info[3m])) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }} is still in the cloud, and no Service asks for it"
          description: "For its id and how to remove it: kubectl get events -A --field-selector reason=LoadBalancerOrphaned"
          runbook_url: "docs/checks.md#orphan"

  - name: lbdrift.blind
    rules:
      - alert: LbdriftAbsent
        expr: absent(lbdrift_leader == 1)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "No lbdrift is watching the load balancers"
          description: "It is not running, Prometheus does not scrape it, or no replica can take the Lease."
          runbook_url: "docs/troubleshooting.md#lbdrift-is-blind"

      # A new leader exports 0, so `for` is its time to finish the first inventory.
      - alert: LbdriftStale
        expr: time() - max by (cluster) (max_over_time(lbdrift_last_sweep_success_timestamp_seconds[3m])) > 600
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "lbdrift cannot list the cloud's load balancers"
          description: "New drift goes unseen, and old findings stay. Its log has the error."
          runbook_url: "docs/troubleshooting.md#lbdrift-is-blind"

      - alert: LbdriftKubernetesUnreachable
        expr: max by (cluster) (lbdrift_kubernetes_up) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "lbdrift cannot watch Services"
          description: "Changes to Services go unseen. Its log has the error."
          runbook_url: "docs/troubleshooting.md#lbdrift-is-blind"

      # Cloud actions hold a colon or a slash. Secrets, owners and Nodes are left out: those permissions
      # are optional.
      - alert: LbdriftDenied
        expr: max by (cluster, operation) (max_over_time(lbdrift_denied{operation=~".*[:/].*|(list|watch) services|[a-z]+ (events|namespaces|leases)"}[3m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "lbdrift lacks the permission {{ $labels.operation }}"
          description: "What depends on it is not checked or not reported until you grant it."
          runbook_url: "docs/troubleshooting.md#lbdrift-is-blind"

      # Long enough for a first background pass over a few thousand load balancers.
      - alert: LbdriftServicesUnknown
        expr: max by (cluster) (lbdrift_services{state="unknown"}) > 0
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: "lbdrift cannot judge {{ $value }} of the Services"
          description: "For which and why: lbdrift check -A"
          runbook_url: "docs/troubleshooting.md#lbdrift-is-blind"

      # The metric already allows for the grace period.
      - alert: LbdriftServicesOverdue
        expr: max by (cluster) (lbdrift_services_overdue) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} of the Services have been pending for long"
          description: "They keep changing, or edits come faster than --cloud-qps lets lbdrift read them. Its log names the one that has waited longest."
          runbook_url: "docs/troubleshooting.md#lbdrift-is-blind"
