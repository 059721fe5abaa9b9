schema_version: 1
extends: cache-fig4
title: The B2HHH analysis from an object store, by nodes
description: >-
  As cache-fig4, on several nodes. The paper scale has 16 workers on each.

settings:
  ranks_per_node: 1
axes:
  nodes: [1, 2, 3, 4, 5, 6, 7]
scales:
  smoke:
    axes: {nodes: 2}
  quick:
    axes: {nodes: [1, 2]}
  paper:
    settings: {ranks_per_node: 16}

figure: {x: nodes}

claims:
  - id: plateau
    text: From DAOS, seven nodes are at most 10 % faster than five.
    needs: {target: daos, nodes: 7}
    comparisons:
      - {a: {nodes: 7}, is: between, high: 1.1, b: {nodes: 5}}
