schema_version: 1
extends: daos-fig2
title: Pages of 64 KiB in an object store
description: >-
  As daos-fig2, at one page size, for uncompressed and compressed data. Bandwidth counts stored bytes.

settings:
  page_size: 64KiB
variants:
  baseline: {mapping: page, vector_writes: no, queue: per-call}
  locality, spliced to 1 MiB: {mapping: locality, splice_size: 1MiB}
axes:
  compression: [none, 505]

figure: {kind: bars, x: compression, series: variant, panels: [target, workload]}

claims:
  - id: several-times-faster
    text: On DAOS, locality with splicing writes and reads pages of 64 KiB at least twice as fast as the baseline.
    needs: {target: daos}
    comparisons:
      - a: {variant: "locality, spliced to 1 MiB", workload: copy}
        is: between
        low: 2
        b: {variant: baseline, workload: copy}
        at: each
      - a: {variant: "locality, spliced to 1 MiB", workload: read}
        is: between
        low: 2
        b: {variant: baseline, workload: read}
        at: each
