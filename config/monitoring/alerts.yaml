# A Prometheus rule file. The chart makes a PrometheusRule of it. docs/operating.md says what to do about each.
groups:
- name: fnpipe
  rules:
  - alert: FnpipeControllerDown
    expr: absent(leader_election_master_status{name="fnpipe-controller"} == 1)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica of fnpipe's controller holds the lease, so nothing is reconciled.
  - alert: FnpipeRunnerDown
    expr: absent(up{job="fnpipe-runner"} == 1)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica of fnpipe's runner answers, so only builtins run.
  - alert: FnpipeCompositesNotSynced
    expr: sum by (namespace, kind) (fnpipe_xrs{condition="Synced", status="False"}) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "{{ $value }} of the kind {{ $labels.kind }} are not Synced."
  - alert: FnpipeDeletionsHeld
    expr: sum by (namespace, kind) (fnpipe_xr_held_resources) > 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: "The deletion of {{ $value }} resources of {{ $labels.kind }} waits for approval."
  - alert: FnpipeRolloutHalted
    expr: max by (namespace, composition) (fnpipe_rollouts_halted) > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "The rollout of the Composition {{ $labels.composition }} has halted."
  - alert: FnpipeManyDeletions
    expr: >-
      sum by (namespace) (increase(fnpipe_xr_deletions_total[10m])) > 50
      or sum by (namespace) (increase(fnpipe_object_deletions_total[10m])) > 50
    labels: {severity: warning}
    annotations:
      summary: fnpipe has deleted over 50 resources in ten minutes.
  - alert: FnpipeWorkersRestarting
    expr: sum by (namespace, job, reason) (increase(fnpipe_worker_restarts_total{reason=~"out_of_memory|crashed"}[15m])) > 10
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "The workers of {{ $labels.job }} keep being replaced ({{ $labels.reason }})."
  - alert: FnpipeRunnerOverloaded
    expr: sum by (namespace, function) (rate(fnpipe_runner_calls_total{outcome="overloaded"}[5m])) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "The runner turns away calls of {{ $labels.function }}, whose queue is full."
