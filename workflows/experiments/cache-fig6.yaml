schema_version: 1
extends: cache-fig5
title: The B2HHH analysis from TTree files, by nodes
description: >-
  As cache-fig5, from TTree files on a file system. The paper measured the two on different clusters.

settings:
  target: lustre
  format: ttree

claims:
  - id: store-faster
    text: RNTuple on DAOS is about 2.8 times as fast as TTree on Lustre (2.5 to 3.1).
    needs: {nodes: 7}
    comparisons:
      - {a: {experiment: cache-fig5, kind: daos}, is: between, low: 2.5, high: 3.1, b: {kind: lustre}}
