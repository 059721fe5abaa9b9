schema_version: 1
extends: eos-fig9
title: Start-up and processing of the ttbar analysis
description: >-
  As eos-fig9, with large clusters. Start-up is the time until the workers are ready to process.

variants:
  large clusters: {cluster_size: 200MB}
scales:
  paper:
    axes: {nodes: [1, 10, 20, 30, 40, 50, 60, 70]}

figure: {also: [startup, processing]}

claims:
  - id: start-up-limits-scaling
    text: Processing scales linearly up to 70 nodes, and the whole run does not.
    needs: {nodes: 70}
    comparisons:
      - {a: {nodes: 1}, is: between, low: 56, b: {nodes: 70}, metric: processing}
      - {a: {nodes: 1}, is: between, high: 56, b: {nodes: 70}}
