schema_version: 1
extends: threads-fig3
title: Threads of one process
description: >-
  Threads write to a spinning disk. fio, with one job and blocks the size of a page, shows the disk's limit.

settings:
  target: hdd

scales:
  paper:
    settings: {entries: 10_000_000}

ceilings: {block_size: 64KiB, fio_jobs: 1}

claims:
  - id: bound-by-disk
    text: On a hard disk, writing is bound by the disk, and peaks at 80 % of fio's bandwidth or more.
    # Fewer cores cannot compress as fast as the disk writes.
    needs: {cores: 16}
    comparisons:
      - {a: {variant: [buffered, unbuffered, uncompressed]}, is: between, low: 0.8, b: {tool: fio, mode: buffered}}
