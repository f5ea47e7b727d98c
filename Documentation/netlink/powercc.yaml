# SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB

name: powercc
protocol: genetlink
uapi-header: powercc_netlink.h

doc: |
  Settings, rules and flows of the RDMA devices that powercc paces. The family
  is in the first network namespace only. A device's message grows with its
  rules, to several pages. A value out of range gets ERANGE, with a message that
  names the attribute and its range. An address is IPv6, or IPv4 mapped into it.
  Names are only ever added, at the end of their list.

definitions:
  -
    type: const
    name: device-name-max
    doc: Bytes in a device's name, with the NUL.
    value: 64
  -
    type: enum
    name: profile
    entries: [ adaptive, original, evolved ]
  -
    type: enum
    name: window
    entries: [ variable, fixed ]
  -
    type: enum
    name: limit
    doc: What limits a flow's sending.
    entries:
      -
        name: application
        doc: The application has nothing more to send.
      -
        name: rate
        doc: A packet waits for the law's rate.
      -
        name: window
        doc: The rate allows the next packet, but the window is full.
      -
        name: cap
        doc: A packet waits for the rate, which is at the QP's cap.
      -
        name: loss
        doc: The flow is recovering from a loss.
  -
    type: enum
    name: event
    doc: What a sample reports.
    entries:
      -
        name: ack
        doc: An ACK that gave an RTT.
      -
        name: nak
        doc: A NAK for a missing packet.
      -
        name: timeout
        doc: The sender went back to retransmit without a NAK.
      -
        name: state
        doc: The recording began, or the flow's settings changed.

