schema_version: 1
title: Threads of one process
description: >-
  Threads share one file and take a lock per cluster (buffered) or per page (unbuffered), or each writes a file of
  its own.

workload: write
settings:
  target: null
  strategy: local
  compression: 505
  page_size: 64KiB
  codec: stock
  write_behind: no
  fill: entry
variants:
  buffered: {local_lock: cluster}
  unbuffered: {local_lock: page}
  separate writers: {separate_files: yes}
  uncompressed: {local_lock: cluster, compression: none}
axes:
  threads: [1, 2, 4, 8, 16, 32, 64, 128]
overrides:
  - where: {kind: null, variant: [buffered, unbuffered], threads: [2, 64]}
    set: {count_futex: yes}

# The small scales shrink the clusters, so that each writer still takes the lock at least 20 times.
scales:
  smoke:
    settings: {entries: 50_000, cluster_size: 32KiB}
    axes: {threads: 2}
  quick:
    settings: {entries: 200_000, cluster_size: 128KiB}
    axes: {threads: [1, 2]}
    repeats: {min: 3, max: 3}
    overrides:
      - where: {compression: none}
        set: {entries: 1_000_000, cluster_size: 1536KiB}
  paper:
    settings: {entries: 20_000_000}

statistic: harmonic-mean
error: ci95
figure: {x: threads, series: variant}

claims:
  - id: one-file-scales
    text: One shared file scales like separate files.
    needs: {cores: 64}
    comparisons:
      - {a: {variant: buffered}, is: close, b: {variant: separate writers}, at: each}
  - id: page-lock-does-not-scale
    text: With a lock per page, one file falls behind separate files at many threads.
    needs: {cores: 64}
    comparisons:
      - {a: {variant: unbuffered}, is: between, high: 0.9, b: {variant: separate writers}, at: largest}
