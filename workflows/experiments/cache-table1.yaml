schema_version: 1
title: Filling a page cache and reading from it
description: >-
  One thread reads every column of B2HHH: from a local disk, from there while the pages go into a cache in an object
  store, and from that cache. The time of filling includes the wait for the cache's last writes.

workload: read
settings:
  target: disk
  input: b2hhh
  compression: none
  codec: stock
  page_size: 64KiB
  cache_kind: pages
  cache_target: stores
axes:
  cache: [none, filling, warm]
exclude:
  - {medium: [hdd, memory]}

scales:
  smoke:
    settings: {entries: 20_000}
  quick:
    settings: {entries: 280_000, cluster_size: 25MiB}
    repeats: {min: 3, max: 3}
  paper:
    settings: {entries: 8_556_118}
    repeats: {min: 50, max: 50}

statistic: mean
figure: {kind: bars, x: cache, y: seconds, panels: target}

claims:
  - id: filling-costs-half
    text: Filling a cache on DAOS makes a read from an SSD take about 50 % longer (35 to 65 %).
    needs: {target: ssd, cache_target: daos}
    comparisons:
      - {a: {cache: filling}, is: between, low: 1.35, high: 1.65, b: {cache: none}}
  - id: warm-six-times-faster
    text: Reading from a cache on DAOS is at least six times as fast as from an SSD.
    needs: {target: ssd, cache_target: daos}
    comparisons:
      - {a: {cache: none}, is: between, low: 6, b: {cache: warm}}