attribute-sets:
  -
    name: settings
    doc: |
      A device's settings: the files in its sysfs directory.
    attributes:
      -
        name: pad
        type: pad
      -
        name: enable
        type: u64
        checks: { min: 0, max: 1 }
        doc: Whether the module tracks and paces the device's QPs.
      -
        name: profile
        type: u64
        enum: profile
        doc: The law and its defaults.
      -
        name: line-rate-bps
        type: u64
        checks: { min: 100000, max: 800000000000 }
        doc: The highest rate of a QP.
      -
        name: min-rate-bps
        type: u64
        checks: { min: 100000, max: 800000000000 }
        doc: The lowest rate of a QP; at most line-rate-bps.
      -
        name: start-rate-bps
        type: u64
        checks: { min: 100000, max: 800000000000 }
        doc: The rate of a new QP.
      -
        name: beta-bps
        type: u64
        checks: { min: 0, max: 800000000000 }
        doc: The fixed additive step.
      -
        name: gamma-permille
        type: u64
        checks: { min: 1, max: 1000 }
        doc: How far a rate moves at once.
      -
        name: target-permille
        type: u64
        checks: { min: 1000, max: 100000 }
        doc: The target RTT over the base RTT.
      -
        name: ecn-floor-permille
        type: u64
        checks: { min: 0, max: 100000 }
        doc: The least power of an ACK that reports congestion.
      -
        name: base-rtt-ns
        type: u64
        checks: { min: 1000, max: 1000000000 }
        doc: A new QP's first estimate of its base RTT.
      -
        name: fast-react
        type: u64
        checks: { min: 0, max: 1 }
        doc: Whether every ACK changes the rate, or only one ACK per round.
      -
        name: window
        type: u64
        enum: window
        doc: Whether the window follows the rate.
      -
        name: observe-only
        type: u64
        checks: { min: 0, max: 1 }
        doc: Whether QPs are only measured, and never held.
      -
        name: ecn
        type: u64
        checks: { min: 0, max: 1 }
        doc: Whether packets are sent as ECT, and CE is answered.
      -
        name: rtt-floor-ns
        type: u64
        checks: { min: 0, max: 1000000000 }
        doc: A shorter RTT counts as this.
      -
        name: weight
        type: u64
        checks: { min: 1, max: 16 }
        doc: How many shares of a bottleneck a sender takes, under adaptive.
  -
    name: qp-settings
    doc: The settings that a single QP can have.
    attributes:
      -
        name: pad
        type: pad
      -
        name: profile
        type: u64
        enum: profile
        doc: The law, in place of the device's.
      -
        name: cap-bps
        type: u64
        checks: { min: 100000, max: 800000000000 }
        doc: The highest rate.
      -
        name: exempt
        type: u64
        checks: { min: 0, max: 1 }
        doc: Whether it is only measured, and never held.
      -
        name: weight
        type: u64
        checks: { min: 1, max: 16 }
        doc: The weight, in place of the device's.
  -
    name: counters
    doc: The files in a device's counters directory.
    attributes:
      -
        name: pad
        type: pad
      -
        name: flows-created
        type: u64
      -
        name: flows-paired
        type: u64
      -
        name: flows-removed
        type: u64
      -
        name: packets-paced
        type: u64
      -
        name: packets-unpaced
        type: u64
      -
        name: dropped-on-nak
        type: u64
      -
        name: dropped-on-rewind
        type: u64
      -
        name: dropped-on-silence
        type: u64
      -
        name: dropped-on-qp-end
        type: u64
      -
        name: transmit-errors
        type: u64
      -
        name: acks-requested
        type: u64
      -
        name: acks
        type: u64
      -
        name: acks-ignored
        type: u64
      -
        name: naks
        type: u64
      -
        name: rnr-naks
        type: u64
      -
        name: rewinds
        type: u64
      -
        name: probes
        type: u64
      -
        name: packets-unreliable
        type: u64
      -
        name: ce-received
        type: u64
      -
        name: cnps-sent
        type: u64
      -
        name: cnps-received
        type: u64
      -
        name: cnps-ignored
        type: u64
      -
        name: rate-changes
        type: u64
      -
        name: rate-errors
        type: u64
      -
        name: reads-cut
        type: u64
      -
        name: read-gaps
        type: u64
      -
        name: responses-corrected
        type: u64
      -
        name: keepalives
        type: u64
  -
    name: totals
    doc: |
      The files in a device's totals directory. Bytes are payload, without
      headers.
    attributes:
      -
        name: pad
        type: pad
      -
        name: delivered-bytes
        type: u64
      -
        name: retransmitted-bytes
        type: u64
      -
        name: held-ns
        type: u64
      -
        name: sends
        type: u64
      -
        name: send-bytes
        type: u64
      -
        name: writes
        type: u64
      -
        name: write-bytes
        type: u64
      -
        name: reads
        type: u64
      -
        name: read-bytes
        type: u64
  -
    name: limited-ns
    doc: The time that a flow has spent under each limit.
    attributes:
      -
        name: pad
        type: pad
      -
        name: application
        type: u64
      -
        name: rate
        type: u64
      -
        name: window
        type: u64
      -
        name: cap
        type: u64
      -
        name: loss
        type: u64
  -
    name: rule
    doc: |
      Settings for flows that begin later. One rule applies: that with the
      longest prefix and, among equals, with a DSCP. Without an address or a
      DSCP, it matches any.
    attributes:
      -
        name: address
        type: binary
        display-hint: ipv6
        checks: { exact-len: 16 }
        doc: |
          A prefix of the peer's address, with no bit set past prefix-len. Only
          a mapped prefix matches IPv4.
      -
        name: prefix-len
        type: u8
        checks: { max: 128 }
        doc: |
          The length of the prefix in bits. For IPv4, add 96, so that a /24 is
          120.
      -
        name: dscp
        type: u8
        checks: { max: 63 }
      -
        name: settings
        type: nest
        nested-attributes: qp-settings
  -
    name: dev
    attributes:
      -
        name: pad
        type: pad
      -
        name: name
        type: string
        checks: { max-len: device-name-max - 1 }
        doc: The RDMA device's name. Settings apply to all its ports.
      -
        name: id
        type: u32
        doc: |
          It stays the same when the device is renamed, and is not reused while
          the module is loaded.
      -
        name: link-bps
        type: u64
        doc: The link's speed.
      -
        name: settings
        type: nest
        nested-attributes: settings
        doc: |
          In a reply, all settings in effect. In a request, the settings to
          change.
      -
        name: chosen
        type: nest
        nested-attributes: settings
        doc: |
          The settings that were set explicitly, with the values that were
          given.
      -
        name: counters
        type: nest
        nested-attributes: counters
      -
        name: rule
        type: nest
        nested-attributes: rule
        multi-attr: true
        doc: |
          In a request, a rule to add. It replaces a rule with the same match. A
          device has at most 256 rules; more get ENOSPC.
      -
        name: drop-rule
        type: nest
        nested-attributes: rule
        multi-attr: true
        doc: The match of a rule to delete, without settings; ENOENT if none has it.
      -
        name: reset
        type: u32
        multi-attr: true
        doc: The number of an attribute of settings, to return to its default.
      -
        name: replace
        type: flag
        doc: |
          Begin from what a new device gets: the module's parameters, and no
          rules.
      -
        name: check-only
        type: flag
        doc: Change nothing; only report whether the request would succeed.
      -
        name: totals
        type: nest
        nested-attributes: totals
        doc: |
          The sums over all flows that the device has had. Absent if its driver
          does the pacing, because the module then sees no packets.
      -
        name: rtt-bucket
        type: nest
        nested-attributes: bucket
        multi-attr: true
        doc: |
          All RTTs of all flows that the device has had, lowest first. Every
          message has the same buckets, the empty ones included.
      -
        name: rtt-sum-ns
        type: u64
        doc: The sum of those RTTs. Each counts up to the last bucket's high-ns.
  -
    name: bucket
    doc: |
      One bucket of a histogram. The lowest and the highest possible bucket also
      count all RTTs beyond them.
    attributes:
      -
        name: low-ns
        type: u32
      -
        name: high-ns
        type: u32
      -
        name: weight
        type: u32
        doc: For a flow. Only its share of all the weights has a meaning.
      -
        name: pad
        type: pad
      -
        name: samples
        type: u64
        doc: For a device. The number of RTTs, which only grows.
  -
    name: flow
    doc: |
      One connection of a QP that has sent. Except in totals, bytes count whole
      Ethernet frames, less their checksum.
    attributes:
      -
        name: pad
        type: pad
      -
        name: dev
        type: string
        checks: { max-len: device-name-max - 1 }
      -
        name: dev-id
        type: u32
      -
        name: id
        type: u64
        doc: Higher than that of any earlier flow of the device.
      -
        name: qpn
        type: u32
        checks: { max: 16777215 }
        doc: The local QP's number.
      -
        name: remote-qpn
        type: u32
      -
        name: local-address
        type: binary
        display-hint: ipv6
        checks: { exact-len: 16 }
      -
        name: remote-address
        type: binary
        display-hint: ipv6
        checks: { exact-len: 16 }
      -
        name: dscp
        type: u8
      -
        name: pid
        type: u32
        doc: |
          The process that made the QP, if it is in the reader's PID namespace or
          one below. On a device in another network namespace, the reader also
          needs CAP_NET_ADMIN. A notification never has it; ask with flow-get.
      -
        name: command
        type: string
        doc: |
          The name of that process, given only with its pid. For a QP of the
          kernel, the name of the module that made it.
      -
        name: settings
        type: nest
        nested-attributes: qp-settings
        doc: |
          In a reply, the QP's own settings. In a request, the settings to give
          it.
      -
        name: reset
        type: u32
        multi-attr: true
        doc: |
          The number of an attribute of qp-settings to take away, even if a rule
          gave it.
      -
        name: profile
        type: u32
        enum: profile
        doc: The profile in effect.
      -
        name: paced
        type: flag
        doc: Set unless the QP is exempt or its device has observe-only set.
      -
        name: rate-bps
        type: u64
        doc: The flow's share of its law's rate, whether or not it is enforced.
      -
        name: rtt-ns
        type: u64
        doc: The last RTT sample that the law used. Absent before the first.
      -
        name: base-rtt-ns
        type: u64
      -
        name: power-permille
        type: u64
      -
        name: window-bytes
        type: u64
      -
        name: inflight-bytes
        type: u64
      -
        name: held-packets
        type: u32
      -
        name: sent-bytes
        type: u64
        doc: Of all requests, with retransmissions. A READ counts as its responses.
      -
        name: naks
        type: u32
      -
        name: rewinds
        type: u32
      -
        name: limit
        type: u32
        enum: limit
        doc: What limits the flow at this moment.
      -
        name: limited-ns
        type: nest
        nested-attributes: limited-ns
        doc: |
          The time under each limit. The times only grow, and their sum is the
          flow's age.
      -
        name: rtt-bucket
        type: nest
        nested-attributes: bucket
        multi-attr: true
        doc: |
          Recent RTTs, lowest first. Empty buckets are left out, and older
          samples weigh less.
      -
        name: totals
        type: nest
        nested-attributes: totals
        doc: Since the flow began. Absent if the device has no totals.
      -
        name: whole-reads
        type: flag
        doc: |
          The QP's last READ of over 16 KB could not be asked for in pieces.
  -
    name: field
    doc: A part of the law's state. The names may change between versions.
    attributes:
      -
        name: pad
        type: pad
      -
        name: name
        type: string
      -
        name: value
        type: u64
  -
    name: sample
    doc: An event that a flow's law saw, and the law's results after it.
    attributes:
      -
        name: pad
        type: pad
      -
        name: dev-id
        type: u32
      -
        name: flow-id
        type: u64
      -
        name: number
        type: u32
        doc: Counts the flow's samples, so that a gap shows.
      -
        name: event
        type: u32
        enum: event
      -
        name: time-ns
        type: u64
        doc: CLOCK_MONOTONIC.
      -
        name: rtt-ns
        type: u64
        doc: As measured, or 0.
      -
        name: ack-seq
        type: u64
        doc: |
          The first packet not acknowledged: a PSN that does not wrap.
      -
        name: snd-nxt
        type: u64
      -
        name: ecn
        type: flag
      -
        name: app-limited
        type: flag
      -
        name: base-rtt-ns
        type: u64
      -
        name: power
        type: u64
        doc: With 24 fraction bits.
      -
        name: rate-bps
        type: u64
      -
        name: committed-bps
        type: u64
      -
        name: settings
        type: nest
        nested-attributes: settings
        doc: |
          Only in a state event: the settings in effect for the flow.
      -
        name: field
        type: nest
        nested-attributes: field
        multi-attr: true
        doc: |
          Only in a state event: all of the law's state.
      -
        name: step-ns
        type: u64
        doc: How long a new rate takes to act, for READs and for a driver's QPs.
      -
        name: bytes
        type: u64
        doc: What has been delivered since the law's last RTT sample.
      -
        name: qps
        type: u32
        doc: How many QPs are using the law's rate. 0 counts as 1.

