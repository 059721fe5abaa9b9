schema_version: 1
extends: aggregation-fig1
title: Strategies, zstd
description: >-
  As aggregation-fig1, with the pages compressed by their writers.

settings:
  compression: 505

scales:
  quick:
    settings: {entries: 200_000, cluster_size: 128KiB}

claims:
  - id: bound-by-compression
    text: Every strategy but send-data is bound by compression.
    needs: {nodes: 2}
    comparisons:
      - {a: {strategy: send-metadata}, is: far-less, b: {experiment: aggregation-fig1, strategy: send-metadata}}
      - {a: {strategy: aggregator-key}, is: far-less, b: {experiment: aggregation-fig1, strategy: aggregator-key}}
      - {a: {strategy: one-sided}, is: far-less, b: {experiment: aggregation-fig1, strategy: one-sided}}
      - {a: {strategy: lock-file}, is: far-less, b: {experiment: aggregation-fig1, strategy: lock-file}}
