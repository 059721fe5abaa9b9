schema_version: 1
extends: threads-fig3
title: Threads of one process
description: >-
  Threads write to a local disk, with and without preallocating each cluster. fio, with one job and blocks the size
  of a page, shows the disk's limit.

settings:
  target: disk
axes:
  preallocate: [no, yes]
exclude:
  - {medium: [hdd, memory]}
  - {variant: [unbuffered, separate writers], preallocate: yes}

ceilings: {block_size: 64KiB, fio_jobs: 1}
figure: {series: [variant, preallocate]}

claims:
  - id: near-fio
    text: Uncompressed writing reaches about 90 % of fio's bandwidth (81 to 99 %).
    comparisons:
      - {a: {variant: uncompressed, preallocate: no}, is: between, low: 0.81, high: 0.99, b: {tool: fio, mode: buffered}}
      - a: {variant: uncompressed, preallocate: yes}
        is: between
        low: 0.81
        high: 0.99
        b: {tool: fio, mode: preallocated}
  - id: preallocation-helps
    text: Preallocation raises the peak bandwidth.
    comparisons:
      - {a: {variant: uncompressed, preallocate: yes}, is: greater, b: {variant: uncompressed, preallocate: no}}
