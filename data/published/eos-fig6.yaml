# Stated in the paper's text. None of these was measured with sheaf.
schema_version: 1
source:
  authors: Blomer, Peters et al.
  title: "ROOT RNTuple and EOS: The Next Generation of Event Data I/O"
  part: Figure 6
system: CMS Open Data ttbar, 1.04 TB on EOS
unit: "% of the dataset"
values:
  - {label: read by the analysis, value: 6.4}
