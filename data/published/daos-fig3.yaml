# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Lazzari Miotto, Lopez-Gomez
  title: "RNTuple: Towards First-Class Support for HPC data centers"
  part: Figure 3
system: DAOS 2.2 on InfiniBand, one client, pages of 64 KiB
unit: speed-up over the baseline
values:
  - {label: write, value: 9}
  - {label: read, value: 4.3}
