schema_version: 1
title: One core reads TTree and RNTuple
description: >-
  The same RDataFrame code analyses each sample in both formats. A warm page cache is the paper's memory. The rate
  leaves out the start-up.

workload: analyze
settings:
  compression: 505
  codec: stock
variants:
  memory: {target: first-file-system, page_cache: warm}
  local disk: {target: disk}
  server: {target: xrootd}
axes:
  input: [b2hhh, nanoaod]
  format: [ttree, rntuple]

scales:
  smoke:
    settings: {entries: 2000}
    axes: {input: b2hhh}
    exclude: {variant: [memory, server]}
  quick:
    settings: {entries: 10_000}
    overrides:
      - {where: {input: b2hhh}, set: {entries: 280_000}}
    exclude: {variant: memory}
    repeats: {min: 1, max: 1}
  paper:
    settings: {entries: 1_200_000}
    overrides:
      - {where: {input: b2hhh}, set: {entries: 8_556_118}}

figure: {kind: bars, x: variant, y: processing_rate, series: format, panels: input}

claims:
  - id: rntuple-faster
    text: RNTuple is analysed faster than TTree, for each sample and from each source.
    comparisons:
      - {a: {format: rntuple, input: b2hhh}, is: greater, b: {format: ttree, input: b2hhh}, at: each}
      - {a: {format: rntuple, input: nanoaod}, is: greater, b: {format: ttree, input: nanoaod}, at: each}
