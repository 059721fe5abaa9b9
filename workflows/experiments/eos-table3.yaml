schema_version: 1
title: The size of the ttbar dataset
description: >-
  NanoAOD is stored in the paper's five ways, and read back. The paper's whole dataset has 787 such files. Here small
  pages are 64 KiB and adaptive ones grow to 1 MiB; the small scales shrink all clusters alike.

workload: read
settings:
  target: first-file-system
  input: nanoaod
  columns: analysis
  codec: stock
  page_cache: warm
variants:
  TTree, zlib: {format: ttree, compression: zlib}
  TTree, zstd: {format: ttree, compression: zstd}
  RNTuple, zstd: {compression: zstd, page_size: 64KiB, cluster_size: 50MB}
  RNTuple, large clusters: {compression: zstd, page_size: 64KiB, cluster_size: 200MB}
  RNTuple, adaptive pages: {compression: zstd, page_size: 1MiB, cluster_size: 100MB}
repeats: {min: 2, max: 2}

scales:
  smoke:
    settings: {entries: 300}
    exclude: {variant: ["TTree, zlib", "RNTuple, large clusters", "RNTuple, adaptive pages"]}
    repeats: {min: 1, max: 1}
  quick:
    settings: {entries: 5000}
    overrides:
      - {where: {cluster_size: 50MB}, set: {cluster_size: 1500kB}}
      - {where: {cluster_size: 100MB}, set: {cluster_size: 3MB}}
      - {where: {cluster_size: 200MB}, set: {cluster_size: 6MB}}
  paper:
    settings: {entries: 1_200_000, files: 1}

statistic: mean
figure: {kind: bars, x: variant, y: input_size}

claims:
  - id: zstd-saves
    text: In a TTree, zstd saves about 18 % over zlib (13 to 23 %).
    needs: {real_input: yes}
    comparisons:
      - {a: {variant: "TTree, zstd"}, is: between, low: 0.77, high: 0.87, b: {variant: "TTree, zlib"}}
  - id: rntuple-saves
    text: RNTuple saves about 39 % over a TTree with the same algorithm (34 to 44 %).
    needs: {real_input: yes}
    comparisons:
      - {a: {variant: "RNTuple, adaptive pages"}, is: between, low: 0.56, high: 0.66, b: {variant: "TTree, zstd"}}
