schema_version: 1
extends: eos-fig11
title: Bandwidth of the ttbar analysis
description: >-
  The runs of eos-fig11. The extrapolated line is no measurement: it is what the storage would have to deliver if the
  analysis read all columns in the same time.

figure: {y: processing_bandwidth, also: [peak_bandwidth, extrapolated_bandwidth]}
