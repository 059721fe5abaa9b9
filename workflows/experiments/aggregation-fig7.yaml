schema_version: 1
title: A Monte Carlo production into one file
description: >-
  Each rank processes the same events, which were generated beforehand, and all write events, run metadata and a
  histogram into one file.

workload: simulate
settings:
  target: lustre
  each_rank: yes
  ranks_per_node: fill
  strategy: send-metadata
  compression: 505
  codec: stock
  write_behind: no
  stripe_count: 8
  stripe_size: 1MiB
variants:
  large output (digitise): {steps: digitise}
  small output (reconstruct, reduce): {steps: "reconstruct,reduce"}
axes:
  nodes: [1, 2, 4, 8, 16]
ceilings: {tools: []}

scales:
  smoke:
    settings: {entries: 10, ranks_per_node: 1}
    axes: {nodes: 2}
  quick:
    settings: {entries: 100}
    axes: {nodes: [1, 2]}
    repeats: {min: 3, max: 3}
  paper:
    settings: {entries: 1000, threads: 8}

figure: {x: nodes, y: entry_rate, series: variant}

claims:
  - id: nearly-linear
    text: In CMSSW, the event rate grows nearly linearly with the nodes, for the large and the small output.
    needs: {nodes: 4}
    comparisons:
      - {a: {variant: ["large output (digitise)", "small output (reconstruct, reduce)"]}, is: linear}
