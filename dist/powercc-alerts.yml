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
        expr: powercc_fabric_ports{state="failing"} > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The OpenSM plugin on {{ $labels.instance }} cannot program some ports"
          description: Run "powercc fabric status" there. It lists the ports and the reasons.
