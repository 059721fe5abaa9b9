# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Hahnfeld, Blomer, Kollegger
  title: Aggregating Columnar Data on Cluster File Systems
  part: Figure 6
system: Vega, up to 16 nodes of 128 ranks, erasure-coded CephFS
unit: GB/s
values:
  - {label: "send-metadata, 64 KiB, peak", value: 11.2, at: {strategy: send-metadata, alignment: 65536}}
  - {label: "one-sided, 64 KiB, peak", value: 10.6, at: {strategy: one-sided}}
  - {label: "file locks, 64 KiB, peak", value: 2.6, at: {strategy: lock-file}}
  - {label: "send-metadata, 4 KiB, peak", value: 2.9, at: {alignment: 4096}}
