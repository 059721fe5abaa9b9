# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Hahnfeld, Blomer, Kollegger
  title: Aggregating Columnar Data on Cluster File Systems
  part: Figure 1
system: Vega, up to 16 nodes of 128 ranks, /dev/null
unit: GB/s
values:
  - {label: "send-data, peak", value: 5, at: {strategy: send-data}}
  - {label: "send-metadata, 16 nodes", value: 290, qualifier: over, at: {strategy: send-metadata, nodes: 16}}
  - {label: "one-sided, 4 nodes", value: 100, at: {strategy: one-sided, nodes: 4}}
  - {label: "file locks, 2 nodes", value: 70, at: {strategy: lock-file, nodes: 2}}
