"""Finds the rank that computes longest, and plots the function in which it differs from the others.

Usage: python3 straggler.py SOURCE PICTURE
"""

import sys

from matplotlib import pyplot

import rankscope

source, picture = sys.argv[1:]
with rankscope.Trace(source) as trace:
    profile = trace.profile(by="process").to_pandas()

# The others wait for a straggler, so all ranks take equally long. Only their computing tells them apart.
computing = profile[profile["category"] == "compute"]
times = computing.pivot_table(index="process", columns="function", values="exclusive_ns", fill_value=0) / 1e6
excess = times - times.median()
rank = excess.sum(axis="columns").idxmax()
function = excess.loc[rank].idxmax()
verdict = f"Rank {rank} spends {excess.loc[rank, function]:.1f} ms more in {function} than the median rank"
print(verdict)

figure, axes = pyplot.subplots(figsize=(9, 4), layout="constrained")
axes.bar(times.index, times[function], color=["tab:red" if row == rank else "silver" for row in times.index])
axes.set(title=verdict, xlabel="rank", ylabel=f"{function} (ms)")
axes.locator_params(axis="x", integer=True)
figure.savefig(picture)
