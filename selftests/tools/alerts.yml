# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# For "promtool test rules". Each alert fires for the host "bad", and not for those beside it.
rule_files: [../../dist/powercc-alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - { series: 'powercc_module_loaded{instance="bad"}', values: 1+0x4 0+0x30 }
      - { series: 'powercc_module_loaded{instance="good"}', values: 1+0x35 }
      - { series: 'powercc_module_loaded{instance="subnet-manager"}', values: 0+0x35 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="PowerccModuleUnloaded", instance="bad"}', value: 1 }

  - interval: 1m
    input_series:
      - { series: 'powercc_delivered_bytes_total{instance="bad", device="rxe0"}', values: 0+1e9x30 }
      - { series: 'powercc_retransmitted_bytes_total{instance="bad", device="rxe0"}', values: 0+6e7x30 }
      - { series: 'powercc_delivered_bytes_total{instance="good", device="rxe0"}', values: 0+1e9x30 }
      - { series: 'powercc_retransmitted_bytes_total{instance="good", device="rxe0"}', values: 0+4e7x30 }
      - { series: 'powercc_delivered_bytes_total{instance="idle", device="rxe0"}', values: 0+1000x30 }
      - { series: 'powercc_retransmitted_bytes_total{instance="idle", device="rxe0"}', values: 0+1000x30 }
    alert_rule_test:
      - alertname: PowerccHeavyRetransmission
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, instance: bad, device: rxe0 }
            exp_annotations:
              summary: rxe0 on bad retransmits over 5% of its goodput
              description: Run "powercc doctor" there. It names the QPs and a remedy.

  - interval: 1m
    input_series:
      - { series: 'powercc_rewinds_total{instance="bad"}', values: 0+5x30 }
      - { series: 'powercc_delivered_bytes_total{instance="bad"}', values: 7+0x30 }
      - { series: 'powercc_rewinds_total{instance="good"}', values: 0+5x30 }
      - { series: 'powercc_delivered_bytes_total{instance="good"}', values: 7+1000x30 }
      - { series: 'powercc_rewinds_total{instance="idle"}', values: 5+0x30 }
      - { series: 'powercc_delivered_bytes_total{instance="idle"}', values: 7+0x30 }
      - { series: 'powercc_transmit_errors_total{instance="bad"}', values: 0+5x30 }
      - { series: 'powercc_transmit_errors_total{instance="once"}', values: 0+0x25 9+0x5 }
      - { series: 'powercc_rtt_seconds_bucket{instance="bad", le="0.016777216"}', values: 0+10x30 }
      - { series: 'powercc_rtt_seconds_bucket{instance="bad", le="0.033554432"}', values: 0+100x30 }
      - { series: 'powercc_rtt_seconds_bucket{instance="bad", le="+Inf"}', values: 0+100x30 }
      - { series: 'powercc_rtt_seconds_bucket{instance="good", le="0.016777216"}', values: 0+90x30 }
      - { series: 'powercc_rtt_seconds_bucket{instance="good", le="0.033554432"}', values: 0+100x30 }
      - { series: 'powercc_rtt_seconds_bucket{instance="good", le="+Inf"}', values: 0+100x30 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="PowerccNoProgress", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccTransmitErrors", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccHighRtt", instance="bad"}', value: 1 }

  - interval: 1m
    input_series:
      - { series: 'powercc_setting_observe_only{instance="bad"}', values: 1+0x1500 }
      - { series: 'powercc_delivered_bytes_total{instance="bad"}', values: 0+1000x1500 }
      - { series: 'powercc_setting_observe_only{instance="good"}', values: 1+0x600 0+0x900 }
      - { series: 'powercc_delivered_bytes_total{instance="good"}', values: 0+1000x1500 }
      - { series: 'powercc_setting_observe_only{instance="idle"}', values: 1+0x1500 }
      - { series: 'powercc_delivered_bytes_total{instance="idle"}', values: 0+0x1500 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 25h
        exp_samples:
          - { labels: '{alertname="PowerccOnlyObserving", instance="bad"}', value: 1 }

  - interval: 1m
    input_series:
      - { series: 'powercc_fabric_stale{instance="bad"}', values: 1+0x30 }
      - { series: 'powercc_fabric_stale{instance="good"}', values: 0+0x30 }
      - { series: 'powercc_fabric_unreadable_files{instance="unreadable"}', values: 1+0x30 }
      - { series: 'powercc_fabric_config_error{instance="bad"}', values: 1+0x30 }
      - { series: 'powercc_fabric_config_error{instance="good"}', values: 0+0x30 }
      - { series: 'powercc_fabric_ports{instance="bad", state="failing"}', values: 2+0x30 }
      - { series: 'powercc_fabric_ports{instance="good", state="failing"}', values: 0+0x30 }
      - { series: 'powercc_fabric_ports{instance="good", state="in sync"}', values: 9+0x30 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="PowerccFabricStatusStale", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccFabricStatusStale", instance="unreadable"}', value: 1 }
          - { labels: '{alertname="PowerccFabricConfigError", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccFabricPortsFailing", instance="bad"}', value: 1 }

  - interval: 1m
    input_series:
      - { series: 'powercc_fabric_master{instance="master", state="active", master="1"}', values: 1+0x1500 }
      - { series: 'powercc_fabric_master{instance="good", state="standby", master="1"}', values: 1+0x1500 }
      - { series: 'powercc_fabric_master{instance="bad", state="standby", master="2"}', values: 1+0x1500 }
      - { series: 'powercc_fabric_state{instance="good", sm="3", state="standby"}', values: 1+0x1500 }
      - { series: 'powercc_fabric_ports{instance="good", sm="3", state="failing"}', values: 1+0x1500 }
      - { series: 'powercc_fabric_differing_ports{instance="bad"}', values: 4+0x1500 }
      - { series: 'powercc_fabric_differing_ports{instance="good"}', values: 0+0x1480 4+0x20 }
      - { series: 'powercc_fabric_kept_ports{instance="bad"}', values: 4+0x1500 }
      - { series: 'powercc_fabric_kept_ports{instance="good"}', values: 0+0x1500 }
      - { series: 'powercc_fabric_staged_ports{instance="bad"}', values: 4+0x1500 }
      - { series: 'powercc_fabric_staged_ports{instance="good"}', values: 0+0x1000 4+0x500 }
      - { series: 'powercc_fabric_dry_run_ports{instance="bad"}', values: 4+0x1500 }
      - { series: 'powercc_fabric_dry_run_ports{instance="good"}', values: 0+0x1000 4+0x500 }
      - { series: 'powercc_fabric_config_edited{instance="bad"}', values: 1+0x1500 }
      - { series: 'powercc_fabric_config_edited{instance="good"}', values: 0+0x1480 1+0x20 }
      - { series: 'powercc_fabric_other_manager{instance="own"}', values: 1+0x1500 }
      - { series: 'powercc_fabric_other_manager{instance="good"}', values: 0+0x1500 }
      - { series: 'powercc_fabric_overwrites_total{instance="bad"}', values: 0+0x1470 9+0x30 }
      - { series: 'powercc_fabric_overwrites_total{instance="good"}', values: 9+0x1500 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 25h
        exp_samples:
          - { labels: '{alertname="PowerccFabricMasterLacksPlugin", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccFabricStandbyDiffers", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccFabricTakeoverKeptPorts", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccFabricStageForgotten", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccFabricDryRunForgotten", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccFabricEditNotApplied", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccFabricSecondManager", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccFabricSecondManager", instance="own"}', value: 1 }

  - interval: 1m
    input_series:
      - { series: 'powercc_process_stalled_seconds_total{instance="bad", pid="1"}', values: 0+60x30 }
      - { series: 'powercc_process_stalled_seconds_total{instance="bad", pid="2"}', values: 0+60x30 }
      - { series: 'powercc_process_stalled_seconds_total{instance="once"}', values: 0+0x22 60+0x8 }
      - { series: 'powercc_process_stalled_seconds_total{instance="often"}', values: 0+4.3x30 }
      - { series: 'powercc_process_stalled_seconds_total{instance="good"}', values: 0+1x30 }
      - { series: 'powercc_process_qps_created_total{instance="bad", state="direct_verbs"}', values: 8+0x30 }
      - { series: 'powercc_process_qps_created_total{instance="good", state="paced"}', values: 8+0x30 }
      - { series: 'powercc_process_qps_created_total{instance="good", state="not_rc"}', values: 8+0x30 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="PowerccProgramStalls", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccProgramStalls", instance="often"}', value: 1 }
          - { labels: '{alertname="PowerccProgramNotPaced", instance="bad"}', value: 1 }

  - interval: 1m
    input_series:
      - { series: 'powercc_process_uncut_bytes_total{instance="bad", device="mlx5_0", pid="1"}', values: 0+9e8x30 }
      - { series: 'powercc_process_delivered_bytes_total{instance="bad", device="mlx5_0", pid="1"}', values: 0+1e9x30 }
      - { series: 'powercc_port_naks_total{instance="bad", device="mlx5_0", port="1"}', values: 0+5x30 }
      - { series: 'powercc_process_uncut_bytes_total{instance="lossless", device="mlx5_0", pid="1"}', values: 0+9e8x30 }
      - { series: 'powercc_process_delivered_bytes_total{instance="lossless", device="mlx5_0", pid="1"}', values: 0+1e9x30 }
      - { series: 'powercc_port_naks_total{instance="lossless", device="mlx5_0", port="1"}', values: 5+0x30 }
      - { series: 'powercc_process_uncut_bytes_total{instance="cut", device="mlx5_0", pid="1"}', values: 0+1e8x30 }
      - { series: 'powercc_process_delivered_bytes_total{instance="cut", device="mlx5_0", pid="1"}', values: 0+1e9x30 }
      - { series: 'powercc_port_naks_total{instance="cut", device="mlx5_0", port="1"}', values: 0+5x30 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="PowerccUncutMessages", instance="bad"}', value: 1 }

  - interval: 1m
    input_series:
      - { series: 'powercc_processes_left_out{instance="bad"}', values: 1+0x70 }
      - { series: 'powercc_processes_left_out{instance="good"}', values: 0+0x60 1+0x10 }
      - { series: 'powercc_port_timeouts_total{instance="bad"}', values: 0+1x70 }
      - { series: 'powercc_port_timeouts_total{instance="once"}', values: 0+0x65 9+0x5 }
      - { series: 'powercc_port_pfc_received_total{instance="bad"}', values: 0+7000x70 }
      - { series: 'powercc_port_pauses_received_total{instance="link"}', values: 0+7000x70 }
      - { series: 'powercc_port_pfc_received_total{instance="good"}', values: 0+5000x70 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - { labels: '{alertname="PowerccProgramsLeftOut", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccPortTimeouts", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccPortPaused", instance="bad"}', value: 1 }
          - { labels: '{alertname="PowerccPortPaused", instance="link"}', value: 1 }
