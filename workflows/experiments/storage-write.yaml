schema_version: 1
title: Writing one dataset to each storage
description: >-
  A rank on each core writes uncompressed synthetic events into one dataset, on every file system and object store of
  the site. File systems are swept by strategy, stripe count and alignment, and stores by mapping.

workload: write
settings:
  target: all
  compression: none
  ranks_per_node: fill
  page_size: 128KiB
  stripe_size: 1MiB
  fill: batch
axes:
  nodes: [1, 4, all]
  strategy: [send-data, send-metadata, aggregator-key, one-sided, lock-file, send-length]
  stripe_count: [1, 8, 16]
  alignment: [4KiB, 64KiB, 1MiB]
  mapping: [packed, locality, page]
overrides:
  - where: {kind: stores}
    set: {strategy: default, alignment: default, stripe_count: default, stripe_size: default}
  - where: {kind: [disk, shared]}
    set: {mapping: default, stripe_count: default, stripe_size: default}
  - where: {kind: [lustre, cephfs]}
    set: {mapping: default}
exclude:
  - {kind: [null, xrootd]}
  - {kind: disk, nodes: 4}

# The small scales stay on one node, where a local disk can take part, and shrink stripes and clusters.
scales:
  smoke:
    settings: {nodes: 1, entries: 50_000, cluster_size: 60KiB, stripe_size: 64KiB}
    axes: {strategy: [send-metadata, one-sided], stripe_count: 2, alignment: 64KiB}
  quick:
    settings: {nodes: 1, entries: 600_000, cluster_size: 1000KiB, stripe_size: 64KiB}
    axes: {strategy: [send-length, one-sided, lock-file], stripe_count: [1, 4], alignment: [4KiB, 64KiB]}
    repeats: {min: 3, max: 3}
  paper:
    # Each writer fills a cluster before it waits, so on many nodes the time alone would bound nothing. In all, a run
    # writes at most 295 GB, and 18 GB where one aggregator or one stripe has to take it.
    settings: {seconds: 20, scaling: strong, entries: 8_192_000_000}
    overrides:
      - {where: {strategy: send-data}, set: {entries: 512_000_000}}
      - {where: {kind: lustre, stripe_count: 1}, set: {entries: 512_000_000}}

figure: {kind: bars, x: strategy, series: alignment, panels: [target, nodes]}
