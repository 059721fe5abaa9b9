schema_version: 1
title: The ttbar analysis on Dask, small clusters
description: >-
  A Dask worker on each core reads NanoAOD through XRootD. The paper's dataset is a hundred times its 787 files, or
  104 TB; the paper scale here is four times, which one job can prepare. The parameter files changes that.

workload: analyze
settings:
  target: xrootd
  input: nanoaod
  compression: 505
  codec: stock
  dask: yes
  ranks_per_node: fill
  page_size: 64KiB
  cluster_size: 50MB
axes:
  nodes: [1, 10, 20, 30]

scales:
  smoke:
    settings: {entries: 800, files: 2, ranks_per_node: 1}
    axes: {nodes: 2}
    overrides: &small
      - {where: {cluster_size: 50MB}, set: {cluster_size: 256KiB}}
      - {where: {cluster_size: 200MB}, set: {cluster_size: 1MiB}}
  quick:
    settings: {entries: 5000, files: 2, ranks_per_node: 1}
    axes: {nodes: [1, 2]}
    overrides: *small
    repeats: {min: 1, max: 1}
  paper:
    settings: {entries: 1_200_000, files: 3148}
    repeats: {min: 3, max: 3}

statistic: mean
figure: {x: nodes, y: seconds, panels: target}

claims:
  - id: bound-by-requests
    text: With hard disks behind XRootD and small clusters, 30 nodes take over 80 % of the time of 20.
    needs: {target: [xrootd, hdd], nodes: 30}
    comparisons:
      - {a: {nodes: 30}, is: between, low: 0.8, b: {nodes: 20}}
