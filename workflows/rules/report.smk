# These rules declare no output, so they run every time: records change without Snakemake's knowledge.


rule all:
    """Measures what is missing and writes the report. Fails afterwards if a point failed or nothing was measured."""
    default_target: True
    input:
        jobs=session.measurements,
    localrule: True
    params:
        command=session.command("conclude"),
    shell:
        "{params.command}"


rule figures:
    """Redraws figures, tables, claims, recommendations and the report from the records. Needs no MPI or ROOT."""
    localrule: True
    params:
        command=session.command("figures"),
    shell:
        "{params.command}"
