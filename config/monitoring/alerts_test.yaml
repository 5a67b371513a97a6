# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
- name: a standby takes over, and later there is no leader
  interval: 1m
  input_series:
  - {series: 'leader_election_master_status{name="fnpipe-controller", pod="a"}', values: 1x10 0x30}
  - {series: 'leader_election_master_status{name="fnpipe-controller", pod="b"}', values: 0x12 1x7 0x20}
  alert_rule_test:
  - {eval_time: 20m, alertname: FnpipeControllerDown}
  - eval_time: 30m
    alertname: FnpipeControllerDown
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations: {summary: "No replica of fnpipe's controller holds the lease, so nothing is reconciled."}
- name: one runner is enough
  interval: 1m
  input_series:
  - {series: 'up{job="fnpipe-runner", pod="a"}', values: 0x30}
  - {series: 'up{job="fnpipe-runner", pod="b"}', values: 1x10 0x20}
  alert_rule_test:
  - {eval_time: 10m, alertname: FnpipeRunnerDown}
  - eval_time: 20m
    alertname: FnpipeRunnerDown
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations: {summary: "No replica of fnpipe's runner answers, so only builtins run."}
- name: only a lasting failure counts
  interval: 1m
  input_series:
  - {series: 'fnpipe_xrs{kind="App", condition="Synced", status="False"}', values: 3x30}
  - {series: 'fnpipe_xrs{kind="App", condition="Synced", status="True"}', values: 9x30}
  - {series: 'fnpipe_xrs{kind="Cache", condition="Ready", status="False"}', values: 1x30}
  alert_rule_test:
  - {eval_time: 10m, alertname: FnpipeCompositesNotSynced}
  - eval_time: 20m
    alertname: FnpipeCompositesNotSynced
    exp_alerts:
    - exp_labels: {severity: warning, kind: App}
      exp_annotations: {summary: "3 of the kind App are not Synced."}
- name: a hold and a halt
  interval: 1m
  input_series:
  - {series: 'fnpipe_xr_held_resources{kind="App"}', values: 0x5 4x40}
  - {series: 'fnpipe_rollouts_halted{composition="apps"}', values: 0x5 1x40}
  - {series: 'fnpipe_rollouts_halted{composition="caches"}', values: 0x45}
  alert_rule_test:
  - {eval_time: 30m, alertname: FnpipeDeletionsHeld}
  - eval_time: 40m
    alertname: FnpipeDeletionsHeld
    exp_alerts:
    - exp_labels: {severity: warning, kind: App}
      exp_annotations: {summary: "The deletion of 4 resources of App waits for approval."}
  - eval_time: 15m
    alertname: FnpipeRolloutHalted
    exp_alerts:
    - exp_labels: {severity: warning, composition: apps}
      exp_annotations: {summary: "The rollout of the Composition apps has halted."}
- name: a burst of deletions
  interval: 1m
  input_series:
  - {series: 'fnpipe_xr_deletions_total{kind="App"}', values: 0x20 100x30}
  alert_rule_test:
  - eval_time: 22m
    alertname: FnpipeManyDeletions
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations: {summary: "fnpipe has deleted over 50 resources in ten minutes."}
  - {eval_time: 40m, alertname: FnpipeManyDeletions}
- name: Objects delete steadily, and then many
  interval: 1m
  input_series:
  - {series: 'fnpipe_object_deletions_total', values: 0+2x20 140x10}
  alert_rule_test:
  - {eval_time: 20m, alertname: FnpipeManyDeletions}
  - eval_time: 22m
    alertname: FnpipeManyDeletions
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations: {summary: "fnpipe has deleted over 50 resources in ten minutes."}
- name: workers and queues
  interval: 1m
  input_series:
  - {series: 'fnpipe_worker_restarts_total{job="fnpipe-controller", reason="crashed"}', values: 0+2x40}
  - {series: 'fnpipe_worker_restarts_total{job="fnpipe-runner", reason="crashed"}', values: 0x10 3x30}
  - {series: 'fnpipe_runner_calls_total{function="slow", outcome="overloaded"}', values: 0+5x40}
  - {series: 'fnpipe_runner_calls_total{function="quick", outcome="ok"}', values: 0+500x40}
  alert_rule_test:
  - eval_time: 35m
    alertname: FnpipeWorkersRestarting
    exp_alerts:
    - exp_labels: {severity: warning, job: fnpipe-controller, reason: crashed}
      exp_annotations: {summary: "The workers of fnpipe-controller keep being replaced (crashed)."}
  - eval_time: 20m
    alertname: FnpipeRunnerOverloaded
    exp_alerts:
    - exp_labels: {severity: warning, function: slow}
      exp_annotations: {summary: "The runner turns away calls of slow, whose queue is full."}
