# No output is declared, so the rule runs every time: records change without Snakemake's knowledge.


rule figures:
    """Redraws figures, tables, claims, recommendations and the report from the records. Needs no MPI or ROOT."""
    localrule: True
    params:
        command=session.command("figures"),
    shell:
        "{params.command}"
