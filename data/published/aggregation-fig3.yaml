# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Hahnfeld, Blomer, Kollegger
  title: Aggregating Columnar Data on Cluster File Systems
  part: Figure 3
system: Vega, up to 16 nodes of 128 ranks, Lustre
unit: GB/s
values:
  - {label: "send-metadata, peak", value: 17.2, at: {strategy: send-metadata}}
  - {label: "aggregator-key, peak", value: 6.4, at: {strategy: aggregator-key}}
  - {label: "one-sided, peak", value: 16.4, at: {strategy: one-sided}}
  - {label: "file locks, peak", value: 16.6, at: {strategy: lock-file}}
