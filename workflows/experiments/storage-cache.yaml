schema_version: 1
title: Reading through a cache, from each storage
description: >-
  The 18 columns of the B2HHH analysis are read from every storage of the site: without a cache, while filling one,
  and from it. Each kind of cache is tried on every storage that can hold it, with room for all that is read and for
  half of it.

workload: read
settings:
  target: all
  cache_target: all
  input: b2hhh
  columns: analysis
  compression: 505
  codec: stock
axes:
  cache: [none, filling, warm]
  cache_kind: [pages, journal]
  cache_limit: [default, 50%]
exclude:
  - {kind: null}
  # A page cache in a folder is a directory store already.
  - {cache_target_kind: dir}

# The small scales leave out the directory store as an origin, since its disk is one already.
scales:
  smoke:
    settings: {entries: 20_000, cluster_size: 256KiB}
    axes: {cache_limit: default}
    exclude: {kind: dir}
  quick:
    settings: {entries: 280_000, cluster_size: 2MiB}
    exclude: {kind: dir}
    repeats: {min: 3, max: 3}
  paper:
    settings: {entries: 85_561_180, threads: fill}

figure: {kind: bars, x: cache_kind, series: cache, panels: target}
