schema_version: 1
extends: eos-fig11
title: Speed-up of the ttbar analysis, by back end
description: >-
  As eos-fig11, from each XRootD server and from a warm journal cache on the site's first file system. Each line is
  relative to its own run on the fewest nodes.

variants:
  server: {cluster_size: 200MB}
  journal cache: {cluster_size: 200MB, cache: warm, cache_kind: journal, cache_target: first-file-system}

figure: {series: variant, also: [], speed_up: yes}
