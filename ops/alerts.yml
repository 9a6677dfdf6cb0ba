# Written for one installation per Prometheus. Each `runbook` is a section of docs/runbook.md.
groups:
  - name: agent-reach
    rules:
      - alert: ReachCheckFailing
        # A process that is stopping is unready on purpose, for as long as its runs take to drain.
        expr: reach_check_up == 0 unless ignoring (check) reach_check_up{check="running"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A process cannot reach a server, or a tier is not ready.
          runbook: a-process-is-not-ready
      - alert: ReachTierMissing
        # The other rules are silent when nothing reports. Hosts are left out, since a pool may scale to zero.
        expr: absent(reach_check_up{check="gateway"}) or absent(reach_check_up{check="router"}) or absent(reach_check_up{check="tool-proxy"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No process of a tier is being scraped.
          runbook: a-tier-is-missing
      - alert: ReachNothingRouted
        expr: sum(rate(reach_events_received_total[5m])) > 0 unless sum(rate(reach_events_accepted_total[5m])) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Events arrive and no router takes them.
          runbook: the-backlog-grows
      - alert: ReachBacklogGrowing
        expr: max by (tier, agent) (reach_backlog) > 1000 and max by (tier, agent) (deriv(reach_backlog[10m])) >= 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A large backlog is not shrinking.
          runbook: the-backlog-grows
      - alert: ReachAgentAbsent
        expr: max by (agent) (reach_agent_held) > 0 and max by (agent) (reach_agent_hosts) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Work waits for an agent that has no host.
          runbook: an-agent-is-absent
      - alert: ReachAgentFailing
        expr: sum by (agent) (rate(reach_run_errors_total[5m])) / sum by (agent) (rate(reach_run_duration_seconds_count[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over a tenth of the executions of an agent fail.
          runbook: events-end-as-dead-letters
      - alert: ReachToolFailing
        expr: sum by (tool) (rate(reach_tool_call_errors_total[5m])) / sum by (tool) (rate(reach_tool_call_duration_seconds_count[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over a tenth of the calls to a tool fail.
          runbook: a-tool-is-down
      - alert: ReachToolDown
        expr: min by (tool) (avg_over_time(reach_tool_up[5m])) < 0.5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A breaker is open or a health probe fails.
          runbook: a-tool-is-down
      - alert: ReachDeadLetters
        expr: max by (status) (reach_dead_letters) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Events wait for an operator.
          runbook: events-end-as-dead-letters
