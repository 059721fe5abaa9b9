# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Blomer, Peters et al.
  title: "ROOT RNTuple and EOS: The Next Generation of Event Data I/O"
  part: Figure 12
system: 70 nodes of 64 workers, EOS
unit: GB/s
values:
  - {label: mean, value: 43}
  - {label: peak, value: 84}
  - {label: extrapolated, value: 625}
