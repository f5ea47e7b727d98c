# SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB

name: powercc
protocol: genetlink
uapi-header: powercc_netlink.h

doc: |
  Settings, rules and flows of the RDMA devices that powercc paces. The family
  is in the first network namespace only. A device's message grows with its
  rules, to several pages. A value out of range gets ERANGE, with a message that
  names the attribute and its range. An address is IPv6, or IPv4 mapped into it.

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
    doc: What holds a flow back.
    entries:
      -
        name: application
        doc: No packet is held.
      -
        name: rate
        doc: A packet waits for the law's rate.
      -
        name: window
        doc: The rate would let it go, but too much is in flight.
      -
        name: cap
        doc: As rate, and the rate is at the QP's cap.
      -
        name: loss
        doc: A loss has not been made good yet.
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
        doc: Whether QPs are followed at all.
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
        doc: The weight of a new rate.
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
        doc: A new QP's guess at its base RTT.
      -
        name: fast-react
        type: u64
        checks: { min: 0, max: 1 }
        doc: Whether every ACK moves the rate, or one a round.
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
    name: qp-settings
    doc: What one QP may have of its own.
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
        doc: For IPv4, 96 more than usual.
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
        doc: The RDMA device's. What is set holds for all its ports.
      -
        name: id
        type: u32
        doc: It outlives a renaming, and the loaded module gives it out once.
      -
        name: link-bps
        type: u64
        doc: The link's speed.
      -
        name: settings
        type: nest
        nested-attributes: settings
        doc: From the kernel, all that are in force; to it, those to choose.
      -
        name: chosen
        type: nest
        nested-attributes: settings
        doc: |
          Those that do not follow the profile or the link, as they were given.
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
          To the kernel, one to add, in place of any with the same match. A
          device has at most 256; more get ENOSPC.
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
    name: bucket
    doc: A part of a histogram. The highest possible one takes all above it too.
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
        doc: Only its share of all the weights has a meaning.
  -
    name: flow
    doc: |
      One connection of a QP that has sent. Bytes count whole Ethernet frames,
      less their checksum.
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
        doc: The local QP's number, known from its first ACK on.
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
          The process that made the QP, if the reader can see it. Every listener
          gets it in a notification, as the first PID namespace numbers it.
      -
        name: command
        type: string
        doc: Its name or, without a pid, that of the kernel module.
      -
        name: settings
        type: nest
        nested-attributes: qp-settings
        doc: From the kernel, those that the QP has; to it, those to give.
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
        doc: The one in force.
      -
        name: paced
        type: flag
        doc: Neither exempt nor on a device that only observes.
      -
        name: rate-bps
        type: u64
        doc: The law's rate, whether or not it is enforced.
      -
        name: rtt-ns
        type: u64
        doc: The last that the law took, once there is one.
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
        doc: At this moment.
      -
        name: limited-ns
        type: nest
        nested-attributes: limited-ns
        doc: Each only grows, and their sum is the flow's age.
      -
        name: rtt-bucket
        type: nest
        nested-attributes: bucket
        multi-attr: true
        doc: |
          Recent RTTs, lowest first. Empty buckets are left out, and older
          samples weigh less.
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
          In a state: those in force for the flow.
      -
        name: field
        type: nest
        nested-attributes: field
        multi-attr: true
        doc: |
          In a state: all that the law remembers.
      -
        name: step-ns
        type: u64
        doc: How long a new rate takes to act, for READs and for a driver's QPs.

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
          attributes: [ name, id, link-bps, settings, chosen, counters, rule ]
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
      doc: Its settings, rules, name or speed have changed, by any way.
      notify: dev-get
      mcgrp: monitor
    -
      name: dev-del-ntf
      doc: It has gone.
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
                        naks, rewinds, limit, limited-ns, rtt-bucket ]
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
      doc: A flow's local QP has become known.
      notify: flow-get
      mcgrp: monitor
    -
      name: flow-change-ntf
      doc: Its own settings have been set.
      notify: flow-get
      mcgrp: monitor
    -
      name: flow-del-ntf
      doc: It has ended. These are its last figures.
      notify: flow-get
      mcgrp: monitor
    -
      name: flow-record
      doc: |
        Have a flow send a state, and then its events, for as long as anyone is
        in the group samples. Join that first; it needs CAP_NET_ADMIN too.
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
                      snd-nxt, step-ns, ecn, app-limited, base-rtt-ns, power, rate-bps,
                      committed-bps, settings, field ]
      mcgrp: samples

mcast-groups:
  list:
    -
      name: monitor
    -
      name: samples
