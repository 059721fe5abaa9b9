# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Hahnfeld, Blomer, Kollegger
  title: Aggregating Columnar Data on Cluster File Systems
  part: Figure 5
system: Vega, up to 16 nodes of 128 ranks, Lustre
unit: GB/s
values:
  - {label: "1 stripe, buffered", value: 3, qualifier: about, at: {variant: 1 stripe}}
  - {label: "8 stripes, buffered, peak", value: 12.9, at: {variant: 8 stripes, direct_io: no}}
  - {label: "16 stripes, direct, peak", value: 20.3, at: {variant: 16 stripes, direct_io: yes}}
  - {label: "8 stripes, 4 KiB, buffered", value: 12, at: {alignment: 4096, direct_io: no}}
  - {label: "8 stripes, 4 KiB, direct", value: 10.8, at: {alignment: 4096, direct_io: yes}}
