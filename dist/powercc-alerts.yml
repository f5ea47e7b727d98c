# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Prometheus alert rules for the output of "powercc metrics". Add this file to rule_files.
# The windows suit metrics that are written once a minute.
groups:
  - name: powercc-hosts
    rules:
      # A host that runs only the OpenSM plugin has never had the module.
      - alert: PowerccModuleUnloaded
        expr: powercc_module_loaded == 0 and max_over_time(powercc_module_loaded[1d]) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} no longer has powercc.ko, so its QPs are not paced"
          description: Run "modprobe powercc". After a kernel upgrade, check "dkms status".

      # Over 5% of the goodput, and over 1 Mbit/s so that a few losses on an idle QP do not count.
      - alert: PowerccHeavyRetransmission
        expr: >-
          rate(powercc_retransmitted_bytes_total[5m]) > 0.05 * rate(powercc_delivered_bytes_total[5m])
          and rate(powercc_retransmitted_bytes_total[5m]) > 125000
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} retransmits over 5% of its goodput"
          description: Run "powercc doctor" there. It names the QPs and a remedy.

      - alert: PowerccNoProgress
        expr: rate(powercc_rewinds_total[5m]) > 0 and rate(powercc_delivered_bytes_total[5m]) == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} retransmits and delivers nothing"
          description: Check the path to its peers, and the path's MTU.

      # Set the threshold to several times the RTT of your longest idle path.
      - alert: PowerccHighRtt
        expr: histogram_quantile(0.5, rate(powercc_rtt_seconds_bucket[5m])) > 0.02
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The median RTT of {{ $labels.device }} on {{ $labels.instance }} is over 20 ms"
          description: Other traffic may keep a queue on the path. Pace it, or give RoCE its own queue.

      - alert: PowerccTransmitErrors
        expr: rate(powercc_transmit_errors_total[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} drops the packets of {{ $labels.device }} before they leave"
          description: Make the network device's qdisc longer, or set line_rate_bps.

      - alert: PowerccOnlyObserving
        expr: powercc_setting_observe_only == 1 and rate(powercc_delivered_bytes_total[1h]) > 0
        for: 1d
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has had unpaced traffic for a day"
          description: Set observe_only to 0 if the trial is over.

  # Each process has series of its own, so these sum over the ranks of a job.
  - name: powercc-programs
    rules:
      - alert: PowerccProgramStalls
        expr: sum without (pid) (rate(powercc_process_stalled_seconds_total[5m])) > 0.05
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "QPs of {{ $labels.command }} stall on {{ $labels.device }} of {{ $labels.instance }}"
          description: Run "powercc doctor" there as root. It names the QPs, and shows the port's timeouts.

      - alert: PowerccProgramNotPaced
        expr: >-
          sum without (pid) (powercc_process_qps_created_total{state!~"paced|observed|disabled|module|not_rc|iwarp"}) > 0
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.command }} on {{ $labels.instance }} has unpaced QPs: {{ $labels.state }}"
          description: See "What is not paced" in powercc-run(1).

      # Uncut messages do no harm on a path that loses nothing.
      - alert: PowerccUncutMessages
        expr: >-
          sum without (pid) (rate(powercc_process_uncut_bytes_total[5m]))
          > 0.5 * sum without (pid) (rate(powercc_process_delivered_bytes_total[5m]))
          and on (instance, device) (
          rate(powercc_port_naks_total[5m]) > 0
          or rate(powercc_port_timeouts_total[5m]) > 0
          or rate(powercc_port_retransmissions_total[5m]) > 0)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.command }} on {{ $labels.instance }} sends bursts into a path that loses packets"
          description: Have it use plain WRITEs or READs for long messages. See powercc-recipes(7).

      - alert: PowerccProgramsLeftOut
        expr: powercc_processes_left_out > 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "Programs on {{ $labels.instance }} have no metrics: {{ $labels.reason }}"
          description: Run "powercc metrics" as root, in the host's PID namespace. A stopped program cannot answer.

  - name: powercc-ports
    rules:
      - alert: PowerccPortTimeouts
        expr: rate(powercc_port_timeouts_total[5m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} keeps retransmitting after timeouts"
          description: Each timeout stalls a QP. Pace all senders that share the bottleneck, or look for a bad link.

      - alert: PowerccPortPaused
        expr: >-
          rate(powercc_port_pfc_received_total[5m]) > 100
          or rate(powercc_port_pauses_received_total[5m]) > 100
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The switch keeps pausing {{ $labels.device }} on {{ $labels.instance }}"
          description: Look for an unpaced sender or a slow receiver behind that switch.

  - name: powercc-fabric
    rules:
      - alert: PowerccFabricStatusStale
        expr: powercc_fabric_stale > 0 or powercc_fabric_unreadable_files > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The OpenSM plugin on {{ $labels.instance }} has no current status"
          description: Run "powercc fabric status" there, and check that OpenSM runs.

      - alert: PowerccFabricConfigError
        expr: powercc_fabric_config_error > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The OpenSM plugin on {{ $labels.instance }} cannot read its config file"
          description: Run "powercc fabric check" on the file. It names the faulty line.

      - alert: PowerccFabricPortsFailing
        # A standby still lists the hosts that have been switched off since it started.
        expr: >-
          powercc_fabric_ports{state="failing"} > 0
          unless on (instance, sm) powercc_fabric_state{state="standby"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The OpenSM plugin on {{ $labels.instance }} cannot program some ports"
          description: Run "powercc fabric status" there. It lists the ports and the reasons.

      # This needs the metrics of every host that runs OpenSM.
      - alert: PowerccFabricMasterLacksPlugin
        expr: >-
          powercc_fabric_master{state="standby"}
          unless on (master) powercc_fabric_master{state="active"}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The master SM {{ $labels.master }} has no working plugin, so no port is configured"
          description: Enable the plugin there, or give the standby a higher sm_priority.

      - alert: PowerccFabricStandbyDiffers
        expr: powercc_fabric_differing_ports > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "The config of the standby on {{ $labels.instance }} differs from the fabric"
          description: Run "powercc fabric diff" there, and apply the master's config.

      - alert: PowerccFabricTakeoverKeptPorts
        expr: powercc_fabric_kept_ports > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The new master on {{ $labels.instance }} leaves ports as they are, because its config differs"
          description: Run "powercc fabric diff" there, and apply the config that you want.

      - alert: PowerccFabricStageForgotten
        expr: powercc_fabric_staged_ports > 0
        for: 1d
        labels:
          severity: info
        annotations:
          summary: "A stage has been out for a day on {{ $labels.instance }}"
          description: Apply the config to all ports, or go back. See "powercc fabric history".

      - alert: PowerccFabricDryRunForgotten
        expr: powercc_fabric_dry_run_ports > 0
        for: 1d
        labels:
          severity: info
        annotations:
          summary: "The OpenSM plugin on {{ $labels.instance }} has been in a dry run for a day"
          description: Apply a config without dry_run. Use ignore for ports that it should leave alone.

      - alert: PowerccFabricEditNotApplied
        expr: powercc_fabric_config_edited > 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "The plugin's config file on {{ $labels.instance }} has been edited, but not applied"
          description: Run "powercc fabric diff" there. The next SIGHUP or restart of OpenSM applies the file.

      - alert: PowerccFabricSecondManager
        expr: powercc_fabric_other_manager > 0 or increase(powercc_fabric_overwrites_total[1h]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Another congestion manager is at work on the fabric of {{ $labels.instance }}"
          description: Turn off OpenSM's own manager, or the other program. "powercc fabric status" says which it is.
