"""overlap.py TRACE: counts a timeline's kernels, those that start during another process's, and its kinds of span."""

import json
import sys

with open(sys.argv[1]) as file:
    spans = [event for event in json.load(file) if event["ph"] == "X"]
kernels = sorted((span["ts"], span["dur"], span["pid"]) for span in spans if span["name"] == "kernel")
ends = {}
overlapping = 0
for start, length, pid in kernels:
    overlapping += any(end > start for other, end in ends.items() if other != pid)
    ends[pid] = start + length
print(json.dumps({"kernels": len(kernels), "overlapping": overlapping, "stages": len({span["name"] for span in spans})}))
