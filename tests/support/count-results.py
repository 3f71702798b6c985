"""Prints "N passed, N failed" for the GTest cases in a meson-logs folder; exits 1 on a failure."""

import json
import re
import sys
from collections import Counter
from pathlib import Path


def count_suite(suite):
    """A case that was planned but never reported, after a crash or a timeout, has failed."""
    counts = Counter()
    output = suite.get("stdout") or ""
    for verdict, rest in re.findall(r"^(ok|not ok) \d+(.*)", output, re.MULTILINE):
        if verdict != "ok":
            counts["failed"] += 1
        else:
            counts["skipped" if "# SKIP" in rest else "passed"] += 1
    plan = re.search(r"^1\.\.(\d+)", output, re.MULTILINE)
    if plan:
        counts["failed"] += max(int(plan[1]) - sum(counts.values()), 0)

    outcome = {"OK": "passed", "SKIP": "skipped"}.get(suite["result"], "failed")
    if not any(counts.values()) or (outcome == "failed" and not counts["failed"]):
        counts[outcome] += 1
    return counts


def main(logs):
    counts = Counter()
    results = logs / "testlog.json"
    if results.exists():
        with results.open(encoding="utf-8") as lines:
            for line in lines:
                counts += count_suite(json.loads(line))
    if not counts:
        print("No test ran.")
        counts["failed"] += 1
    for report in sorted(logs.glob("sanitizer.*")):
        print(f"{report}:\n{report.read_text(errors='replace')}")
        counts["failed"] += 1

    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
