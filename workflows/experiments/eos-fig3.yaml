schema_version: 1
title: Bytes per event, by format and algorithm
description: >-
  The same events are stored as TTree and as RNTuple with each of ROOT's algorithms, and the files are read back. The
  paper's sample is ATLAS DAOD.

workload: read
settings:
  target: first-file-system
  columns: analysis
  codec: stock
  page_cache: warm
axes:
  input: [nanoaod, b2hhh]
  format: [ttree, rntuple]
  compression: [lz4, zlib, zstd, lzma]
repeats: {min: 2, max: 2}

scales:
  smoke:
    settings: {entries: 2000}
    axes: {input: b2hhh, compression: [lz4, lzma]}
    repeats: {min: 1, max: 1}
  quick:
    settings: {entries: 3000}
    overrides:
      - {where: {input: b2hhh}, set: {entries: 50_000}}
  paper:
    settings: {entries: 1_200_000}

statistic: mean
figure: {kind: bars, x: compression, y: input_per_entry, series: format, panels: input}

claims:
  - id: rntuple-smaller
    text: With each algorithm, RNTuple takes fewer bytes than TTree.
    comparisons:
      - {a: {format: rntuple, input: b2hhh}, is: less, b: {format: ttree, input: b2hhh}, at: each}
      - {a: {format: rntuple, input: nanoaod}, is: less, b: {format: ttree, input: nanoaod}, at: each}
  - id: algorithm-matters-less
    text: From LZMA to LZ4, an RNTuple of nested events grows less than a TTree does.
    comparisons:
      - a: {format: rntuple, input: nanoaod, compression: lz4}
        is: less
        b: {format: rntuple, input: nanoaod, compression: lzma}
        relative_to:
          a: {format: ttree, input: nanoaod, compression: lz4}
          b: {format: ttree, input: nanoaod, compression: lzma}
