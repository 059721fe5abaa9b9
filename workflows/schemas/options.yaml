$schema: https://json-schema.org/draft/2020-12/schema
title: What `snakemake --config` takes. docs/sweeps.md explains it.
type: object
additionalProperties: false
properties:
  site: {type: string, default: local}
  scale: {enum: [smoke, quick, paper], default: quick}
  experiments: {type: array, items: {type: string}, default: []}
  outdir: {type: string}
  repeats: {type: integer, minimum: 1}
  max_repeats: {type: integer, minimum: 1}
  seed: {type: integer, default: 0}
  other_builds: {enum: [refuse, replace, keep], default: refuse}
  beside: {type: array, items: {type: string}, default: [], description: Further result folders for the paper.}
  calibration: {type: string, description: Another result folder whose records improve the estimates.}
  again: {type: boolean, default: false, description: Sets the records aside and measures anew.}
  confirmed: {type: boolean, default: false, description: A very large sweep starts without asking.}
  # Of the target tune.
  budget: {format: budget}
  places: {type: array, items: {type: string}, default: []}
  given: {type: array, items: {type: string}, default: []}
  install: {type: boolean, default: false}
