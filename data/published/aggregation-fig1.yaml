# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Hahnfeld, Blomer, Kollegger
  title: Aggregating Columnar Data on Cluster File Systems
  part: Figure 1
system: Vega, up to 16 nodes of 128 ranks, /dev/null
unit: GB/s
values:
  - {label: "send-data, peak", value: 5}
  - {label: "send-metadata, 16 nodes", value: 290, qualifier: over}
  - {label: "one-sided, 4 nodes", value: 100}
  - {label: "file locks, 2 nodes", value: 70}
