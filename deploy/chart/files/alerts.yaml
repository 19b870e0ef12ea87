# A plain Prometheus rule file; the chart wraps it in a PrometheusRule. See docs/alerts.md.
#
# Every replica is scraped, hence `max by`. `max_over_time` carries an alert across a restart or a
# change of leader. `cluster` keeps clusters apart where several share a Prometheus.
# `docs` names a page of the manual. The chart makes it a `runbook_url` once it has an address.
groups:
  - name: lbdrift.findings
    rules:
      - alert: LoadBalancerCriticalDrift
        expr: max by (cluster, namespace, service, check) (max_over_time(lbdrift_finding{severity="critical"}[3m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ with $labels.cluster }}{{ . }}: {{ end }}Service {{ $labels.namespace }}/{{ $labels.service }} exposes or loses traffic: {{ $labels.check }}"
          description: &finding |-
            {{- if eq $labels.check "missing" }}The Service has an address, but the cloud has no such load balancer.
            {{- else if eq $labels.check "not-provisioned" }}The Service has no address.
            {{- else if eq $labels.check "sync-failed" }}The controller keeps failing, so edits do not reach the cloud.
            {{- else if eq $labels.check "duplicate" }}More than one load balancer serves the Service.
            {{- else if eq $labels.check "type" }}The load balancer is of another type than was asked for.
            {{- else if eq $labels.check "exposure" }}The load balancer is public where internal was asked for, or the reverse.
            {{- else if eq $labels.check "address" }}The address or name in use is not the one that was asked for or published.
            {{- else if eq $labels.check "ip-family" }}The IP families differ from the request.
            {{- else if eq $labels.check "subnet" }}The load balancer is in other subnets than were asked for.
            {{- else if eq $labels.check "listeners" }}A port is absent, extra, or leads to the wrong place.
            {{- else if eq $labels.check "tls" }}TLS, a certificate or a TLS policy differs from the request.
            {{- else if eq $labels.check "target-type" }}The targets are instances where IPs were asked for, or the reverse.
            {{- else if eq $labels.check "proxy-protocol" }}The PROXY protocol is on where it should be off, or the reverse.
            {{- else if eq $labels.check "health-check" }}The health check differs from the request.
            {{- else if eq $labels.check "attributes" }}A setting such as a timeout or access logs differs from the request.
            {{- else if eq $labels.check "source-ranges" }}The firewall admits more or fewer clients than the Service allows.
            {{- else if eq $labels.check "security-groups" }}The attached security groups differ from the request.
            {{- else if eq $labels.check "tags" }}A requested tag is absent or has another value.
            {{- else if eq $labels.check "dns-label" }}The DNS label of the public IP differs from the request.
            {{- else if eq $labels.check "private-link" }}The Private Link Service is absent, was not asked for, or is set up differently.
            {{- else if eq $labels.check "annotation-invalid" }}An annotation has a key or a value that the controller does not accept.
            {{- else if eq $labels.check "annotation-ignored" }}An annotation has no effect with this controller or load balancer.
            {{- else if eq $labels.check "annotation-lost" }}An annotation that was declared for the Service never reached it.
            {{- else if eq $labels.check "policy" }}The load balancer is not what lbdrift/expect or --expect demands.
            {{- else if eq $labels.check "targets" }}The load balancer lacks the Nodes or Pods that it should send to.
            {{- else if eq $labels.check "target-health" }}Pods are ready, but no target passes the load balancer's health check.
            {{- else if eq $labels.check "network-path" }}A firewall or a route blocks clients or health checks.
            {{- else if eq $labels.check "dns" }}A host name of the Service does not lead to its load balancer.
            {{- end }} For the cause and the fix, run: lbdrift explain {{ $labels.namespace }}/{{ $labels.service }}
          docs: "docs/checks.md#{{ $labels.check }}"

      - alert: LoadBalancerDrift
        expr: max by (cluster, namespace, service, check) (max_over_time(lbdrift_finding{severity!="critical"}[3m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ with $labels.cluster }}{{ . }}: {{ end }}Service {{ $labels.namespace }}/{{ $labels.service }} did not get what it asks for: {{ $labels.check }}"
          description: *finding
          docs: "docs/checks.md#{{ $labels.check }}"

      - alert: LoadBalancerBecamePublic
        expr: time() - max by (cluster, namespace, service) (max_over_time(lbdrift_became_public_timestamp_seconds[1h])) < 3600
        labels:
          severity: critical
        annotations:
          summary: "{{ with $labels.cluster }}{{ . }}: {{ end }}The internal load balancer of Service {{ $labels.namespace }}/{{ $labels.service }} became public"
          description: "This alert ends after an hour, whether or not the load balancer is still public. To find out, run: lbdrift explain {{ $labels.namespace }}/{{ $labels.service }}"
          docs: "docs/checks.md#became-public"

      - alert: LoadBalancerOrphaned
        expr: max by (cluster, namespace, service, name) (max_over_time(lbdrift_orphan_info[3m])) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ with $labels.cluster }}{{ . }}: {{ end }}{{ $labels.name }} is still in the cloud, and no Service asks for it"
          description: "For its id and how to remove it, run: lbdrift check -A -o wide"
          docs: "docs/checks.md#orphan"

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
          docs: "docs/troubleshooting.md#lbdrift-is-blind"

      # A new leader exports 0, so `for` is its time to finish the first inventory.
      - alert: LbdriftStale
        expr: time() - max by (cluster) (max_over_time(lbdrift_last_sweep_success_timestamp_seconds[3m])) > 600
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ with $labels.cluster }}{{ . }}: {{ end }}lbdrift cannot list the cloud's load balancers"
          description: "lbdrift misses new differences, and cannot resolve old findings. Its log has the error."
          docs: "docs/troubleshooting.md#lbdrift-is-blind"

      - alert: LbdriftKubernetesUnreachable
        expr: max by (cluster) (lbdrift_kubernetes_up) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ with $labels.cluster }}{{ . }}: {{ end }}lbdrift cannot watch Services"
          description: "lbdrift misses changes to Services. Its log has the error."
          docs: "docs/troubleshooting.md#lbdrift-is-blind"

      # Cloud actions hold a colon or a slash. Secrets, owners and Nodes are left out: those permissions
      # are optional. So are the actions that only the traffic checks need, which an older policy lacks.
      - alert: LbdriftDenied
        expr: max by (cluster, operation) (max_over_time(lbdrift_denied{operation=~".*[:/].*|(list|watch) services|[a-z]+ (events|namespaces|leases)", operation!~".*:Describe(TargetHealth|InstanceHealth|Instances|NetworkInterfaces|RouteTables)|Microsoft.(Compute|Insights|Network/(virtualNetworks|routeTables))/.*"}[3m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ with $labels.cluster }}{{ . }}: {{ end }}lbdrift lacks the permission {{ $labels.operation }}"
          description: "Until you grant it, some checks are skipped or some findings are not reported."
          docs: "docs/troubleshooting.md#lbdrift-is-blind"

      # Long enough for a first background pass over a few thousand load balancers.
      - alert: LbdriftServicesUnknown
        expr: max by (cluster) (lbdrift_services{state="unknown"}) > 0
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: "{{ with $labels.cluster }}{{ . }}: {{ end }}lbdrift cannot compare {{ $value }} of the Services with their load balancers"
          description: "To see which Services and why, run: lbdrift check -A"
          docs: "docs/troubleshooting.md#lbdrift-is-blind"

      # The metric already allows for the grace period.
      - alert: LbdriftServicesOverdue
        expr: max by (cluster) (lbdrift_services_overdue) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ with $labels.cluster }}{{ . }}: {{ end }}{{ $value }} of the Services have been pending for too long"
          description: "They keep changing, or edits come faster than --cloud-qps lets lbdrift read them. Its log names the one that has waited longest."
          docs: "docs/troubleshooting.md#lbdrift-is-blind"
