# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Hahnfeld, Blomer, Kollegger
  title: Aggregating Columnar Data on Cluster File Systems
  part: Figure 2
system: Vega, up to 16 nodes of 128 ranks, /dev/null
unit: GB/s
values:
  - {label: "best strategy, 1 node", value: 3, at: {nodes: 1}}
  - {label: "best strategy, 16 nodes", value: 32.5, at: {nodes: 16}}
