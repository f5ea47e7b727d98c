# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: spec_asserts.py SPEC SCHEMA

Validates a netlink spec, and prints a C assertion for each of its numbers.
"""
import sys

from lib import SpecFamily


def claim(name, value):
    name = f"powercc-{name}".upper().replace("-", "_")
    print(f'_Static_assert({name} == {value}, "{name}");')


spec = SpecFamily(*sys.argv[1:])
for name, constant in spec.consts.items():
    if constant["type"] == "const":
        claim(name, constant["value"])
        continue
    for entry in constant.entries.values():
        claim(f"{name}-{entry.name}", entry.value)
for name, attributes in spec.attr_sets.items():
    for attribute in attributes.attrs.values():
        claim(f"a-{name}-{attribute.name}", attribute.value)
    claim(f"a-{name}-max", len(attributes.attrs))
for name, message in spec.msgs.items():
    claim(f"cmd-{name}", message.value)
claim("cmd-max", len(spec.msgs))
