# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: spec_facts.py SPEC

Prints what a client relies on in a netlink spec, one fact a line.
"""
import sys

from lib import SpecFamily

spec = SpecFamily(sys.argv[1], "")
print("family", spec.name)
for group in spec.mcast_groups:
    print("group", group)
for name, constant in spec.consts.items():
    if constant["type"] == "const":
        print("const", name, constant["value"])
        continue
    for entry in constant.entries.values():
        print("enum", name, entry.name, entry.value)
for name, attributes in spec.attr_sets.items():
    for attribute in attributes.attrs.values():
        print("attribute", name, attribute.name, attribute.value,
              *(attribute.get(key) for key in
                ("type", "enum", "nested-attributes", "multi-attr", "display-hint")))
for name, message in spec.msgs.items():
    print("message", name, message.value,
          *(message.get(key) for key in ("attribute-set", "notify", "mcgrp", "flags")))
    for mode in "do", "dump":
        for direction, part in message.get(mode, {}).items():
            for attribute in part["attributes"]:
                print("message", name, mode, direction, attribute)
    for attribute in message.get("event", {}).get("attributes", []):
        print("message", name, "event", attribute)
