"""The stand-in for Google, for the browser tests. It prints its address, and answers each line of changes."""

import json
import sys

from stand_ins import SCOPE, Google

google = Google()
print(google.url, flush=True)
for line in sys.stdin:
    changes = json.loads(line)
    google.grants = changes.get("grants", google.grants)
    if "withheld" in changes:
        google.withheld = {SCOPE + name for name in changes["withheld"]}
    print(json.dumps({"grants": len(google.grants), "faults": google.faults}), flush=True)
