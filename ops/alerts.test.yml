rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'reach_check_up{check="bus"}', values: 0+0x30 }
      - { series: 'reach_check_up{check="ledger"}', values: 1+0x30 }
      - { series: 'reach_check_up{check="running",instance="draining"}', values: 0+0x30 }
      - { series: 'reach_check_up{check="executor-host",instance="draining"}', values: 0+0x30 }
    alert_rule_test:
      - { alertname: ReachCheckFailing, eval_time: 1m, exp_alerts: [] }
      - alertname: ReachCheckFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, check: bus }
            exp_annotations:
              summary: A process cannot reach a server, or a tier is not ready.
              runbook: a-process-is-not-ready
  - interval: 1m
    input_series:
      - { series: 'reach_check_up{check="gateway"}', values: 1+0x30 }
      - { series: 'reach_check_up{check="router"}', values: 1+0x30 }
      - { series: 'reach_check_up{check="tool-proxy"}', values: 1+0x5 }
    alert_rule_test:
      - { alertname: ReachTierMissing, eval_time: 5m, exp_alerts: [] }
      - alertname: ReachTierMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, check: tool-proxy }
            exp_annotations:
              summary: No process of a tier is being scraped.
              runbook: a-tier-is-missing
  - interval: 1m
    input_series:
      - { series: 'reach_events_received_total', values: 0+10x30 }
    alert_rule_test:
      - { alertname: ReachNothingRouted, eval_time: 1m, exp_alerts: [] }
      - alertname: ReachNothingRouted
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Events arrive and no router takes them.
              runbook: the-backlog-grows
  - interval: 1m
    input_series:
      - { series: 'reach_backlog{tier="executor-host",agent="a"}', values: 2000+10x30 }
      - { series: 'reach_backlog{tier="router"}', values: 9000-100x30 }
    alert_rule_test:
      - { alertname: ReachBacklogGrowing, eval_time: 1m, exp_alerts: [] }
      - alertname: ReachBacklogGrowing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, tier: executor-host, agent: a }
            exp_annotations:
              summary: A large backlog is not shrinking.
              runbook: the-backlog-grows
  - interval: 1m
    input_series:
      - { series: 'reach_agent_held{agent="a"}', values: 5+0x30 }
      - { series: 'reach_agent_hosts{agent="a"}', values: 0+0x30 }
      - { series: 'reach_agent_held{agent="b"}', values: 5+0x30 }
      - { series: 'reach_agent_hosts{agent="b"}', values: 1+0x30 }
    alert_rule_test:
      - { alertname: ReachAgentAbsent, eval_time: 1m, exp_alerts: [] }
      - alertname: ReachAgentAbsent
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, agent: a }
            exp_annotations:
              summary: Work waits for an agent that has no host.
              runbook: an-agent-is-absent
  - interval: 1m
    input_series:
      - { series: 'reach_run_errors_total{agent="a"}', values: 0+5x30 }
      - { series: 'reach_run_duration_seconds_count{agent="a"}', values: 0+10x30 }
      - { series: 'reach_run_errors_total{agent="b"}', values: 0+1x30 }
      - { series: 'reach_run_duration_seconds_count{agent="b"}', values: 0+100x30 }
    alert_rule_test:
      - { alertname: ReachAgentFailing, eval_time: 1m, exp_alerts: [] }
      - alertname: ReachAgentFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, agent: a }
            exp_annotations:
              summary: Over a tenth of the executions of an agent fail.
              runbook: events-end-as-dead-letters
  - interval: 1m
    input_series:
      - { series: 'reach_tool_call_errors_total{tool="t"}', values: 0+5x30 }
      - { series: 'reach_tool_call_duration_seconds_count{tool="t"}', values: 0+10x30 }
    alert_rule_test:
      - { alertname: ReachToolFailing, eval_time: 1m, exp_alerts: [] }
      - alertname: ReachToolFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, tool: t }
            exp_annotations:
              summary: Over a tenth of the calls to a tool fail.
              runbook: a-tool-is-down
  - interval: 1m
    input_series:
      - { series: 'reach_tool_up{tool="t"}', values: 0+0x30 }
      - { series: 'reach_tool_up{tool="u"}', values: 1+0x30 }
    alert_rule_test:
      - { alertname: ReachToolDown, eval_time: 1m, exp_alerts: [] }
      - alertname: ReachToolDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, tool: t }
            exp_annotations:
              summary: A breaker is open or a health probe fails.
              runbook: a-tool-is-down
  - interval: 1m
    input_series:
      - { series: 'reach_dead_letters{status="manual"}', values: 1+0x30 }
      - { series: 'reach_dead_letters{status="dead"}', values: 0+0x30 }
    alert_rule_test:
      - { alertname: ReachDeadLetters, eval_time: 1m, exp_alerts: [] }
      - alertname: ReachDeadLetters
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, status: manual }
            exp_annotations:
              summary: Events wait for an operator.
              runbook: events-end-as-dead-letters
