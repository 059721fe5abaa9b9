schema_version: 1
extends: eos-fig6
title: Connections to an XRootD server
description: >-
  All threads of one node read the columns of the ttbar analysis, over one connection to each server or over up to 64.
  The cold read is the paper's first run, and the warm one its second.

settings:
  threads: fill
  trace: no
axes:
  connections: [1, 64]
  page_cache: [cold, warm]

scales:
  paper:
    repeats: {min: 5, max: 5}

statistic: mean
figure: {kind: bars, x: connections, y: seconds, series: page_cache, panels: target}

claims:
  - id: demultiplexing-removes-cold-penalty
    text: With hard disks behind XRootD, one connection makes a cold read far slower than a warm one; 64 leave at most 20 %.
    needs: {target: [xrootd, hdd], cores: 16}
    comparisons:
      - {a: {connections: 1, page_cache: cold}, is: far-greater, b: {connections: 1, page_cache: warm}}
      - {a: {connections: 64, page_cache: cold}, is: between, high: 1.2, b: {connections: 64, page_cache: warm}}
