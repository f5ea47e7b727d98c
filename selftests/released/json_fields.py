# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: json_fields.py FILE...

Prints the path and the type of each field. A path begins with the file's name, less .json.
A file holds one JSON value or several. jq cannot do this, because it reads 1.0 as 1.
"""
import json
import sys

TYPES = {dict: "object", list: "array", str: "string", int: "integer", float: "number",
         bool: "boolean", type(None): "null"}


def fields(path, value):
    yield path, TYPES[type(value)]
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from fields(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from fields(f"{path}[]", inner)


def values(text):
    while True:
        value, end = json.JSONDecoder().raw_decode(text)
        yield value
        text = text[end:].lstrip()
        if not text:
            return


found = set()
for name in sys.argv[1:]:
    with open(name, encoding="utf-8") as file:
        for value in values(file.read().lstrip()):
            found.update(fields(name.removesuffix(".json"), value))
typed = {path for path, kind in found if kind != "null"}
for path, kind in sorted(found):
    if kind != "null" or path not in typed:
        print(path, kind)