operations:
  list:
    -
      name: dev-get
      doc: Get a device. ENODEV if the module does not have it.
      attribute-set: dev
      do:
        request:
          attributes: [ name ]
        reply: &dev-all
          attributes: [ name, id, link-bps, settings, chosen, counters, rule,
                        totals, rtt-bucket, rtt-sum-ns ]
      dump:
        reply: *dev-all
    -
      name: dev-set
      doc: |
        Change a device, wholly or not at all. The order is replace, reset,
        settings, and then rule and drop-rule as they come.
      attribute-set: dev
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ name, settings, rule, drop-rule, reset, replace, check-only ]
    -
      name: dev-add-ntf
      doc: The module has found a device.
      notify: dev-get
      mcgrp: monitor
    -
      name: dev-change-ntf
      doc: A device's settings, rules, name or speed have changed.
      notify: dev-get
      mcgrp: monitor
    -
      name: dev-del-ntf
      doc: A device has been removed.
      notify: dev-get
      mcgrp: monitor
    -
      name: flow-get
      doc: |
        Get a flow; ENOENT if the QP has none. A dump has each flow that lives
        through it exactly once.
      attribute-set: flow
      do:
        request: &flow-key
          attributes: [ dev, qpn ]
        reply: &flow-all
          attributes: [ dev, dev-id, id, qpn, remote-qpn, local-address,
                        remote-address, dscp, pid, command, settings, profile,
                        paced, rate-bps, rtt-ns, base-rtt-ns, power-permille,
                        window-bytes, inflight-bytes, held-packets, sent-bytes,
                        naks, rewinds, limit, limited-ns, rtt-bucket, totals,
                        whole-reads ]
      dump:
        request:
          attributes: [ dev ]
        reply: *flow-all
    -
      name: flow-set
      doc: |
        Change a QP's own settings. They last until it is destroyed or, on
        Soft-RoCE, the device is disabled.
      attribute-set: flow
      flags: [ admin-perm ]
      do:
        request:
          attributes: [ dev, qpn, settings, reset ]
    -
      name: flow-add-ntf
      doc: A QP has begun to send.
      notify: flow-get
      mcgrp: monitor
    -
      name: flow-change-ntf
      doc: A flow's own settings have been set.
      notify: flow-get
      mcgrp: monitor
    -
      name: flow-del-ntf
      doc: A flow has ended. The message has its last figures.
      notify: flow-get
      mcgrp: monitor
    -
      name: flow-record
      doc: |
        Record a flow. It sends a state event, and then its other events, for as
        long as the multicast group samples has a member. Join the group first,
        which also needs CAP_NET_ADMIN.
      attribute-set: flow
      flags: [ admin-perm ]
      do:
        request: *flow-key
    -
      name: sample-ntf
      doc: An event of a flow that is being recorded.
      attribute-set: sample
      event:
        attributes: [ dev-id, flow-id, number, event, time-ns, rtt-ns, ack-seq,
                      snd-nxt, step-ns, bytes, qps, ecn, app-limited, base-rtt-ns, power,
                      rate-bps, committed-bps, settings, field ]
      mcgrp: samples

mcast-groups:
  list:
    -
      name: monitor
    -
      name: samples
