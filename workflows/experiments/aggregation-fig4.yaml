schema_version: 1
extends: aggregation-fig3
title: Strategies, zstd
description: >-
  The strategies write one shared file of compressed clusters, each aligned.

settings:
  compression: 505

scales:
  quick:
    settings: {entries: 200_000, cluster_size: 128KiB, alignment: 4KiB}

claims:
  - id: three-strategies-close
    text: On Lustre with compression, send-metadata, one-sided and file locks are close.
    needs: {nodes: 2}
    comparisons:
      - {a: {strategy: [one-sided, lock-file]}, is: close, b: {strategy: send-metadata}}
      - {a: {strategy: one-sided}, is: close, b: {strategy: lock-file}}
