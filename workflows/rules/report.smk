# No output is declared, so the rule runs every time: records change without Snakemake's knowledge.


rule figures:
    """Redraws figures, tables, claims, recommendations and the report from the records. Needs no MPI or ROOT."""
    localrule: True
    params:
        command=session.command("figures"),
    shell:
        "{params.command}"


rule paper:
    """Builds OUTDIR/paper.pdf from the records. With no option, it takes the reference results."""
    localrule: True
    params:
        command=session.command("paper"),
    shell:
        "{params.command}"
