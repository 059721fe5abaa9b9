# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Hahnfeld, Blomer, Kollegger
  title: Aggregating Columnar Data on Cluster File Systems
  part: Figure 4
system: Vega, up to 16 nodes of 128 ranks, Lustre
unit: GB/s
values:
  - {label: "send-metadata, peak", value: 12.9, at: {strategy: send-metadata}}
  - {label: "one-sided, peak", value: 11.9, at: {strategy: one-sided}}
  - {label: "file locks, peak", value: 11.6, at: {strategy: lock-file}}
