"""Time facemend and each peer in turn, and print the ratios as Markdown."""

from benchmarks import batch, cases, mrf, restore

data = cases.data_folder(__doc__)
print("| Work | Against | Ours (ms) | Theirs (ms) | Theirs / ours |\n|---|---|--:|--:|--:|")
for module in (mrf, restore, batch):
    for work, peer, ours, theirs in module.run(data):
        print(f"| {work} | {peer} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f} |", flush=True)
restore.print_stages(data)
